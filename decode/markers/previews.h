/* Tells a photograph's previews and gain maps from the frames that follow it. Editors strip those pictures
 * and leave the index, so a JPEG is not taken for one by its place alone. */
#pragma once

#include "decode/markers/walk.h"

/* The pictures that may still come. All zeros is none. Places count from any one point in the input. */
struct fs_previews {
    struct fs_jpeg_notes photograph;
    uint64_t start;
};

static inline bool fs_previews_due(const struct fs_previews *previews)
{
    return previews->photograph.preview_count;
}

/* Whether the JPEG at `start` is one of them, as far as it has been walked. */
bool fs_previews_include(const struct fs_previews *previews, const struct fs_jpeg_walk *walk, uint64_t start);

/* Each JPEG passes here once it has ended, be it a frame or not. */
void fs_previews_pass(struct fs_previews *previews, const struct fs_jpeg_walk *walk, uint64_t start);
