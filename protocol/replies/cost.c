#include "protocol/replies/cost.h"

#include "stats/figure.h"

/* Nanoseconds, fitted to timings of fs_reply_write(). */
#define LINE_NS 150
#define MEMBER_NS 40 /* a window, a statistic or a field, with its key */
#define NAME_BYTE_NS 2
#define ROW_NS 8
#define READ_CELL_NS 2.5 /* by a derivation */
#define IMAGE_BYTE_NS 0.6
#define ARRAY_BYTE_NS 0.1
#define ARRAY_MEAN_NS 4
#define VALUE_NS 10
#define FLOAT_SAMPLE_NS 400 /* printf is tried until the digits read back exactly */

/* Most reals take under half of this, and those that need an exponent six times as much. */
static const double write_cell_ns[] = {
    [FS_CELL_U32] = 0.8, [FS_CELL_U64] = 4, [FS_CELL_F64] = 30, [FS_CELL_S32] = 4, [FS_CELL_S64] = 4};

static double derivation_cost(const struct fs_statistic *statistic, const struct fs_plan *plan,
                              const struct fs_window *window)
{
    bool samples = statistic->needs & (FS_NEED_EXTREMES | FS_NEED_RANKS | FS_NEED_PEAK);
    double value = !fs_sample_is_float(plan->sample) ? VALUE_NS
                   : samples                         ? FLOAT_SAMPLE_NS
                                                     : write_cell_ns[FS_CELL_F64];
    double cost = fs_value_count(statistic, plan, window) *
                  (value + (statistic->shape == FS_SHAPE_RECORD ? MEMBER_NS : 0));
    if (statistic->shape == FS_SHAPE_SPOTS)
        cost += window->spot_capacity * (FS_SPOT_FIELDS * (MEMBER_NS + value) +
                                         (fs_sample_is_float(plan->sample) ? FLOAT_SAMPLE_NS : 0));
    for (enum fs_array array = 0; array < FS_ARRAYS; array++) {
        struct fs_cells cells = fs_window_cells(plan, window, array);
        if (statistic->needs & cells.need && cells.summed)
            cost += (READ_CELL_NS * cells.count + ROW_NS) * cells.rows;
    }
    return cost;
}

static double figure_cost(const struct fs_statistic *statistic, const struct fs_plan *plan,
                          const struct fs_window *window, bool arrays)
{
    if (statistic->derive)
        return derivation_cost(statistic, plan, window);
    struct fs_cells cells = fs_window_cells(plan, window, statistic->array);
    if (arrays)
        return MEMBER_NS + (statistic->shape == FS_SHAPE_MEANS ? ARRAY_MEAN_NS
                                                               : ARRAY_BYTE_NS * fs_cell_bytes(cells.cell)) *
                               cells.count * cells.rows;
    double cell = write_cell_ns[cells.cell];
    if (statistic->shape == FS_SHAPE_MEANS && cells.need == FS_NEED_LABELS)
        cell = write_cell_ns[FS_CELL_F64];
    else if (statistic->shape == FS_SHAPE_MEANS && cells.cell != FS_CELL_F64)
        cell *= 2;
    return (cell * cells.count + ROW_NS) * cells.rows;
}

static double window_cost(const struct fs_plan *plan, const struct fs_window *window, bool arrays)
{
    double cost = 0;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (fs_window_asks_for(window, id) && fs_statistics[id].shape != FS_SHAPE_IMAGE)
            cost += MEMBER_NS + figure_cost(&fs_statistics[id], plan, window, arrays);
    return cost;
}

uint64_t fs_reply_cost(const struct fs_plan *plan, bool arrays)
{
    double cost = LINE_NS + IMAGE_BYTE_NS * (double)plan->image_bytes;
    for (uint32_t channel = 0; channel < plan->channel_count; channel++) {
        const struct fs_window *windows = plan->channels[channel].windows;
        cost += MEMBER_NS + window_cost(plan, &windows[0], arrays);
        for (uint32_t i = 1; i < plan->window_count; i++) {
            cost += MEMBER_NS + NAME_BYTE_NS * (double)strlen(plan->settings->regions[i - 1].name);
            cost += fs_plane_empty(&windows[i].plane) ? 0 : window_cost(plan, &windows[i], arrays);
        }
    }
    return (uint64_t)cost;
}
