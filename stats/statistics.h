/* The table of statistics. Plans, replies and their bounds, `status`, metrics and summaries follow from it.
 */
#pragma once

#include "stats/measured.h"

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
    FS_STAT_PEAK,
    FS_STAT_NET,
    FS_STAT_LABEL_SUMS,
    FS_STAT_LABEL_MEANS,
    FS_STAT_SPOTS,
    FS_STAT_BEAM,
    FS_STAT_IMAGE,
    FS_STATISTICS,
};

_Static_assert(FS_STATISTICS < 32, "`stats` in the settings has a bit for each");

enum fs_value_kind {
    FS_VALUE_NULL,
    FS_VALUE_WHOLE,
    FS_VALUE_NEGATIVE, /* a whole number below 0; `whole` is its magnitude */
    FS_VALUE_FIXED,    /* a figure of an integer plane */
    FS_VALUE_REAL,     /* a figure of a float plane */
    FS_VALUE_SAMPLE,   /* a float sample, to be given exactly */
    FS_VALUE_BOOLEAN,
    FS_VALUE_BOX, /* inside the frame */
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
    /* A derivation works these out. */
    FS_SHAPE_VALUE,
    FS_SHAPE_LIST,   /* `length` values */
    FS_SHAPE_RECORD, /* a value for each of `fields` */
    FS_SHAPE_SPOTS,  /* a record of their count, with a list of records: see fs_spot_derive() */
    /* These list an `array` of the totals. */
    FS_SHAPE_CELLS,
    FS_SHAPE_GRID,  /* in rows */
    FS_SHAPE_MEANS, /* of FS_ROWS, FS_COLUMNS or FS_LABEL_SUMS: each cell over its number of samples */
    /* The plane itself, which isn't a figure. */
    FS_SHAPE_IMAGE,
};

#define FS_MAX_VALUES 16 /* in a list or a record */

/* Fills in `values`, which start as nulls. False makes the whole figure null. `before` is the same window of
 * the last measured frame, and NULL unless the statistic needs history and that frame is comparable. */
typedef bool fs_derivation(const struct fs_measured *now, const struct fs_measured *before,
                           struct fs_value *values);

/* A member of a record. A value or a list has one field, without a key. */
struct fs_field {
    const char *key;
    const char *label;         /* in the command's one-line summaries, or NULL */
    const char *metric, *help; /* for Prometheus, or NULL. It reserves the endings _count, _sum and _total. */
};

struct fs_statistic {
    const char *name, *summary;
    uint32_t needs;     /* enum fs_need */
    bool mixes_colours; /* it combines neighbouring samples, so a Bayer mosaic must be split first */
    bool needs_history; /* it compares the frame with the last measured one */
    bool brief;         /* `status` keeps it, which labels and metrics rely on */

    enum fs_shape shape;
    fs_derivation *derive;
    enum fs_array array;
    /* 0 for one value that isn't in a list. */
    uint32_t (*length)(const struct fs_plan *plan, const struct fs_window *window);
    const char *index_label; /* tells a list's entries apart in Prometheus */
    struct fs_field fields[FS_MAX_VALUES];
};

extern const struct fs_statistic fs_statistics[FS_STATISTICS];

static inline bool fs_settings_ask_for(const struct fs_settings *settings, enum fs_statistic_id id)
{
    return settings->stats & 1U << id;
}

static inline bool fs_window_asks_for(const struct fs_window *window, enum fs_statistic_id id)
{
    return window->stats & 1U << id;
}

static inline uint32_t fs_field_count(const struct fs_statistic *statistic)
{
    uint32_t count = 1;
    while (count < FS_MAX_VALUES && statistic->fields[count].key)
        count++;
    return count;
}
