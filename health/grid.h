/* A frame is cut into blocks, whose sums the engine gives. Squares of blocks are cells, and squares of cells
 * are tiles. Blocks grow with the frame, so every size is judged at about the same resolution. */
#pragma once

#include "stats/frame.h"

#define FS_CELL_SIDE 4   /* in blocks */
#define FS_TILE_SIDE 4   /* in cells */
#define FS_MAX_TILES 135 /* 1920×1080 in blocks of 8 */

struct fs_grid {
    uint32_t width, height;             /* of the frame */
    uint32_t block_width, block_height; /* in pixels */
    uint32_t cells_x, cells_y;          /* only whole ones */
    uint32_t tiles_x, tiles_y;          /* the last may be partial */
};

struct fs_grid fs_grid_of(const struct fs_frame *frame);

static inline uint32_t fs_grid_tiles(const struct fs_grid *grid)
{
    return grid->tiles_x * grid->tiles_y;
}
