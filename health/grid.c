#include "health/grid.h"

#include "health/health.h"
#include "stats/statistics.h"

#include <math.h>
#include <stdio.h>

/* A thin frame gets thinner blocks, so that it has a row or column of cells. */
static struct fs_grid cut(const struct fs_frame *frame, uint32_t side)
{
    struct fs_grid grid = {.width = frame->width,
                           .height = frame->height,
                           .block_width = FS_MIN(side, FS_MAX(frame->width / FS_CELL_SIDE, 1)),
                           .block_height = FS_MIN(side, FS_MAX(frame->height / FS_CELL_SIDE, 1))};
    grid.cells_x = grid.width / grid.block_width / FS_CELL_SIDE;
    grid.cells_y = grid.height / grid.block_height / FS_CELL_SIDE;
    grid.tiles_x = fs_ceil_div(FS_MAX(grid.cells_x, 1), FS_TILE_SIDE);
    grid.tiles_y = fs_ceil_div(FS_MAX(grid.cells_y, 1), FS_TILE_SIDE);
    return grid;
}

struct fs_grid fs_grid_of(const struct fs_frame *frame)
{
    uint32_t step = frame->bayer ? 2 : 1; /* every block of a mosaic must mix the colours alike */
    for (uint32_t side = step;; side += step) {
        struct fs_grid grid = cut(frame, side);
        if (fs_grid_tiles(&grid) <= FS_MAX_TILES)
            return grid;
    }
}

void fs_health_settings(const struct fs_frame *frame, const char *mask, struct fs_settings *settings)
{
    struct fs_grid grid = fs_grid_of(frame);
    fs_settings_init(settings);
    /* For its totals: block sums, and how many samples each block leaves out. */
    settings->stats = 1U << FS_STAT_MOTION;
    settings->block_width = grid.block_width;
    settings->block_height = grid.block_height;
    settings->has_valid = true;
    settings->valid_low = -INFINITY;
    settings->valid_high = INFINITY;
    snprintf(settings->mask, sizeof settings->mask, "%s", mask);
}
