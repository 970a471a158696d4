#include "stats/figure.h"

uint32_t fs_value_count(const struct fs_statistic *statistic, const struct fs_plan *plan,
                        const struct fs_window *window)
{
    uint32_t count = statistic->length ? statistic->length(plan, window) : fs_field_count(statistic);
    return FS_MAX(count, 1);
}

static void list_cells(struct fs_figure *figure, enum fs_array array, const struct fs_measured *now)
{
    struct fs_cells cells = fs_window_cells(now->plan, fs_measured_window(now), array);
    figure->count = cells.count;
    figure->rows = cells.rows;
    struct fs_listing *listing = &figure->listing;
    listing->cell = cells.cell;
    listing->cells = fs_measured_array(now, array);
    listing->means = figure->shape == FS_SHAPE_MEANS;
    if (listing->means && array == FS_LABEL_SUMS) {
        listing->counts = fs_measured_array(now, FS_LABEL_COUNTS);
    } else if (listing->means) {
        listing->samples = cells.samples;
        listing->invalid = fs_measured_array(now, array == FS_ROWS ? FS_ROW_INVALID : FS_COLUMN_INVALID);
    }
}

void fs_figure_derive(struct fs_figure *figure, enum fs_statistic_id id, const struct fs_measured *now,
                      const struct fs_measured *before)
{
    const struct fs_statistic *statistic = &fs_statistics[id];
    *figure = (struct fs_figure){
        .shape = statistic->shape, .rows = 1, .fields = statistic->fields, .measured = *now};
    if (!statistic->derive) {
        list_cells(figure, statistic->array, now);
        return;
    }
    /* The frame before has the totals to compare only if it was measured for this statistic too. */
    bool compares = statistic->needs_history && before && fs_window_asks_for(fs_measured_window(before), id);
    if (!statistic->derive(now, compares ? before : NULL, figure->values)) {
        *figure = (struct fs_figure){.shape = FS_SHAPE_VALUE, .count = 1, .rows = 1};
        return;
    }
    figure->count = fs_value_count(statistic, now->plan, fs_measured_window(now));
    if (statistic->length && !statistic->length(now->plan, fs_measured_window(now)))
        figure->shape = FS_SHAPE_VALUE;
}
