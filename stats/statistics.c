#include "stats/statistics.h"

#include "stats/derive.h"

_Static_assert(FS_MAX_THRESHOLDS <= FS_MAX_VALUES && FS_MAX_PERCENTILES <= FS_MAX_VALUES, "lists must fit");

static uint32_t listed_thresholds(const struct fs_plan *plan)
{
    return plan->settings->threshold_is_list ? plan->settings->threshold_count : 0;
}

static uint32_t listed_percentiles(const struct fs_plan *plan)
{
    return plan->settings->percentile_count;
}

// clang-format off
const struct fs_statistic fs_statistics[FS_STATISTICS] = {
    [FS_STAT_COUNT] = {"count", "samples above the threshold",
        .needs = FS_NEED_ABOVE, .brief = true,
        .shape = FS_SHAPE_LIST, .derive = fs_derive_count,
        .length = listed_thresholds, .index_label = "threshold_index",
        .fields = {{NULL, "count", "samples_above", "samples above the threshold"}}},
    [FS_STAT_BLOCK_SUMS] = {"block_sums", "the sum of each block",
        .needs = FS_NEED_BLOCKS,
        .shape = FS_SHAPE_GRID, .array = FS_BLOCKS},
    [FS_STAT_ROW_MEANS] = {"row_means", "the mean of each row",
        .needs = FS_NEED_ROWS,
        .shape = FS_SHAPE_MEANS, .array = FS_ROWS},
    [FS_STAT_COLUMN_MEANS] = {"column_means", "the mean of each column",
        .needs = FS_NEED_COLUMNS,
        .shape = FS_SHAPE_MEANS, .array = FS_COLUMNS},
    [FS_STAT_SUM] = {"sum", "the sum of the samples",
        .needs = FS_NEED_SUM, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_sum,
        .fields = {{NULL, "sum", "sum_of_samples", "the sum of the samples"}}},
    [FS_STAT_MEAN] = {"mean", "their mean",
        .needs = FS_NEED_SUM, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_mean,
        .fields = {{NULL, "mean", "mean", "the mean"}}},
    [FS_STAT_STDDEV] = {"stddev", "their standard deviation",
        .needs = FS_NEED_SUM | FS_NEED_SQUARES, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_stddev,
        .fields = {{NULL, "stddev", "stddev", "the standard deviation"}}},
    [FS_STAT_MIN] = {"min", "the smallest sample",
        .needs = FS_NEED_EXTREMES, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_min,
        .fields = {{NULL, "min", "min", "the smallest sample"}}},
    [FS_STAT_MAX] = {"max", "the largest sample",
        .needs = FS_NEED_EXTREMES, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_max,
        .fields = {{NULL, "max", "max", "the largest sample"}}},
    [FS_STAT_HISTOGRAM] = {"histogram", "samples in each bin",
        .needs = FS_NEED_BINS,
        .shape = FS_SHAPE_CELLS, .array = FS_BINS},
    [FS_STAT_PERCENTILES] = {"percentiles", "exact percentiles",
        .needs = FS_NEED_RANKS,
        .shape = FS_SHAPE_LIST, .derive = fs_derive_percentiles, .length = listed_percentiles},
    [FS_STAT_CENTROID] = {"centroid", "position and spread of the samples above the threshold",
        .needs = FS_NEED_WEIGHTS, .brief = true,
        .shape = FS_SHAPE_RECORD, .derive = fs_derive_centroid,
        .fields = {{"x",       "x",  "centroid_x",       "the centroid's column"},
                   {"y",       "y",  "centroid_y",       "the centroid's row"},
                   {"sigma_x", NULL, "centroid_sigma_x", "the centroid's spread across"},
                   {"sigma_y", NULL, "centroid_sigma_y", "the centroid's spread down"}}},
    [FS_STAT_SHARPNESS] = {"sharpness", "variance of the Laplacian",
        .needs = FS_NEED_LAPLACIAN, .mixes_colours = true, .brief = true,
        .shape = FS_SHAPE_VALUE, .derive = fs_derive_sharpness,
        .fields = {{NULL, "sharpness", "sharpness", "variance of the Laplacian"}}},
    [FS_STAT_MOTION] = {"motion", "change of the block means since the last frame",
        .needs = FS_NEED_BLOCKS | FS_NEED_BLOCK_INVALID, .needs_history = true, .brief = true,
        .shape = FS_SHAPE_RECORD, .derive = fs_derive_motion,
        .fields = {{"change",    "motion", "motion_change",    "mean change of the blocks"},
                   {"blocks",    NULL,     "motion_blocks",    "blocks that changed"},
                   {"box",       NULL,     NULL,               NULL},
                   {"identical", NULL,     "motion_identical", "whether no block sum changed"}}},
    [FS_STAT_IMAGE] = {"image", "the plane after filters",
        .needs = FS_NEED_IMAGE,
        .shape = FS_SHAPE_IMAGE},
};
// clang-format on
