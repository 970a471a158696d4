/* The passes over all of a frame's block sums. Levels are fractions of full scale, and NaN stands for a block
 * or a cell that is left out or lies outside the grid. */
#pragma once

#include "health/view.h"
#include "stats/measured.h"

/* Cells fill whole tiles, and one more row and column. A single row of tiles needs the most. */
#define FS_MAX_CELLS ((FS_MAX_TILES * FS_TILE_SIDE + 1) * (FS_TILE_SIDE + 1))

static inline size_t fs_cell_pitch(const struct fs_grid *grid)
{
    return (size_t)grid->tiles_x * FS_TILE_SIDE + 1;
}

/* For the view's grid, fills in its fingerprint, its tiles' detail, and the level of each cell. */
void fs_blocks_reduce(const struct fs_measured *measured, struct fs_health_view *view,
                      float cells[FS_MAX_CELLS]);

float fs_blocks_mean_level(const struct fs_measured *measured);
