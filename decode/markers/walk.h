/* Where a JPEG ends, found from its markers however its bytes are split. */
#pragma once

#include "decode/markers/notes.h"

enum fs_jpeg_part { FS_JPEG_DATA, FS_JPEG_MARKER, FS_JPEG_LENGTH, FS_JPEG_LENGTH_LOW, FS_JPEG_SEGMENT };

enum fs_jpeg_end {
    FS_JPEG_OPEN,
    FS_JPEG_ENDED,
    FS_JPEG_CUT, /* by the start marker of another */
};

struct fs_jpeg_walk {
    enum fs_jpeg_part part;
    enum fs_jpeg_end end;
    uint64_t bytes; /* so far, with the start marker */
    uint8_t marker;
    bool scanned; /* pixel data has begun */
    size_t segment_bytes, segment_left;
    struct fs_jpeg_notes notes;
    uint8_t segment[FS_JPEG_NOTED_BYTES];
};

/* Once a start marker has passed. */
void fs_jpeg_walk_begin(struct fs_jpeg_walk *walk);

/* Returns the bytes used: all, or up to and including the marker that sets `end`. */
size_t fs_jpeg_walk(struct fs_jpeg_walk *walk, const uint8_t *input, size_t bytes);
