/* The loops over one row. The table is filled with the scalar reference, then each instruction set overwrites
 * what it does faster. Samples may change while they are read, so none is trusted twice. */
#pragma once

#include "cpu/workspace.h"

#include <math.h>

#define FS_MAX_SHUFFLES 8
#define FS_ROW_GROUP FS_RING_ROWS

/* A gather step, with the function that suits its source and that function's constants. */
struct fs_gather {
    const struct fs_workspace *workspace;
    struct fs_source source;
    enum fs_sample sample;
    uint32_t width;
    void (*row)(const struct fs_gather *gather, uint32_t y, uint8_t *out);

    int64_t ahead;
    struct fs_picking {
        uint32_t size, pitch; /* an element's bytes, and the elements from one to the next */
        int shift;            /* the bits below each sample */
    } picking;
    uint8_t shuffles[FS_MAX_SHUFFLES][16];
    struct fs_unpacking {
        uint8_t shuffle[16], lone_shuffle[16];
        uint16_t multipliers[8];
    } unpackings[4]; /* for rows that start 0, 2, 4 and 6 bits into a byte */
};

struct fs_row_sum {
    union fs_total sum;
    uint32_t above, invalid;
};

/* Of no floats, they are UINT32_MAX and 0. */
struct fs_bounds {
    uint32_t min_key, max_key;
};

/* `columns` are partial totals in the sample type's `Column`, to which the row is added. A threshold is a
 * key. Integers that are left out pass for zeros here, so `above` and `invalid` are the caller's to mend. */
struct fs_scan_kernels {
    /* `columns` may be NULL. */
    struct fs_row_sum (*sum)(const struct fs_row *row, int64_t threshold, void *columns);
    /* The sum of the samples above the threshold. */
    union fs_total (*weigh)(const struct fs_row *row, int64_t threshold, void *columns);
    /* These add to the totals. For floats, `square` finds its pivot there. */
    void (*square)(const struct fs_row *row, struct fs_totals *totals);
    /* The row is at least 3 wide. `skip` is NULL for floats, and else may have 255 at x - 1 for each x whose
     * Laplacian is left out. */
    void (*laplace)(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                    const uint8_t *skip, struct fs_totals *totals);
};

/* Which samples of a row to leave out. */
struct fs_sieve {
    const uint64_t *bits; /* one for each sample */
    bool ranged;          /* as in struct fs_exclusion, but the range isn't empty */
    uint32_t low_key, high_key;
    uint32_t fill; /* the bits of the sample that takes their place */
};

/* One row's operands of FS_STEP_CORRECT. */
struct fs_correction {
    const float *dark, *flat; /* NULL for `dark_level`, and for 1 */
    double dark_level, gain;
    bool moderate; /* there is a flat, the gain is positive, and all finite operands are moderate floats */
    const uint8_t *dark_ahead, *flat_ahead; /* what to prefetch meanwhile */
};

static inline bool fs_can_correct(const struct fs_correction *by, size_t x)
{
    return (!by->dark || isfinite(by->dark[x])) && (!by->flat || (by->flat[x] > 0 && isfinite(by->flat[x])));
}

/* The kernels for one sample type. */
struct fs_sample_kernels {
    /* These may fill `out` to a multiple of FS_ROW_ALIGN bytes. `destination` is where the row goes next, to
     * be prefetched meanwhile. */
    void (*median3)(const uint8_t *above, const uint8_t *middle, const struct fs_row *below, uint8_t *out,
                    const uint8_t *destination);
    void (*subtract)(const struct fs_row *row, double offset, float *out, const uint8_t *destination);
    /* Gives NaN where the dark or the flat is of no use. */
    void (*correct)(const struct fs_row *row, const struct fs_correction *correction, float *out,
                    const uint8_t *destination);
    /* Puts 0 or NaN where `left_out` is 255. */
    void (*blank)(const uint8_t *left_out, uint32_t width, uint8_t *out);

    /* Copies the row and writes its `left_out`, both into buffers with slack. Returns how many those are. */
    uint32_t (*sift)(const struct fs_row *row, const struct fs_sieve *sieve, uint8_t *out, uint8_t *left_out);

    struct fs_scan_kernels scan;
    /* A row of integers must have a sample that counts. */
    struct fs_bounds (*bound)(const struct fs_row *row);
    /* The first sample that counts and equals the one with this key, or else 0. */
    uint32_t (*find)(const struct fs_row *row, uint32_t key);
    /* `sum` of 2 or FS_ROW_GROUP rows, which touches the columns once. It gives each row's sum and returns
     * the count of all. NULL where there is no faster way than row by row, or `Line` isn't uint32_t. */
    uint32_t (*sum_rows)(const struct fs_row *rows, uint32_t count, int64_t threshold, void *columns,
                         uint32_t *sums);
    /* For integers of up to 16 bits: running[i] becomes the sum of the columns up to the end of block i,
     * modulo 2^32. */
    void (*accumulate)(const void *columns, uint32_t width, uint32_t block_width, uint32_t *running);
    /* Counts the samples that are left out, and adds them to `columns` unless that is NULL: those of
     * fs_invalid_columns_like(). A row of integers must have its `left_out`. */
    uint32_t (*count_invalid)(const struct fs_row *row, void *columns);
    /* Integers that are left out pass for zeros. */
    void (*bin)(const struct fs_row *row, const struct fs_binning *binning, uint32_t *bins);
};

struct fs_kernels {
    const struct fs_analysis_kernels *analysis;
    void (*prepare_gather)(struct fs_gather *gather); /* its rows may be padded like a filter's */
    /* A bit for each byte that isn't 0. The rest of the last word is arbitrary. */
    void (*pack_bits)(const uint8_t *bytes, uint32_t count, uint64_t *bits);
    uint32_t (*count_bits)(const uint64_t *bits, uint32_t words);
    /* Whether any of the words has one of the `bits`. */
    bool (*has_bits)(const uint8_t *words, uint32_t count, uint16_t bits);
    struct fs_sample_kernels of[FS_SAMPLE_TYPES];
};

/* Together, these fill the table. */
void fs_use_scalar_scans(struct fs_kernels *kernels);
void fs_use_scalar_filters(struct fs_kernels *kernels);

/* Vector code leaves its rare cases to this. */
void fs_scalar_gather(const struct fs_gather *gather, uint32_t y, uint8_t *out);

/* The bits of a sample that is left out. */
static inline uint32_t fs_blank_bits(enum fs_sample sample)
{
    return fs_sample_is_float(sample) ? fs_float_bits(NAN) : 0;
}

/* Samples that are left out are counted in the `Column` of this type: the least that suits the lanes. */
static inline enum fs_sample fs_invalid_columns_like(enum fs_sample sample)
{
    return fs_sample_is_float(sample) ? FS_U16 : FS_U8;
}

/* For integers. */
static inline uint32_t fs_zero_key(enum fs_sample sample)
{
    return (uint32_t)-fs_samples[sample].least;
}

static inline void fs_totals_add_squares(struct fs_totals *totals, fs_uint128 squares)
{
    totals->squares.whole += (uint32_t)squares;
    totals->squares_high += (uint64_t)(squares >> 32);
}

static inline void fs_totals_add_laplacian(struct fs_totals *totals, int64_t sum, fs_uint128 squares)
{
    totals->laplacian_sum.whole += (uint64_t)sum;
    totals->laplacian_squares.whole += (uint32_t)squares;
    totals->laplacian_squares_high += (uint32_t)(squares >> 32);
    totals->laplacian_squares_top += (uint64_t)(squares >> 64);
}
