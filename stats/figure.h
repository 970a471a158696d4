/* A figure is a statistic's result for one window. */
#pragma once

#include "stats/statistics.h"

/* A long array stays in the totals, so that nothing is copied before it is written. */
struct fs_listing {
    enum fs_cell cell;
    const void *cells;
    bool means;
    uint32_t samples;        /* behind each mean, less its `invalid` */
    const uint32_t *invalid; /* NULL if no sample can be left out */
};

struct fs_figure {
    enum fs_shape shape;  /* the statistic's, or FS_SHAPE_VALUE for a null or a lone value */
    uint32_t count, rows; /* `rows` of `count` values; only a grid has other than one row */
    const struct fs_field *fields;
    struct fs_listing listing; /* holds the values if it has `cells`; read them with fs_listing_value() */
    struct fs_value values[FS_MAX_VALUES];
};

/* How many values the derivation of this statistic gives. */
uint32_t fs_value_count(const struct fs_statistic *statistic, const struct fs_plan *plan);

/* For any shape but FS_SHAPE_IMAGE. `before` is the window that fs_history_find() found, or NULL. */
void fs_figure_derive(struct fs_figure *figure, enum fs_statistic_id id, const struct fs_measured *now,
                      const struct fs_measured *before);

/* A grid's values are counted row by row. */
static inline struct fs_value fs_listing_value(const struct fs_listing *listing, size_t index)
{
    bool real = listing->cell == FS_CELL_F64;
    if (listing->means) {
        uint32_t samples = listing->samples - (listing->invalid ? listing->invalid[index] : 0);
        if (!samples)
            return (struct fs_value){.kind = FS_VALUE_NULL};
        return (struct fs_value){.kind = real ? FS_VALUE_REAL : FS_VALUE_FIXED,
                                 .real = fs_cell_value(listing->cell, listing->cells, index) / samples};
    }
    if (real)
        return (struct fs_value){.kind = FS_VALUE_REAL, .real = ((const double *)listing->cells)[index]};
    return (struct fs_value){.kind = FS_VALUE_WHOLE,
                             .whole = listing->cell == FS_CELL_U32
                                          ? ((const uint32_t *)listing->cells)[index]
                                          : ((const uint64_t *)listing->cells)[index]};
}
