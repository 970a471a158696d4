#include "cpu/band.h"

static void clear_columns(const struct fs_scan *scan, void *columns)
{
    memset(columns, 0, (size_t)scan->window->plane.width * fs_samples[scan->plan->sample].column_bytes);
}

static void clear_invalid(const struct fs_scan *scan)
{
    memset(scan->workspace->invalid, 0, scan->window->plane.width * sizeof(uint32_t));
}

/* The most rows whose columns fit their cells, and whose part of a block fits running sums of 32 bits. */
static uint32_t band_limit(const struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    switch (plan->sample) {
    case FS_U8:
        return UINT16_MAX / UINT8_MAX;
    case FS_U16:
    case FS_S16:
        if (scan->needs & FS_NEED_BLOCKS)
            return (1U << 16) / FS_MIN(plan->block_width, scan->window->plane.width);
        break;
    case FS_U32:
    case FS_S32:
    case FS_F32:
        break;
    }
    return FS_MAX_SIDE;
}

static void start_band(struct fs_scan *scan)
{
    uint32_t rows = FS_MIN(scan->band_limit, scan->window->plane.height - scan->y);
    if (scan->needs & FS_NEED_BLOCKS)
        rows = FS_MIN(rows, scan->blocks_end - scan->y);
    scan->band_end = scan->y + rows;
    scan->band_has_invalid = false;
    if (scan->needs & (FS_NEED_BLOCKS | FS_NEED_COLUMNS))
        clear_columns(scan, scan->workspace->sums);
    if (scan->needs & FS_NEED_WEIGHTS)
        clear_columns(scan, scan->workspace->weights);
}

void fs_band_begin(struct fs_scan *scan)
{
    scan->band_limit = band_limit(scan);
    scan->blocks_end = scan->plan->block_height;
    if (scan->arrays[FS_COLUMN_INVALID] || scan->arrays[FS_BLOCK_INVALID])
        clear_invalid(scan);
    start_band(scan);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define ADD_COLUMNS(name, Type, kind, Column, Line, ...)                                                     \
    case FS_##name:                                                                                          \
        for (size_t x = 0; x < width; x++)                                                                   \
            ((Line *)totals)[x] += ((const Column *)columns)[x];                                             \
        break;
// NOLINTEND(bugprone-macro-parentheses)

static void add_columns(const void *restrict columns, enum fs_sample sample, size_t width, void *totals)
{
    switch (sample) {
        FS_SAMPLES(ADD_COLUMNS)
    }
}

/* A block's part is the difference of two running sums. */
static void add_whole_blocks(const struct fs_scan *scan, const void *columns, enum fs_sample sample,
                             void *restrict cells, enum fs_cell cell)
{
    size_t count = scan->window->blocks_x, first = scan->first_block;
    uint32_t *running = scan->workspace->running;
    running[0] = 0;
    scan->all_kernels->of[sample].accumulate(columns, scan->window->plane.width, scan->plan->block_width,
                                             running + 1);
    if (fs_cell_bytes(cell) == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)cells)[first + i] += running[i + 1] - running[i];
    else if (cell == FS_CELL_S64)
        for (size_t i = 0; i < count; i++)
            ((int64_t *)cells)[first + i] += (int32_t)(running[i + 1] - running[i]);
    else
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)cells)[first + i] += running[i + 1] - running[i];
}

/* For 32-bit integers. Two's complement makes the sign irrelevant. */
static void add_wide_blocks(const struct fs_scan *scan)
{
    size_t width = scan->window->plane.width, block_width = scan->plan->block_width;
    const uint64_t *columns = scan->workspace->sums;
    bool narrow_cells = fs_cell_bytes(scan->plan->block_cell) == sizeof(uint32_t);
    void *cells = scan->arrays[FS_BLOCKS];
    for (size_t x = 0, block = scan->first_block; x < width; block++) {
        uint64_t sum = 0;
        for (size_t end = FS_MIN(x + block_width, width); x < end; x++)
            sum += columns[x];
        if (narrow_cells)
            ((uint32_t *)cells)[block] += sum;
        else
            ((uint64_t *)cells)[block] += sum;
    }
}

/* Four partial sums, so that the additions don't wait for each other. */
static double sum_of_reals(const double *values, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t j = 0; j < 4; j++)
            sums[j] += values[i + j];
    for (; i < count; i++)
        sums[0] += values[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Running sums would let one huge float swamp its neighbours' blocks. */
static void add_real_blocks(const struct fs_scan *scan)
{
    size_t width = scan->window->plane.width, block_width = scan->plan->block_width;
    const double *columns = scan->workspace->sums;
    double *block = (double *)scan->arrays[FS_BLOCKS] + scan->first_block;
    for (size_t x = 0; x < width; x += block_width)
        *block++ += sum_of_reals(columns + x, FS_MIN(block_width, width - x));
}

static void add_invalid(const struct fs_scan *scan)
{
    const void *invalid = scan->workspace->invalid;
    enum fs_sample like = fs_invalid_columns_like(scan->plan->sample);
    if (scan->arrays[FS_COLUMN_INVALID])
        add_columns(invalid, like, scan->window->plane.width, scan->arrays[FS_COLUMN_INVALID]);
    if (scan->arrays[FS_BLOCK_INVALID])
        add_whole_blocks(scan, invalid, like, scan->arrays[FS_BLOCK_INVALID], FS_CELL_U32);
    clear_invalid(scan);
}

void fs_band_end(struct fs_scan *scan)
{
    const struct fs_plan *plan = scan->plan;
    const struct fs_workspace *workspace = scan->workspace;
    uint32_t width = scan->window->plane.width;
    if (scan->needs & FS_NEED_BLOCKS && scan->floats)
        add_real_blocks(scan);
    else if (scan->needs & FS_NEED_BLOCKS && fs_sample_bytes(plan->sample) == 4)
        add_wide_blocks(scan);
    else if (scan->needs & FS_NEED_BLOCKS)
        add_whole_blocks(scan, workspace->sums, plan->sample, scan->arrays[FS_BLOCKS], plan->block_cell);
    if (scan->needs & FS_NEED_COLUMNS)
        add_columns(workspace->sums, plan->sample, width, scan->arrays[FS_COLUMNS]);
    if (scan->needs & FS_NEED_WEIGHTS)
        add_columns(workspace->weights, plan->sample, width, scan->arrays[FS_COLUMN_WEIGHTS]);
    if (scan->band_has_invalid)
        add_invalid(scan);
    if (scan->y == scan->blocks_end) {
        scan->blocks_end += plan->block_height;
        scan->first_block += scan->window->blocks_x;
    }
    start_band(scan);
}
