/* Skips a motion photo's MP4 video by the lengths of its boxes, because its bytes may look like a JPEG's. */
#pragma once

#include "decode/markers/search.h"

#define FS_MAX_BOX_HEADER 16

struct fs_video {
    uint64_t bytes; /* so far */
    uint64_t box_left;
    bool ended;
    bool unbounded; /* it goes on, but gives no length to trust */
    /* Its last box stops between two JPEGs, as if it had been cut short and had taken in those behind it. */
    bool after_jpeg;
    uint8_t last; /* of the bytes in boxes */
    /* Once it has ended, these proved to be no box's, and belong to whatever follows. */
    uint8_t header[FS_MAX_BOX_HEADER];
    size_t header_bytes;
};

/* For a search that has found one. */
void fs_video_begin(struct fs_video *video, const struct fs_jpeg_search *search);

/* Returns the bytes used: all, unless `ended` is set. */
size_t fs_video_skip(struct fs_video *video, const uint8_t *input, size_t bytes);

/* The search that goes on once it has ended. */
struct fs_jpeg_search fs_video_search_after(const struct fs_video *video);
