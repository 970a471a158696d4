/* An input as bytes for the daemon. No call reads more than once, so replies are printed while a pipe is
 * quiet. */
#pragma once

#include "client/command/frames/chunks.h"
#include "client/command/pictures/decoder.h"
#include "client/command/send/input.h"

enum fs_feed_state {
    FS_FEED_BYTES,
    FS_FEED_EMPTY,  /* call fs_feed_read() once fs_feed_fd() is readable */
    FS_FEED_DONE,   /* after a whole frame; a decoded input may still have a `fault` */
    FS_FEED_FAILED, /* the input has its `fault`, unless it has shrunk */
};

struct fs_feed {
    struct fs_input *input;
    struct fs_source source;
    bool recognised;           /* its first bytes have been looked at */
    struct fs_decoder decoder; /* if the input has a `kind` */
    struct fs_chunk_scan chunks;
    char chunk_header[FS_HEADER_BYTES];
    const char *header; /* to go next, or NULL */
    uint64_t left;      /* the bytes that it announces */
    uint64_t taken;     /* of the input */
    bool ended;
};

void fs_feed_init(struct fs_feed *feed, struct fs_input *input);
void fs_feed_destroy(struct fs_feed *feed);

int fs_feed_fd(struct fs_feed *feed);
void fs_feed_read(struct fs_feed *feed);

/* Gives bytes that have been read. They last until the next call. */
enum fs_feed_state fs_feed_next(struct fs_feed *feed, const void **bytes, size_t *size);
