/* A file for `framestat send`, and how it is to be sent. */
#pragma once

#include "client/command/options.h"

/* What the command line says about raw frames. There are none if the width is 0. */
struct fs_raw {
    struct fs_size size;
    const char *format, *bayer;
    uint64_t stride, frame_bytes;
};

struct fs_input {
    const char *name; /* "-" for standard input */
    int fd;
    uint64_t frames; /* how many it is certain to hold, or 0 if that isn't known */
    uint64_t size;   /* the bytes that hold those frames */
    char *header;    /* a line to send first, without its newline, or NULL */
    uint64_t answered;
};

/* Checks the options, and works out `frame_bytes`. */
void fs_raw_settle(struct fs_raw *raw);

/* Fails with errno set. */
bool fs_input_open(struct fs_input *input, const struct fs_raw *raw);
void fs_input_close(struct fs_input *input);
