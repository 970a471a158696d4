/* What is kept of one frame. Levels are fractions of full scale. */
#pragma once

#include "health/grid.h"

/* The steps from each of a tile's cells to the next on its right, and to the next below, less their means. */
#define FS_TILE_EDGES (2 * FS_TILE_SIDE * FS_TILE_SIDE)
#define FS_EDGE_UNIT 127

struct fs_tile {
    /* Scaled to a length of FS_EDGE_UNIT, so that light doesn't matter. Faint ones stay shorter. */
    int8_t edges[FS_TILE_EDGES];
    float contrast; /* the sum of their squares before that, or NaN if there are none */
    float detail;   /* the energy of the blocks' second differences, without that of noise */
};

struct fs_health_view {
    struct fs_grid grid;
    uint64_t fingerprint;
    float brightness, shadows, highlights, white, grain; /* NaN if every sample is left out */
    struct fs_tile tiles[];
};
