/* From a frame's cells to its view: its exposure, and the edges of its tiles. */
#include "health/blocks.h"
#include "health/health.h"

#include <math.h>

#define LEVELS 255
#define WHITE_LEVEL 230 /* limited range ends at 235 */
#define TAIL 20         /* one cell in this many may be darker than the shadows: a caption, say */

/* A step between cells is faint below this share of their level, plus a little. */
#define FAINT_SHARE 0.015F
#define FAINT_STEP 0.0003F

/* A row of a tile's cells. */
typedef float quad __attribute__((vector_size(FS_TILE_SIDE * sizeof(float))));
typedef int32_t int_quad __attribute__((vector_size(sizeof(quad))));
_Static_assert(FS_TILE_SIDE == 4, "sums of four are written out");

size_t fs_health_view_bytes(const struct fs_plan *plan)
{
    struct fs_grid grid = fs_grid_of(&plan->frame);
    return sizeof(struct fs_health_view) + fs_grid_tiles(&grid) * sizeof(struct fs_tile);
}

static uint32_t count_level(uint32_t *counts, float level)
{
    if (isnan(level))
        return 0;
    int step = (int)(level * LEVELS + 0.5F);
    counts[FS_MIN(FS_MAX(step, 0), LEVELS)]++;
    return 1;
}

static void find_exposure(const struct fs_measured *measured, const float *cells, struct fs_health_view *view)
{
    uint32_t counts[LEVELS + 1] = {0}, total = 0;
    for (uint32_t y = 0; y < view->grid.cells_y; y++)
        for (uint32_t x = 0; x < view->grid.cells_x; x++)
            total += count_level(counts, cells[y * fs_cell_pitch(&view->grid) + x]);
    if (!total) /* the frame is too small, or too densely masked, to have a cell */
        total = count_level(counts, fs_blocks_mean_level(measured));
    view->brightness = view->shadows = view->highlights = view->white = NAN;
    if (!total)
        return;
    uint32_t sum = 0;
    for (uint32_t level = 0, below = 0; level <= LEVELS; below += counts[level++]) {
        sum += level * counts[level];
        if (below <= total / TAIL)
            view->shadows = (float)level / LEVELS;
        if (total - below > total / TAIL)
            view->highlights = (float)level / LEVELS;
        if (level == WHITE_LEVEL)
            view->white = (float)(total - below) / (float)total;
    }
    view->brightness = (float)sum / (float)(total * LEVELS);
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
    float faint = FAINT_SHARE * fabsf(centre(levels, &level_count)) + FAINT_STEP;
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
    float squares[FS_MAX_TILES] = {0};
    size_t count = 0, pitch = fs_cell_pitch(grid);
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
    float cells[FS_MAX_CELLS];
    fs_blocks_reduce(&measured, view, cells);
    find_exposure(&measured, cells, view);
    describe_tiles(cells, view);
}
