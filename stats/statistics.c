#include "stats/statistics.h"

#include "stats/derive.h"

// clang-format off
const struct fs_statistic fs_statistics[FS_STATISTICS] = {
    [FS_STAT_COUNT] = {"count", "samples above the threshold",
        FS_NEED_ABOVE, true, FS_ARRAYS, fs_derive_count, false},
    [FS_STAT_BLOCK_SUMS] = {"block_sums", "the sum of each block",
        FS_NEED_BLOCKS, false, FS_BLOCKS, fs_derive_block_sums, false},
    [FS_STAT_ROW_MEANS] = {"row_means", "the mean of each row",
        FS_NEED_ROWS, false, FS_ROWS, fs_derive_row_means, false},
    [FS_STAT_COLUMN_MEANS] = {"column_means", "the mean of each column",
        FS_NEED_COLUMNS, false, FS_COLUMNS, fs_derive_column_means, false},
    [FS_STAT_SUM] = {"sum", "the sum of the samples",
        FS_NEED_SUM, true, FS_ARRAYS, fs_derive_sum, false},
    [FS_STAT_MEAN] = {"mean", "their mean",
        FS_NEED_SUM, true, FS_ARRAYS, fs_derive_mean, false},
    [FS_STAT_STDDEV] = {"stddev", "their standard deviation",
        FS_NEED_SUM | FS_NEED_SQUARES, true, FS_ARRAYS, fs_derive_stddev, false},
    [FS_STAT_MIN] = {"min", "the smallest sample",
        FS_NEED_EXTREMES, true, FS_ARRAYS, fs_derive_min, false},
    [FS_STAT_MAX] = {"max", "the largest sample",
        FS_NEED_EXTREMES, true, FS_ARRAYS, fs_derive_max, false},
    [FS_STAT_HISTOGRAM] = {"histogram", "samples in each bin",
        FS_NEED_BINS, false, FS_BINS, fs_derive_histogram, false},
    [FS_STAT_PERCENTILES] = {"percentiles", "exact percentiles",
        FS_NEED_RANKS, false, FS_ARRAYS, fs_derive_percentiles, false},
    [FS_STAT_CENTROID] = {"centroid", "position and spread of the samples above the threshold",
        FS_NEED_WEIGHTS, true, FS_ARRAYS, fs_derive_centroid, false},
    [FS_STAT_SHARPNESS] = {"sharpness", "variance of the Laplacian",
        FS_NEED_LAPLACIAN, true, FS_ARRAYS, fs_derive_sharpness, false},
    [FS_STAT_MOTION] = {"motion", "change of the block means since the last frame",
        FS_NEED_BLOCKS | FS_NEED_BLOCK_INVALID, true, FS_ARRAYS, fs_derive_motion, true},
    [FS_STAT_IMAGE] = {"image", "the plane after filters",
        FS_NEED_IMAGE, false, FS_ARRAYS, NULL, false},
};
// clang-format on

uint32_t fs_statistics_needs(uint32_t stats)
{
    uint32_t needs = 0;
    for (unsigned i = 0; i < FS_STATISTICS; i++)
        if (stats & 1U << i)
            needs |= fs_statistics[i].needs;
    return needs;
}
