/* The derivations that the table of statistics names. */
#pragma once

#include "stats/statistics.h"

typedef void fs_derivation(const struct fs_measured *now, const struct fs_measured *before,
                           struct fs_figure *figure);

fs_derivation fs_derive_count, fs_derive_block_sums, fs_derive_row_means, fs_derive_column_means,
    fs_derive_sum, fs_derive_mean, fs_derive_stddev, fs_derive_min, fs_derive_max, fs_derive_histogram,
    fs_derive_percentiles, fs_derive_centroid, fs_derive_sharpness, fs_derive_motion;

static inline struct fs_value fs_whole(uint64_t whole)
{
    return (struct fs_value){.kind = FS_VALUE_WHOLE, .whole = whole};
}

static inline struct fs_value fs_fraction(const struct fs_measured *measured, double real)
{
    return (struct fs_value){.kind = measured->plan->sample == FS_F32 ? FS_VALUE_REAL : FS_VALUE_FIXED,
                             .real = real};
}

static inline double fs_cell_value(enum fs_cell cell, const void *cells, size_t index)
{
    if (cell == FS_CELL_F64)
        return ((const double *)cells)[index];
    return cell == FS_CELL_U32 ? ((const uint32_t *)cells)[index] : (double)((const uint64_t *)cells)[index];
}
