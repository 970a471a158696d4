/* A file for `framestat send`, and how it is to be sent. */
#pragma once

#include "client/command/pictures/kinds.h"

struct fs_input {
    const char *name; /* "-" for standard input */
    int fd;
    struct fs_raw raw;
    uint64_t frames;                    /* how many it is certain to hold, or 0 if that isn't known */
    uint64_t size;                      /* the bytes that hold those frames */
    const struct fs_picture_kind *kind; /* or NULL; the feed finds out a pipe's */
    bool decoding;                      /* `frames` counts those that have been decoded so far */
    char *header;                       /* a line to send first, or NULL */
    char *fault;                        /* why the rest of it can't be sent, or NULL */
    uint64_t answered;
    struct fs_whole number; /* of its first frame */
};

/* Its name if it may be raw frames, as fs_picture_kind_find() wants it. */
static inline const char *fs_input_raw_name(const struct fs_input *input)
{
    return input->raw.frame_bytes ? input->name : NULL;
}

/* Whether it has options that Netpbm, Y4M and JPEG have no place for. */
static inline bool fs_input_needs_picture(const struct fs_input *input)
{
    return !input->raw.frame_bytes && (input->raw.bayer || input->raw.full_scale || input->number.given);
}

/* `name` and `raw` are set. Fails with errno set. */
bool fs_input_open(struct fs_input *input, struct fs_whole number);
void fs_input_close(struct fs_input *input);
