/* Where bare JPEGs start and end in a stream, found from their markers. */
#pragma once

#include "stats/util.h"

enum fs_jpeg_place { FS_JPEG_DATA, FS_JPEG_MARKER, FS_JPEG_LENGTH, FS_JPEG_LENGTH_LOW, FS_JPEG_SEGMENT };

enum fs_jpeg_end {
    FS_JPEG_OPEN,
    FS_JPEG_ENDED,
    FS_JPEG_CUT, /* by the start marker of another */
};

/* Zero it once a start marker has passed. */
struct fs_jpeg_walk {
    enum fs_jpeg_place place;
    enum fs_jpeg_end end;
    uint8_t marker;
    bool scanned; /* pixel data has begun */
    size_t segment_left;
};

/* Zero it where a search begins. */
struct fs_jpeg_search {
    uint32_t recent;  /* the last bytes, the latest lowest */
    uint64_t skipped; /* zeros aside */
    bool found;
};

/* Returns the bytes used: all, or up to and including the marker that sets `end`. */
size_t fs_jpeg_walk(struct fs_jpeg_walk *walk, const uint8_t *input, size_t bytes);

/* Returns the bytes used: all, or up to and including a start marker, which sets `found`. */
size_t fs_jpeg_search(struct fs_jpeg_search *search, const uint8_t *input, size_t bytes);

bool fs_jpeg_search_at_start_marker(const struct fs_jpeg_search *search);
