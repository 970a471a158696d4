/* A figure is a statistic's result for one window. */
#pragma once

#include "stats/statistics.h"

/* Long arrays stay in the totals, so that nothing is copied before it is written. */
struct fs_figure {
    enum fs_shape shape;  /* the statistic's, or FS_SHAPE_VALUE for a null or a lone value */
    uint32_t count, rows; /* `rows` of `count` values; only a grid has other than one row */
    const struct fs_field *fields;
    struct fs_value values[FS_MAX_VALUES];

    enum fs_cell cell;
    const void *cells;
    uint32_t samples;        /* behind each mean, less its `invalid` */
    const uint32_t *invalid; /* NULL if no sample can be left out */
};

/* How many values the derivation of this statistic gives. */
uint32_t fs_value_count(const struct fs_statistic *statistic, const struct fs_plan *plan);

/* For any shape but FS_SHAPE_IMAGE. `before` is the window that fs_history_find() found, or NULL. */
void fs_figure_derive(struct fs_figure *figure, enum fs_statistic_id id, const struct fs_measured *now,
                      const struct fs_measured *before);

/* Value `index` of a figure of any shape, counted row by row. */
static inline struct fs_value fs_figure_value(const struct fs_figure *figure, size_t index)
{
    if (!figure->cells)
        return figure->values[index];
    if (figure->shape == FS_SHAPE_MEANS) {
        uint32_t samples = figure->samples - (figure->invalid ? figure->invalid[index] : 0);
        if (!samples)
            return (struct fs_value){.kind = FS_VALUE_NULL};
        return (struct fs_value){.kind = figure->cell == FS_CELL_F64 ? FS_VALUE_REAL : FS_VALUE_FIXED,
                                 .real = fs_cell_value(figure->cell, figure->cells, index) / samples};
    }
    switch (figure->cell) {
    case FS_CELL_U32:
        return (struct fs_value){.kind = FS_VALUE_WHOLE, .whole = ((const uint32_t *)figure->cells)[index]};
    case FS_CELL_U64:
        return (struct fs_value){.kind = FS_VALUE_WHOLE, .whole = ((const uint64_t *)figure->cells)[index]};
    case FS_CELL_F64:
        return (struct fs_value){.kind = FS_VALUE_REAL, .real = ((const double *)figure->cells)[index]};
    }
    __builtin_unreachable();
}
