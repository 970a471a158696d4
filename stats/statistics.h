/* The table of statistics, and the figures that they derive from an engine's totals. */
#pragma once

#include "stats/plan.h"

enum fs_statistic_id {
    FS_STAT_COUNT,
    FS_STAT_BLOCK_SUMS,
    FS_STAT_ROW_MEANS,
    FS_STAT_COLUMN_MEANS,
    FS_STAT_SUM,
    FS_STAT_MEAN,
    FS_STAT_STDDEV,
    FS_STAT_MIN,
    FS_STAT_MAX,
    FS_STAT_HISTOGRAM,
    FS_STAT_PERCENTILES,
    FS_STAT_CENTROID,
    FS_STAT_SHARPNESS,
    FS_STAT_MOTION,
    FS_STAT_IMAGE,
    FS_STATISTICS,
};

/* One window of a measured frame. */
struct fs_measured {
    const struct fs_plan *plan;
    const uint8_t *totals; /* the frame's */
    uint32_t channel, window;
};

enum fs_value_kind {
    FS_VALUE_NULL,
    FS_VALUE_WHOLE,
    FS_VALUE_FIXED,  /* a figure of an integer plane */
    FS_VALUE_REAL,   /* a figure of a float plane */
    FS_VALUE_SAMPLE, /* a float sample, to be given exactly */
    FS_VALUE_BOOLEAN,
    FS_VALUE_BOX,
};

struct fs_value {
    enum fs_value_kind kind;
    union {
        uint64_t whole;
        double real;
        struct fs_rectangle box;
    };
};

enum fs_shape {
    FS_SHAPE_VALUE,
    FS_SHAPE_LIST,   /* `count` values */
    FS_SHAPE_RECORD, /* `count` values with `names` */
    FS_SHAPE_CELLS,  /* `count` cells as they are */
    FS_SHAPE_GRID,   /* `rows` of `count` cells */
    FS_SHAPE_MEANS,  /* `count` cells, each over `samples` less its `invalid` */
};

/* A statistic's result. Long arrays stay in the totals, so that nothing is copied before it is written. */
struct fs_figure {
    enum fs_shape shape;
    uint32_t count, rows, samples;
    struct fs_value values[FS_MAX_PERCENTILES];
    const char *const *names;
    enum fs_cell cell;
    const void *cells;
    const uint32_t *invalid; /* NULL for integers */
};

struct fs_statistic {
    const char *name;
    const char *summary;
    uint32_t needs;      /* enum fs_need */
    bool brief;          /* short enough for `status` to keep */
    enum fs_array array; /* the totals that it lists, or FS_ARRAYS */
    /* `before` is the same window of the last measured frame, or NULL. `image` has no derivation. */
    void (*derive)(const struct fs_measured *now, const struct fs_measured *before, struct fs_figure *figure);
    bool needs_history;
};

/* A derivation is handed a figure that is a null value. */
extern const struct fs_statistic fs_statistics[FS_STATISTICS];

/* The totals that a mask of statistics needs. */
uint32_t fs_statistics_needs(uint32_t stats);

static inline const struct fs_window *fs_measured_window(const struct fs_measured *measured)
{
    return &measured->plan->channels[measured->channel].windows[measured->window];
}

static inline const struct fs_totals *fs_measured_totals(const struct fs_measured *measured)
{
    return (const struct fs_totals *)(measured->totals + fs_measured_window(measured)->totals);
}

/* NULL if the plan has no such array. */
static inline const void *fs_measured_array(const struct fs_measured *measured, enum fs_array array)
{
    uint64_t offset = fs_measured_window(measured)->arrays[array];
    return offset ? measured->totals + offset : NULL;
}
