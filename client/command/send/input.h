/* A file for `framestat send`, and how it is to be sent. */
#pragma once

#include "client/command/frames/raw.h"

struct fs_input {
    const char *name; /* "-" for standard input */
    int fd;
    struct fs_raw raw;
    uint64_t frames; /* how many it is certain to hold, or 0 if that isn't known */
    uint64_t size;   /* the bytes that hold those frames */
    char *header;    /* a line to send first, or NULL */
    char *fault;     /* why the rest of it can't be sent, or NULL */
    uint64_t answered;
    struct fs_whole number; /* of its first frame */
};

/* `name` and `raw` are set. Fails with errno set. */
bool fs_input_open(struct fs_input *input, struct fs_whole number);
void fs_input_close(struct fs_input *input);
