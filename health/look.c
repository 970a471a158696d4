/* From a frame's block sums to its view. NaN stands for a block or a cell that is left out or lies outside
 * the grid. The loops over a row of blocks take most of the time, and are written for the compiler to
 * vectorize. */
#include "health/health.h"
#include "health/view.h"
#include "stats/measured.h"

#include <math.h>
#include <stdlib.h>

#define TILE_BLOCKS (FS_TILE_SIDE * FS_CELL_SIDE)
#define MAX_ROW (FS_MAX_TILES * TILE_BLOCKS)
/* With a spare row and column. A single row of tiles needs the most. */
#define MAX_CELLS ((FS_MAX_TILES * FS_TILE_SIDE + 1) * (FS_TILE_SIDE + 1))

#define LEVELS 255
#define WHITE_LEVEL 230 /* limited range ends at 235 */
#define TAIL 20         /* one cell in this many may be darker than the shadows: a caption, say */

/* A step between cells is faint below this share of their level, plus a little. */
#define FAINT_SHARE 0.015F
#define FAINT_STEP 0.0003F

#define FRAME_NS 1000
#define BLOCK_NS 0.8
#define CAREFUL_BLOCK_NS 2

/* A row of a tile's cells. */
typedef float quad __attribute__((vector_size(FS_TILE_SIDE * sizeof(float))));
typedef int32_t int_quad __attribute__((vector_size(sizeof(quad))));
_Static_assert(FS_TILE_SIDE == 4 && FS_CELL_SIDE == 4, "sums of four are written out");

size_t fs_health_view_bytes(const struct fs_plan *plan)
{
    struct fs_grid grid = fs_grid_of(&plan->frame);
    return sizeof(struct fs_health_view) + fs_grid_tiles(&grid) * sizeof(struct fs_tile);
}

/* Whether every block has all its samples, and a sum that fits int32_t. */
static bool is_plain(const struct fs_plan *plan)
{
    return !plan->channels[0].windows[0].may_leave_out &&
           fs_samples[plan->sample].largest * plan->block_width * plan->block_height < INT32_MAX;
}

uint64_t fs_health_cost(const struct fs_plan *plan)
{
    const struct fs_window *window = plan->channels[0].windows;
    return FRAME_NS +
           (uint64_t)((is_plain(plan) ? BLOCK_NS : CAREFUL_BLOCK_NS) * window->blocks_x * window->blocks_y);
}

/* The multipliers are odd, so a change of one sum always shows. */
static uint64_t fingerprint(const struct fs_measured *measured)
{
    const struct fs_window *window = fs_measured_window(measured);
    const uint8_t *sums = fs_measured_array(measured, FS_BLOCKS);
    size_t size = (size_t)window->blocks_x * window->blocks_y * fs_cell_bytes(measured->plan->block_cell),
           at = 0;
    typedef uint32_t words __attribute__((vector_size(16)));
    words lanes[4] = {0};
    for (; at + sizeof lanes <= size; at += sizeof lanes) {
        for (size_t i = 0; i < FS_COUNT(lanes); i++) {
            words next;
            memcpy(&next, sums + at + i * sizeof next, sizeof next);
            lanes[i] += (lanes[i] << 11) + next;
        }
    }
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = 0;
    for (size_t i = 0; i < FS_COUNT(lanes); i++)
        for (size_t j = 0; j < 4; j++)
            hash = hash * prime + lanes[i][j];
    for (; at < size; at++)
        hash = hash * prime + sums[at];
    return hash;
}

static float level_of(const struct fs_plan *plan, double sum, double samples)
{
    double level = sum / (samples * plan->frame.full_scale);
    return samples == 0 ? NAN : level < 0 ? 0 : level > 1 ? 1 : (float)level;
}

static void read_blocks(const struct fs_measured *measured, uint32_t y, size_t count, float *restrict levels)
{
    const struct fs_plan *plan = measured->plan;
    const void *sums = fs_measured_array(measured, FS_BLOCKS);
    size_t first = (size_t)y * fs_measured_window(measured)->blocks_x;
    uint32_t area = plan->block_width * plan->block_height;
    if (is_plain(plan)) {
        const int32_t *row = (const int32_t *)sums + first;
        float scale = (float)(1 / (area * plan->frame.full_scale));
        for (size_t x = 0; x < count; x++) {
            float level = (float)row[x] * scale;
            levels[x] = level < 0 ? 0 : level > 1 ? 1 : level;
        }
        return;
    }
    const uint32_t *invalid = fs_measured_array(measured, FS_BLOCK_INVALID);
    for (size_t x = 0; x < count; x++)
        levels[x] = level_of(plan, fs_cell_value(plan->block_cell, sums, first + x),
                             area - (invalid ? invalid[first + x] : 0));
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

static size_t cell_pitch(const struct fs_grid *grid)
{
    return (size_t)grid->tiles_x * FS_TILE_SIDE + 1;
}

/* Fills in the cells and the tiles' detail, of which every other row of blocks is sample enough. */
static void reduce_blocks(const struct fs_measured *measured, struct fs_health_view *view, float *cells)
{
    const struct fs_grid *grid = &view->grid;
    size_t count = (size_t)grid->cells_x * FS_CELL_SIDE;
    float rows[FS_CELL_SIDE][MAX_ROW], detail[MAX_ROW];
    for (uint32_t top = 0; top < grid->tiles_y * FS_TILE_SIDE; top += FS_TILE_SIDE) {
        memset(detail, 0, (size_t)grid->tiles_x * sizeof(float[TILE_BLOCKS]));
        for (uint32_t y = top; y < FS_MIN(top + FS_TILE_SIDE, grid->cells_y); y++) {
            for (uint32_t i = 0; i < FS_CELL_SIDE; i++) {
                read_blocks(measured, y * FS_CELL_SIDE + i, count, rows[i]);
                if (i % 2 && (y || i > 1))
                    add_detail(rows[(i + 2) % FS_CELL_SIDE], rows[i - 1], rows[i], count, detail);
            }
            average_blocks(rows, grid->cells_x, cells + y * cell_pitch(grid));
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

static uint32_t count_level(uint32_t *counts, float level)
{
    if (isnan(level))
        return 0;
    counts[(int)(level * LEVELS + 0.5F)]++;
    return 1;
}

/* For a frame that is too small or too densely masked to have a cell. */
static float mean_level(const struct fs_measured *measured)
{
    const struct fs_window *window = fs_measured_window(measured);
    double sum = 0;
    for (size_t i = 0; i < (size_t)window->blocks_x * window->blocks_y; i++)
        sum += fs_cell_value(measured->plan->block_cell, fs_measured_array(measured, FS_BLOCKS), i);
    return level_of(measured->plan, sum, (double)fs_measured_samples(measured));
}

static void find_exposure(const struct fs_measured *measured, const float *cells, struct fs_health_view *view)
{
    uint32_t counts[LEVELS + 1] = {0}, total = 0;
    for (uint32_t y = 0; y < view->grid.cells_y; y++)
        for (uint32_t x = 0; x < view->grid.cells_x; x++)
            total += count_level(counts, cells[y * cell_pitch(&view->grid) + x]);
    view->shadows = view->highlights = view->white = NAN;
    if (!total)
        total = count_level(counts, mean_level(measured));
    for (uint32_t level = 0, below = 0; total && level <= LEVELS; below += counts[level++]) {
        if (below <= total / TAIL)
            view->shadows = (float)level / LEVELS;
        if (total - below > total / TAIL)
            view->highlights = (float)level / LEVELS;
        if (level == WHITE_LEVEL)
            view->white = (float)(total - below) / (float)total;
    }
}

static quad load_quad(const float *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

static float sum_of(quad value)
{
    return (value[0] + value[2]) + (value[1] + value[3]);
}

/* Subtracts their mean from those of a tile's values that aren't NaN, and makes the others 0. Adds their
 * number to `*count`, and returns the mean. */
static inline float centre(quad rows[FS_TILE_SIDE], int *count)
{
    quad sums = {0};
    int_quad known[FS_TILE_SIDE], counts = {0};
    for (size_t y = 0; y < FS_TILE_SIDE; y++) {
        known[y] = rows[y] < INFINITY;
        counts -= known[y];
        sums += (quad)((int_quad)rows[y] & known[y]);
    }
    int total = counts[0] + counts[1] + counts[2] + counts[3];
    float mean = sum_of(sums) / (float)FS_MAX(total, 1);
    for (size_t y = 0; y < FS_TILE_SIDE; y++)
        rows[y] = (quad)((int_quad)(rows[y] - mean) & known[y]);
    *count += total;
    return mean;
}

/* Steps lose their mean, because an even slope is the lens's shading or the light, and not the scene. Returns
 * how many there are. */
static int find_edges(const float *cells, size_t pitch, struct fs_tile *tile)
{
    quad levels[FS_TILE_SIDE], steps[2 * FS_TILE_SIDE], squares = {0};
    for (size_t y = 0; y < FS_TILE_SIDE; y++, cells += pitch) {
        levels[y] = load_quad(cells);
        steps[y] = load_quad(cells + 1) - levels[y];
        steps[FS_TILE_SIDE + y] = load_quad(cells + pitch) - levels[y];
    }
    int count = 0, level_count = 0;
    float faint = FAINT_SHARE * centre(levels, &level_count) + FAINT_STEP;
    centre(steps, &count);
    centre(steps + FS_TILE_SIDE, &count);
    for (size_t i = 0; i < FS_COUNT(steps); i++)
        squares += steps[i] * steps[i];
    float contrast = sum_of(squares), scale = FS_EDGE_UNIT / sqrtf(contrast + FS_TILE_EDGES * faint * faint);
    float edges[FS_TILE_EDGES];
    memcpy(edges, steps, sizeof edges);
    for (size_t i = 0; i < FS_TILE_EDGES; i++) /* it rounds, since the cast sees a positive number */
        tile->edges[i] = (int8_t)((int)(edges[i] * scale + (FS_EDGE_UNIT + 1.5F)) - (FS_EDGE_UNIT + 1));
    tile->contrast = count ? contrast : NAN;
    return count;
}

/* The lower median, by selection. It reorders the values. */
static float median(float *values, size_t count)
{
    size_t rank = (count - 1) / 2;
    for (;;) {
        float pivot = values[count / 2];
        size_t less = 0, greater = 0;
        for (size_t i = 0; i < count; i++) {
            less += values[i] < pivot;
            greater += values[i] > pivot;
        }
        if (rank >= less && rank < count - greater)
            return pivot;
        bool lower = rank < less;
        rank -= lower ? 0 : count - greater;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            float value = values[kept] = values[i];
            kept += lower ? value < pivot : value > pivot;
        }
        count = kept;
    }
}

static void describe_tiles(const float *cells, struct fs_health_view *view)
{
    const struct fs_grid *grid = &view->grid;
    float squares[FS_MAX_TILES];
    size_t count = 0, pitch = cell_pitch(grid);
    struct fs_tile *tile = view->tiles;
    for (size_t y = 0; y < grid->tiles_y; y++) {
        for (size_t x = 0; x < grid->tiles_x; x++, tile++) {
            int steps = find_edges(cells + (y * pitch + x) * FS_TILE_SIDE, pitch, tile);
            if (steps)
                squares[count++] = tile->contrast / (float)steps;
        }
    }
    /* The noise of single pixels that would make the median tile's steps. */
    float pixels = (float)grid->block_width * (float)grid->block_height * FS_CELL_SIDE * FS_CELL_SIDE;
    view->grain = count ? fminf(sqrtf(median(squares, count) * pixels / 2), 1) : NAN;
}

void fs_health_look(const struct fs_plan *plan, const uint8_t *totals, struct fs_health_view *view)
{
    const struct fs_measured measured = {.plan = plan, .totals = totals};
    view->grid = fs_grid_of(&plan->frame);
    view->fingerprint = fingerprint(&measured);

    float cells[MAX_CELLS];
    for (size_t i = 0; i < cell_pitch(&view->grid) * (view->grid.tiles_y * FS_TILE_SIDE + 1); i++)
        cells[i] = NAN;
    reduce_blocks(&measured, view, cells);
    find_exposure(&measured, cells, view);
    describe_tiles(cells, view);
}
