/* Draws a shot: its picture, what is left out of it, its spots and its regions. */
#pragma once

#include "client/command/snapshot/canvas.h"
#include "client/command/snapshot/levels.h"

#define FS_BLACK ((struct fs_rgb){0, 0, 0})
#define FS_WHITE ((struct fs_rgb){255, 255, 255})
#define FS_LEFT_OUT_COLOUR ((struct fs_rgb){200, 80, 255})
#define FS_SPOT_COLOUR ((struct fs_rgb){255, 230, 0})
#define FS_REGION_COLOUR ((struct fs_rgb){0, 220, 255})
#define FS_PASS_COLOUR ((struct fs_rgb){0, 255, 100})
#define FS_FAIL_COLOUR ((struct fs_rgb){255, 70, 70})

struct fs_overlay {
    const struct fs_shot *shot;
    struct fs_levels levels;
    struct fs_canvas canvas;
    int64_t zoom;  /* a small picture's pixels are enlarged; a large one's are never merged */
    int64_t scale; /* of lines and text, so that they can be read with the whole picture on a screen */
    /* What was drawn. */
    uint64_t left_out, spots;
    double spots_found; /* those past `max_spots` too */
};

/* The picture starts at the canvas's corner. Destroy the canvas afterwards. */
struct fs_overlay fs_overlay_draw(const struct fs_shot *shot, struct fs_levels levels);

/* Whether none of its rectangle is in the picture. */
bool fs_region_is_outside(const struct fs_shot *shot, const struct fs_region *region);
