/* A scene is a running mean of views. Where something moves, or there is only noise, its edges cancel, so
 * such tiles count for little. */
#pragma once

#include "health/verdict.h"
#include "health/view.h"

#define FS_LEARNED_UNIT (256 * FS_EDGE_UNIT)

struct fs_learned_tile {
    int16_t edges[FS_TILE_EDGES];
    float sharpness; /* detail over contrast */
    float strength;  /* the square of the edges' length, in units */
};

struct fs_scene {
    struct fs_grid grid; /* zeros before the first frame */
    bool learned, changed;
    uint32_t views; /* in the mean, while it is being learned */
    /* Microseconds of healthy frames: in all while it is being learned, and then since it was saved. */
    int64_t age;
    int64_t pending; /* those since the last view that went into the mean */
    float white;
    struct fs_learned_tile tiles[FS_MAX_TILES];

    /* Of the frame before. */
    struct {
        bool seen;
        struct fs_verdict verdict;
        int64_t time;
        uint64_t fingerprint;
    } last;
};

float fs_learned_strength(const struct fs_learned_tile *tile);
