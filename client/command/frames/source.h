/* Buffered reading of a file or pipe. Unlike stdio, it can look ahead without waiting for a full buffer. */
#pragma once

#include "stats/util.h"

#include <sys/types.h>

struct fs_source {
    const char *name; /* for messages */
    int fd;
    bool seekable; /* it is read at `offset`, so threads may share the descriptor */
    uint64_t offset;
    uint8_t *buffer;
    size_t start, end, capacity; /* of the bytes that have been read but not taken */
};

void fs_source_init(struct fs_source *source, const char *name, int fd);
void fs_source_destroy(struct fs_source *source);

/* Reads once, and returns what read() does. The waiting bytes may have moved. */
ssize_t fs_source_read(struct fs_source *source);

static inline size_t fs_source_waiting(const struct fs_source *source)
{
    return source->end - source->start;
}

/* Reads until `least` bytes are waiting or the input ends, and returns how many are. They may have moved. */
size_t fs_source_fill(struct fs_source *source, size_t least);

static inline const uint8_t *fs_source_peek(const struct fs_source *source)
{
    return source->buffer + source->start;
}

/* The bytes last until the next fill. */
static inline const uint8_t *fs_source_take(struct fs_source *source, size_t bytes)
{
    source->start += bytes;
    return source->buffer + source->start - bytes;
}

/* Takes all of a frame's `bytes`, or ends the process. */
const uint8_t *fs_source_take_whole(struct fs_source *source, size_t bytes);
