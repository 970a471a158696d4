/* What a JPEG's headers say about the file around it. MPF is the Multi-Picture Format of CIPA DC-007. */
#pragma once

#include "stats/util.h"

#define FS_JPEG_NOTED_BYTES 1024 /* of each segment */
#define FS_MAX_PREVIEWS 16

/* A picture in the index that isn't another view of the scene: a preview, a gain map or a depth map. */
struct fs_preview {
    uint64_t offset; /* from the start of the JPEG that holds the index */
    uint32_t bytes;
    bool untyped; /* as are most gain maps, but also the frames that Pillow writes */
};

struct fs_jpeg_notes {
    uint64_t shape; /* the height, width and components; 0 without a frame header */
    bool has_index, mentions_gain_map;
    unsigned preview_count;
    struct fs_preview previews[FS_MAX_PREVIEWS];
};

bool fs_jpeg_worth_noting(uint8_t marker);

/* Reads the first bytes of a segment's body, which lies at `offset` in its JPEG. */
void fs_jpeg_note(struct fs_jpeg_notes *notes, uint8_t marker, const uint8_t *body, size_t bytes,
                  uint64_t offset);
