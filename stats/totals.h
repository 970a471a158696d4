/* Raw totals: what an engine returns for one window. A sample is *left out* if it is excluded, is a float
 * that isn't finite, or lies outside the window's outline. It is then in no total but `invalid` or `outside`,
 * and the arrays named after `invalid`. Totals that the window doesn't need may hold anything. */
#pragma once

#include "stats/beam.h"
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
    FS_NEED_IMAGE = 1 << 12, /* only of a whole plane */
    FS_NEED_PEAK = 1 << 13,
    FS_NEED_BORDER = 1 << 14, /* never with an outline */
    FS_NEED_LABELS = 1 << 15,
    FS_NEED_SPOTS = 1 << 16,
    FS_NEED_BEAM = 1 << 17,
};

/* `whole` for a plane of integers, in two's complement if they are signed, and `real` for one of floats. */
union fs_total {
    uint64_t whole;
    double real;
};

/* All zeros is the totals of no samples. */
struct fs_totals {
    /* Always counted if the window may leave samples out. One that is outside the outline isn't invalid. */
    uint64_t invalid, outside;
    uint64_t above[FS_MAX_THRESHOLDS];
    union fs_total sum;
    /* Integers: the sum of v² is squares + (squares_high << 32), split in any way. Floats: the sums of
     * (v - pivot)² and of v - pivot, where the engine chooses any sample that counts as the pivot, so that a
     * large mean doesn't swamp the variance. */
    union fs_total squares;
    uint64_t squares_high;
    double centred_sum;
    uint32_t pivot_key; /* the engine's own */
    uint32_t inverted_min_key, max_key;
    uint32_t ranked_keys[FS_MAX_PERCENTILES];
    uint64_t laplacian_count; /* only if samples may be left out: those that count, as their neighbours do */
    union fs_total laplacian_sum; /* two's complement */
    /* Integers: the sum is laplacian_squares + (..._high << 32) + (..._top << 64), split in any way. */
    union fs_total laplacian_squares;
    uint64_t laplacian_squares_high, laplacian_squares_top;
    uint64_t peak; /* the greatest fs_peak_code() */
    union fs_total border_sum;
    uint32_t border_count;
    uint32_t spot_count; /* of at least `min_area` */
    /* Not 0 if a check of the scale found excess bits. A step's verdict goes to its channel's first window.
     */
    uint32_t past_scale;
};

/* Positions are in samples of the window. For integers a sample's weight is its key less the first
 * threshold's. For floats it is v less the window's `spot_base`, in doubles. */
struct fs_spot {
    union fs_total sum, weight;
    uint32_t first; /* y × width + x of its first sample in row order */
    uint32_t area, max_key;
    uint32_t left, top, right, bottom; /* inclusive */
    uint32_t unused;
    /* The sums of weight × x and × y. For integers, each is moment + (moment_high << 32), split in any way,
     * and `x_sum` and `y_sum` are the plain sums of the positions. */
    union fs_total x_moment, y_moment;
    uint64_t x_moment_high, y_moment_high, x_sum, y_sum;
};

/* The arrays that may follow a window's `struct fs_totals`. */
enum fs_array {
    FS_BLOCKS,         /* row by row, in the plan's `block_cell` */
    FS_ROWS,           /* these four are in the sample type's `line_cell` */
    FS_COLUMNS,        /* " */
    FS_ROW_WEIGHTS,    /* sums of the samples above the first threshold */
    FS_COLUMN_WEIGHTS, /* " */
    FS_BINS,           /* these five are uint32_t */
    FS_BLOCK_INVALID,
    FS_ROW_INVALID,    /* comes with FS_ROWS where samples may be left out */
    FS_COLUMN_INVALID, /* comes with FS_COLUMNS where samples may be left out */
    FS_LABEL_COUNTS,
    FS_LABEL_SUMS, /* in the sample type's `wide_cell` */
    FS_SPOTS,      /* struct fs_spot: the first `spot_count`, or as many as fit, in the order of the reply */
    FS_BEAM,       /* one struct fs_beam */
    FS_ARRAYS,
};

FS_INLINE uint32_t fs_cell_bytes(enum fs_cell cell)
{
    return cell == FS_CELL_U32 || cell == FS_CELL_S32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* For any cell but FS_CELL_F64. */
static inline fs_int128 fs_cell_whole(enum fs_cell cell, const void *cells, size_t index)
{
    if (cell == FS_CELL_U32)
        return ((const uint32_t *)cells)[index];
    if (cell == FS_CELL_S32)
        return ((const int32_t *)cells)[index];
    if (cell == FS_CELL_U64)
        return ((const uint64_t *)cells)[index];
    return ((const int64_t *)cells)[index];
}

static inline double fs_cell_value(enum fs_cell cell, const void *cells, size_t index)
{
    if (cell == FS_CELL_F64)
        return ((const double *)cells)[index];
    if (cell == FS_CELL_U64)
        return (double)((const uint64_t *)cells)[index];
    return (double)(int64_t)fs_cell_whole(cell, cells, index);
}

static inline double fs_total_value(enum fs_sample sample, union fs_total total)
{
    return fs_cell_value(fs_samples[sample].wide_cell, &total, 0);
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

/* Greatest for the largest sample, and of those the first. -0 must be given the key of +0. */
FS_INLINE uint64_t fs_peak_code(uint32_t key, uint32_t x, uint32_t y, uint32_t width)
{
    return (uint64_t)key << 32 | (uint32_t) ~(y * width + x);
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
