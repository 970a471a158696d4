/* What a sender is given, and what it hands back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FS_SENDER_PLANES 4

/* The fields of a frame's header. Zeros leave a field out. */
struct fs_sender_layout {
    char format[32];
    unsigned width, height;
    unsigned planes; /* with one, strides[0] is `stride`; with more, these are the lists */
    size_t offsets[FS_SENDER_PLANES], strides[FS_SENDER_PLANES];
};

struct fs_sender_frame {
    struct fs_sender_layout layout;
    const void *pixels; /* in one of the sender's slots, and unchanged until `release` */
    size_t size;
    uint64_t number; /* counts up; those left out are missed. A lower one starts afresh */
    bool timed;
    int64_t captured_us;
    void (*release)(void *owner); /* called once, on any thread, after the frame's reply if it gets one */
    void *owner;
};

/* It lasts until the callback returns. */
struct fs_sender_reply {
    const struct fs_sender_frame *frame;
    const char *line;
    const char *code, *message; /* of an error, or NULL */
};

/* Once the queue is empty, these add up to the frames that were offered and the gaps in their numbers. */
struct fs_sender_counts {
    uint64_t measured, failed, missed;
};
