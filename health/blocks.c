/* These loops take most of the time, and are written for the compiler to vectorize. */
#include "health/blocks.h"

#include "health/health.h"

#include <math.h>

#define TILE_BLOCKS (FS_TILE_SIDE * FS_CELL_SIDE)
#define MAX_ROW (FS_MAX_TILES * TILE_BLOCKS)
#define MOST_LEVEL 65535 /* keeps every product finite; only wide sums can pass it */

#define FRAME_NS 1000
#define BLOCK_NS 1
#define WIDE_BLOCK_NS 2.5

_Static_assert(FS_CELL_SIDE == 4, "sums of four are written out");

static bool sums_fit_int32(const struct fs_plan *plan)
{
    return fs_samples[plan->sample].largest * plan->block_width * plan->block_height < INT32_MAX;
}

uint64_t fs_health_cost(const struct fs_plan *plan)
{
    const struct fs_window *window = plan->channels[0].windows;
    return FRAME_NS + (uint64_t)((sums_fit_int32(plan) ? BLOCK_NS : WIDE_BLOCK_NS) * window->blocks_x *
                                 window->blocks_y);
}

/* The multipliers are odd, so a change of one sum always shows. */
static uint64_t fingerprint(const struct fs_measured *measured)
{
    const struct fs_window *window = fs_measured_window(measured);
    const uint8_t *sums = fs_measured_array(measured, FS_BLOCKS);
    size_t size = (size_t)window->blocks_x * window->blocks_y * fs_cell_bytes(measured->plan->block_cell);
    size_t at = 0;
    uint32_t lanes[32] = {0};
    for (; at + sizeof lanes <= size; at += sizeof lanes) {
        for (size_t i = 0; i < FS_COUNT(lanes); i++) {
            uint32_t word;
            memcpy(&word, sums + at + i * sizeof word, sizeof word);
            lanes[i] += (lanes[i] << 11) + word;
        }
    }
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = 0;
    for (size_t i = 0; i < FS_COUNT(lanes); i++)
        hash = hash * prime + lanes[i];
    for (; at < size; at++)
        hash = hash * prime + sums[at];
    return hash;
}

/* With no samples, it is 0 / 0. */
static float level_of(const struct fs_plan *plan, double sum, double samples)
{
    double level = sum / (samples * plan->frame.full_scale);
    return (float)(level < -MOST_LEVEL ? -MOST_LEVEL : level > MOST_LEVEL ? MOST_LEVEL : level);
}

static void read_blocks(const struct fs_measured *measured, uint32_t y, size_t count, float *restrict levels)
{
    const struct fs_plan *plan = measured->plan;
    const void *sums = fs_measured_array(measured, FS_BLOCKS);
    size_t first = (size_t)y * fs_measured_window(measured)->blocks_x;
    uint32_t area = plan->block_width * plan->block_height;
    const uint32_t *invalid = fs_measured_array(measured, FS_BLOCK_INVALID);
    if (!sums_fit_int32(plan)) {
        for (size_t x = 0; x < count; x++)
            levels[x] = level_of(plan, fs_cell_value(plan->block_cell, sums, first + x),
                                 area - (invalid ? invalid[first + x] : 0));
        return;
    }
    const int32_t *row = (const int32_t *)sums + first;
    float full_scale = (float)plan->frame.full_scale, scale = 1 / ((float)area * full_scale);
    if (invalid)
        for (size_t x = 0; x < count; x++)
            levels[x] = (float)row[x] / ((float)(int32_t)(area - invalid[first + x]) * full_scale);
    else
        for (size_t x = 0; x < count; x++)
            levels[x] = (float)row[x] * scale;
}

/* An edge runs on through the next row or column, and noise doesn't. So the product of neighbouring second
 * differences keeps the energy of sharp edges, while noise averages out of it. */
static void add_detail(const float *above, const float *row, const float *below, size_t count,
                       float *restrict detail)
{
    for (size_t x = 1; x + 1 < count; x++) {
        float across = (row[x - 1] + row[x + 1] - 2 * row[x]) * (below[x - 1] + below[x + 1] - 2 * below[x]);
        float down = (above[x] + below[x] - 2 * row[x]) * (above[x + 1] + below[x + 1] - 2 * row[x + 1]);
        float both = across + down;
        detail[x] += isnan(both) ? 0 : both;
    }
}

static void average_blocks(float rows[FS_CELL_SIDE][MAX_ROW], size_t count, float *restrict cells)
{
    for (size_t x = 0; x < count; x++) {
        float columns[FS_CELL_SIDE];
        for (size_t i = 0, at = x * FS_CELL_SIDE; i < FS_CELL_SIDE; i++, at++)
            columns[i] = (rows[0][at] + rows[1][at]) + (rows[2][at] + rows[3][at]);
        cells[x] = ((columns[0] + columns[2]) + (columns[1] + columns[3])) / (FS_CELL_SIDE * FS_CELL_SIDE);
    }
}

void fs_blocks_reduce(const struct fs_measured *measured, struct fs_health_view *view,
                      float cells[FS_MAX_CELLS])
{
    const struct fs_grid *grid = &view->grid;
    view->fingerprint = fingerprint(measured);
    for (size_t i = 0, end = fs_cell_pitch(grid) * (grid->tiles_y * FS_TILE_SIDE + 1); i < end; i++)
        cells[i] = NAN;

    size_t count = (size_t)grid->cells_x * FS_CELL_SIDE;
    float rows[FS_CELL_SIDE][MAX_ROW], detail[MAX_ROW];
    for (uint32_t top = 0; top < grid->tiles_y * FS_TILE_SIDE; top += FS_TILE_SIDE) {
        memset(detail, 0, (size_t)grid->tiles_x * sizeof(float[TILE_BLOCKS]));
        for (uint32_t y = top; y < FS_MIN(top + FS_TILE_SIDE, grid->cells_y); y++) {
            for (uint32_t i = 0; i < FS_CELL_SIDE; i++) {
                read_blocks(measured, y * FS_CELL_SIDE + i, count, rows[i]);
                if (i % 2 && (y || i > 1)) /* every other row is sample enough */
                    add_detail(rows[(i + 2) % FS_CELL_SIDE], rows[i - 1], rows[i], count, detail);
            }
            average_blocks(rows, grid->cells_x, cells + y * fs_cell_pitch(grid));
        }
        struct fs_tile *tiles = view->tiles + (size_t)top / FS_TILE_SIDE * grid->tiles_x;
        for (uint32_t x = 0; x < grid->tiles_x; x++) {
            float sum = 0;
            for (uint32_t i = 0; i < TILE_BLOCKS; i++)
                sum += detail[x * TILE_BLOCKS + i];
            tiles[x].detail = sum;
        }
    }
}

float fs_blocks_mean_level(const struct fs_measured *measured)
{
    const struct fs_window *window = fs_measured_window(measured);
    double sum = 0;
    for (size_t i = 0; i < (size_t)window->blocks_x * window->blocks_y; i++)
        sum += fs_cell_value(measured->plan->block_cell, fs_measured_array(measured, FS_BLOCKS), i);
    return level_of(measured->plan, sum, (double)fs_measured_samples(measured));
}
