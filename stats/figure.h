/* A figure is a statistic's result for one window. */
#pragma once

#include "stats/derive.h"

/* A long array stays in the totals, so that nothing is copied before it is written. */
struct fs_listing {
    enum fs_cell cell;
    const void *cells;
    bool means;
    uint32_t samples;        /* behind each mean, less its `invalid` */
    const uint32_t *invalid; /* NULL if no sample can be left out */
    const uint32_t *counts;  /* for labels: the samples behind each mean, in place of those two */
};

struct fs_figure {
    enum fs_shape shape;  /* the statistic's, or FS_SHAPE_VALUE for a null or a lone value */
    uint32_t count, rows; /* `rows` of `count` values; only a grid has other than one row */
    const struct fs_field *fields;
    struct fs_measured measured; /* for the list of `spots` */
    struct fs_listing listing;   /* holds the values if it has `cells`; read them with fs_listing_value() */
    struct fs_value values[FS_MAX_VALUES];
};

/* How many values the derivation of this statistic gives. */
uint32_t fs_value_count(const struct fs_statistic *statistic, const struct fs_plan *plan,
                        const struct fs_window *window);

/* For any shape but FS_SHAPE_IMAGE. `before` is the window that fs_history_find() found, or NULL. */
void fs_figure_derive(struct fs_figure *figure, enum fs_statistic_id id, const struct fs_measured *now,
                      const struct fs_measured *before);

/* The list of `spots`, whose figure holds only their count. */
#define FS_SPOT_FIELDS 6
extern const struct fs_field fs_spot_fields[FS_SPOT_FIELDS];
uint32_t fs_spots_listed(const struct fs_measured *now);
void fs_spot_derive(const struct fs_measured *now, uint32_t index, struct fs_value *values);

/* How many samples a mean is of. */
static inline uint32_t fs_listing_samples(const struct fs_listing *listing, size_t index)
{
    return listing->counts ? listing->counts[index]
                           : listing->samples - (listing->invalid ? listing->invalid[index] : 0);
}

/* A grid's values are counted row by row. */
static inline struct fs_value fs_listing_value(const struct fs_listing *listing, size_t index)
{
    bool real = listing->cell == FS_CELL_F64;
    if (listing->means) {
        uint32_t samples = fs_listing_samples(listing, index);
        if (!samples)
            return (struct fs_value){.kind = FS_VALUE_NULL};
        return (struct fs_value){.kind = real ? FS_VALUE_REAL : FS_VALUE_FIXED,
                                 .real = fs_cell_value(listing->cell, listing->cells, index) / samples};
    }
    if (real)
        return (struct fs_value){.kind = FS_VALUE_REAL, .real = ((const double *)listing->cells)[index]};
    return fs_whole(fs_cell_whole(listing->cell, listing->cells, index));
}
