/* Skips what lies between JPEGs, however its bytes are split. */
#pragma once

#include "stats/util.h"

enum fs_found {
    FS_FOUND_NOTHING,
    FS_FOUND_JPEG,
    FS_FOUND_VIDEO,
    FS_FOUND_FILE_END, /* of the trailer that Samsung's phones write */
};

/* Zero it where a search begins, and set the first three as they apply. */
struct fs_jpeg_search {
    bool in_file;         /* this follows a JPEG, and no multipart boundary has passed */
    bool in_video;        /* of unknown length, so nothing is counted */
    uint64_t video_bytes; /* that were skipped just before */
    enum fs_found found;
    uint64_t recent;  /* the last bytes, the latest lowest */
    uint64_t skipped; /* zeros aside */
    bool lost_frame;
};

/* Returns the bytes used: all, or up to and including the start marker or name that sets `found`. */
size_t fs_jpeg_search(struct fs_jpeg_search *search, const uint8_t *input, size_t bytes);

/* For zeros and white space that the caller has skipped, because a video's first bytes look like those. */
void fs_jpeg_search_pass_blanks(struct fs_jpeg_search *search, const uint8_t *blanks, size_t bytes);

bool fs_jpeg_search_at_start_marker(const struct fs_jpeg_search *search);

/* The bytes skipped if a frame may have been among them, or else 0. */
uint64_t fs_jpeg_search_loss(const struct fs_jpeg_search *search);

/* After FS_FOUND_VIDEO. */
static inline uint32_t fs_jpeg_search_box_bytes(const struct fs_jpeg_search *search)
{
    return search->recent >> 32;
}
