/* Raw totals: what an engine returns for one window. Floats that aren't finite are in no total but `invalid`
 * and the arrays named after it. Totals that the plan doesn't need may hold anything. */
#pragma once

#include "stats/plane.h"
#include "stats/settings.h"

enum fs_need {
    FS_NEED_ABOVE = 1 << 0,
    FS_NEED_BLOCKS = 1 << 1,
    FS_NEED_BLOCK_INVALID = 1 << 2, /* only where samples may be left out */
    FS_NEED_ROWS = 1 << 3,
    FS_NEED_COLUMNS = 1 << 4,
    FS_NEED_SUM = 1 << 5,
    FS_NEED_SQUARES = 1 << 6, /* comes with FS_NEED_SUM */
    FS_NEED_EXTREMES = 1 << 7,
    FS_NEED_WEIGHTS = 1 << 8,
    FS_NEED_LAPLACIAN = 1 << 9,
    FS_NEED_BINS = 1 << 10,
    FS_NEED_RANKS = 1 << 11,
    FS_NEED_IMAGE = 1 << 12,
};

/* `whole` for a plane of integers, `real` for one of floats. */
union fs_total {
    uint64_t whole;
    double real;
};

/* All zeros is the totals of no samples. */
struct fs_totals {
    uint64_t invalid; /* always counted if the plan may leave samples out */
    uint64_t above[FS_MAX_THRESHOLDS];
    union fs_total sum;
    /* Integers: the sum of v². Floats: the sums of (v - pivot)² and of v - pivot, where the engine chooses
     * any finite sample as the pivot, so that a large mean doesn't swamp the variance. */
    union fs_total squares;
    double centred_sum;
    uint32_t pivot_key; /* the engine's own */
    uint32_t inverted_min_key, max_key;
    uint32_t ranked_keys[FS_MAX_PERCENTILES];
    uint64_t laplacian_count;     /* floats only: samples that are finite, with four finite neighbours */
    union fs_total laplacian_sum; /* two's complement */
    /* Integers: the sum is laplacian_squares + (laplacian_squares_high << 32), split in any way. */
    union fs_total laplacian_squares;
    uint64_t laplacian_squares_high;
};

/* The arrays that may follow a window's `struct fs_totals`. */
enum fs_array {
    FS_BLOCKS,         /* row by row, in the plan's `block_cell` */
    FS_ROWS,           /* these four are in the sample type's `line_cell` */
    FS_COLUMNS,        /* " */
    FS_ROW_WEIGHTS,    /* sums of the samples above the first threshold */
    FS_COLUMN_WEIGHTS, /* " */
    FS_BINS,           /* the rest are uint32_t */
    FS_BLOCK_INVALID,
    FS_ROW_INVALID,    /* comes with FS_ROWS where samples may be left out */
    FS_COLUMN_INVALID, /* comes with FS_COLUMNS where samples may be left out */
    FS_ARRAYS,
};

FS_INLINE uint32_t fs_cell_bytes(enum fs_cell cell)
{
    return cell == FS_CELL_U32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

FS_INLINE double fs_cell_value(enum fs_cell cell, const void *cells, size_t index)
{
    if (cell == FS_CELL_F64)
        return ((const double *)cells)[index];
    return cell == FS_CELL_U32 ? ((const uint32_t *)cells)[index] : (double)((const uint64_t *)cells)[index];
}

/* A key orders samples as unsigned integers. An integer's is its distance from the type's least. */
FS_INLINE uint32_t fs_float_key(float value)
{
    uint32_t bits = fs_float_bits(value);
    return bits ^ ((uint32_t)((int32_t)bits >> 31) | 0x80000000U);
}

FS_INLINE float fs_key_float(uint32_t key)
{
    return fs_float_from_bits(key ^ ((uint32_t)((int32_t)~key >> 31) | 0x80000000U));
}

/* The sample that has this key. A threshold's may be -1, for one below the least integer. */
static inline double fs_key_value(enum fs_sample sample, int64_t key)
{
    return fs_sample_is_float(sample) ? fs_key_float(key) : fs_samples[sample].least + (double)key;
}

struct fs_binning {
    double low, span;
    uint32_t bins;
};

FS_INLINE uint32_t fs_bin(const struct fs_binning *binning, double value)
{
    double bin = (value - binning->low) * binning->bins / binning->span;
    if (bin >= binning->bins)
        return binning->bins - 1;
    return bin > 0 ? (uint32_t)bin : 0;
}

/* The rank, from 1, of a percentile given in thousandths. In integers, because doubles round up wrongly. */
FS_INLINE uint64_t fs_rank(uint32_t percentile, uint64_t samples)
{
    uint64_t rank = fs_ceil_div(percentile * samples, 100000);
    return rank ? rank : 1;
}
