/* Buffered reading of a file or pipe. Unlike stdio, it can look ahead without waiting for a full buffer. */
#pragma once

#include "stats/util.h"

#include <sys/types.h>

struct fs_source {
    const char *name; /* for messages, or NULL */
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

/* The same, into the caller's memory. */
void fs_source_copy_whole(struct fs_source *source, uint8_t *to, size_t bytes);

/* Makes `offset` the place of the next byte in a regular file, with none waiting, and returns how many are
 * left. A pipe is read to its end for this, into a temporary file, which becomes `fd`. The caller closes
 * both. */
uint64_t fs_source_make_seekable(struct fs_source *source);

struct fs_mapping {
    uint8_t *bytes;
    size_t size;
    uint8_t *pages;
    size_t page_bytes;
};

/* Does that, and maps the rest of the file, with at least `zeros` bytes of zeros behind it. It takes none. */
struct fs_mapping fs_source_map(struct fs_source *source, size_t zeros);

/* Gives back the memory of what has been read. It can be read again. */
void fs_mapping_forget(const struct fs_mapping *mapping);
void fs_mapping_close(const struct fs_mapping *mapping);
