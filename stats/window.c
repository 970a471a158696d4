#include "stats/window.h"

#include "stats/chain.h"
#include "stats/keys.h"
#include "stats/statistics.h"

#define TOTALS_ALIGN 16
#define SELECTION_WORK FS_KIB /* a percentile needs a table of counts, however small its window */
#define FURTHEST_BASE 1e39    /* beyond every sample, yet a sum of weights stays finite */

#define CHECK_ACCUMULATORS(name, Type, kind, Column, Line, ...)                                              \
    _Static_assert(sizeof(Column) == 2 * sizeof(Type) && sizeof(Line) >= sizeof(Type) + sizeof(uint16_t),    \
                   #name                                                                                     \
                   ": Column must be twice the size of a sample, and Line must hold FS_MAX_SIDE of them");
FS_SAMPLES(CHECK_ACCUMULATORS)

uint32_t fs_window_stats(const struct fs_plan *plan, uint32_t index)
{
    const struct fs_settings *settings = plan->settings;
    if (!index)
        return plan->records ? 0 : settings->stats;
    const struct fs_region *region = &settings->regions[index - 1];
    return (region->has_stats ? region->stats : settings->stats) & ~(1U << FS_STAT_IMAGE);
}

static void crop(struct fs_window *window, const struct fs_outline *outline)
{
    const struct fs_rectangle *to = &outline->bounds;
    struct fs_plane *plane = &window->plane;
    struct fs_positions *at = &window->positions;
    uint32_t left = fs_samples_before(to->x, at->x, at->step_x, plane->width);
    uint32_t top = fs_samples_before(to->y, at->y, at->step_y, plane->height);
    plane->width = fs_samples_before((int64_t)to->x + to->width, at->x, at->step_x, plane->width) - left;
    plane->height = fs_samples_before((int64_t)to->y + to->height, at->y, at->step_y, plane->height) - top;
    if (fs_plane_empty(plane))
        plane->width = plane->height = 0;
    plane->offset += top * plane->stride + (uint64_t)left * fs_sample_bytes(plane->sample);
    struct fs_marks *marks = &window->exclusion.marks;
    marks->offset += top * marks->stride + (uint64_t)left * marks->pitch;
    at->x += left * at->step_x;
    at->y += top * at->step_y;
    window->outline = outline->kind == FS_RECTANGLE ? NULL : outline;
}

static void resolve_needs(struct fs_window *window)
{
    window->may_leave_out =
        fs_sample_is_float(window->plane.sample) || fs_excludes(&window->exclusion) || window->outline;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (fs_window_asks_for(window, id))
            window->needs |= fs_statistics[id].needs;
    if (!window->may_leave_out)
        window->needs &= ~FS_NEED_BLOCK_INVALID;
    if (window->outline)
        window->needs &= ~FS_NEED_BORDER;
}

static void resolve_thresholds(const struct fs_plan *plan, struct fs_window *window,
                               const struct fs_thresholds *given)
{
    const struct fs_thresholds half = {.count = 1, .values = {plan->frame.full_scale / 2}};
    if (!given->count)
        given = plan->settings->thresholds.count ? &plan->settings->thresholds : &half;
    window->threshold_count = given->count;
    window->threshold_is_list = given->is_list;
    for (uint32_t i = 0; i < given->count; i++)
        window->thresholds[i] = fs_key_at_most(plan->sample, given->values[i]);
    window->spot_base = fmin(fmax(given->values[0], -FURTHEST_BASE), FURTHEST_BASE);
}

static uint64_t take_totals(struct fs_plan *plan, uint64_t bytes)
{
    uint64_t offset = plan->totals_bytes;
    plan->totals_bytes += fs_round_up(bytes, TOTALS_ALIGN);
    return offset;
}

struct fs_cells fs_window_cells(const struct fs_plan *plan, const struct fs_window *window,
                                enum fs_array array)
{
    uint32_t width = window->plane.width, height = window->plane.height;
    uint32_t across = window->blocks_x, down = window->blocks_y;
    uint64_t block = (uint64_t)FS_MIN(plan->block_width, width) * FS_MIN(plan->block_height, height);
    enum fs_cell line = fs_samples[plan->sample].line_cell;
    uint32_t if_invalid = window->may_leave_out ? ~0U : 0;
    switch (array) {
    case FS_BLOCKS:
        return (struct fs_cells){FS_NEED_BLOCKS, plan->block_cell, across, down, block, true};
    case FS_ROWS:
        return (struct fs_cells){FS_NEED_ROWS, line, height, 1, width, true};
    case FS_COLUMNS:
        return (struct fs_cells){FS_NEED_COLUMNS, line, width, 1, height, true};
    case FS_ROW_WEIGHTS:
        return (struct fs_cells){FS_NEED_WEIGHTS, line, height, 1, width, true};
    case FS_COLUMN_WEIGHTS:
        return (struct fs_cells){FS_NEED_WEIGHTS, line, width, 1, height, true};
    case FS_BINS:
        return (struct fs_cells){FS_NEED_BINS, FS_CELL_U32, plan->binning.bins, 1, (uint64_t)width * height,
                                 false};
    case FS_BLOCK_INVALID:
        return (struct fs_cells){FS_NEED_BLOCK_INVALID & if_invalid, FS_CELL_U32, across, down, block, false};
    case FS_ROW_INVALID:
        return (struct fs_cells){FS_NEED_ROWS & if_invalid, FS_CELL_U32, height, 1, width, false};
    case FS_COLUMN_INVALID:
        return (struct fs_cells){FS_NEED_COLUMNS & if_invalid, FS_CELL_U32, width, 1, height, false};
    case FS_LABEL_COUNTS:
        return (struct fs_cells){FS_NEED_LABELS,           FS_CELL_U32, plan->label_count, 1,
                                 (uint64_t)width * height, false};
    case FS_LABEL_SUMS:
        return (struct fs_cells){FS_NEED_LABELS,           fs_samples[plan->sample].wide_cell,
                                 plan->label_count,        1,
                                 (uint64_t)width * height, true};
    case FS_SPOTS:
        return (struct fs_cells){FS_NEED_SPOTS,         FS_CELL_U64, sizeof(struct fs_spot) / 8,
                                 window->spot_capacity, 0,           false};
    case FS_BEAM:
        return (struct fs_cells){FS_NEED_BEAM, FS_CELL_U64, sizeof(struct fs_beam) / 8, 1, 0, false};
    case FS_ARRAYS:
        break;
    }
    return (struct fs_cells){0};
}

void fs_window_lay_out(struct fs_plan *plan, struct fs_window *window, enum fs_array array)
{
    struct fs_cells cells = fs_window_cells(plan, window, array);
    if (window->needs & cells.need)
        window->arrays[array] =
            take_totals(plan, (uint64_t)cells.count * cells.rows * fs_cell_bytes(cells.cell));
}

static void lay_out_totals(struct fs_plan *plan, struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    window->blocks_x = fs_ceil_div(plane->width, plan->block_width);
    window->blocks_y = fs_ceil_div(plane->height, plan->block_height);
    /* No two spots share a square of 2×2. */
    uint64_t most_spots = fs_ceil_div(plane->width, 2) * fs_ceil_div(plane->height, 2);
    window->spot_capacity = FS_MIN(plan->settings->max_spots, most_spots);
    window->totals = take_totals(plan, sizeof(struct fs_totals));
    for (enum fs_array array = 0; array < FS_ARRAYS; array++)
        if (array != FS_BLOCKS)
            fs_window_lay_out(plan, window, array);
}

void fs_windows_make(struct fs_plan *plan, struct fs_channel *channel, const struct fs_window *whole)
{
    const struct fs_settings *settings = plan->settings;
    for (uint32_t i = 0; i < plan->window_count; i++) {
        struct fs_window *window = &channel->windows[i];
        *window = *whole;
        if (i)
            crop(window, &settings->regions[i - 1].outline);
        window->stats = fs_window_stats(plan, i);
        resolve_needs(window);
        resolve_thresholds(plan, window, i ? &settings->regions[i - 1].thresholds : &settings->thresholds);
        lay_out_totals(plan, window);
        plan->needs |= window->needs;
        plan->work += window->needs & FS_NEED_RANKS ? settings->percentile_count * SELECTION_WORK : 0;
        plan->work += (i ? fs_plane_tight_bytes(&window->plane) : 0) + fs_plane_overhead(&window->plane);
    }
}
