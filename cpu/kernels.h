/* The loops over one row. The table is filled with the scalar reference, then each instruction set overwrites
 * what it does faster. Samples may change while they are read, so none is trusted twice. */
#pragma once

#include "cpu/workspace.h"

#define FS_MAX_SHUFFLES 8
#define FS_ROW_GROUP 4

/* A gather step, with the function that suits its source and that function's constants. */
struct fs_gather {
    const struct fs_workspace *workspace;
    struct fs_source source;
    enum fs_sample sample;
    uint32_t width;
    void (*row)(const struct fs_gather *gather, uint32_t y, uint8_t *out);

    int64_t ahead;
    uint8_t shuffles[FS_MAX_SHUFFLES][16];
    struct fs_unpacking {
        uint8_t shuffle[16];
        uint16_t multipliers[8];
    } unpackings[4]; /* for rows that start 0, 2, 4 and 6 bits into a byte */
};

struct fs_row_sum {
    union fs_total sum;
    uint32_t above, invalid;
};

/* `columns` are partial totals in the sample type's `Column`, to which the row is added. A threshold is a
 * key. */
struct fs_scan_kernels {
    /* `columns` may be NULL. */
    struct fs_row_sum (*sum)(const struct fs_row *row, int64_t threshold, void *columns);
    /* The sum of the samples above the threshold. */
    union fs_total (*weigh)(const struct fs_row *row, int64_t threshold, void *columns);
    /* These add to the totals. For floats, `square` finds its pivot there. */
    void (*square)(const struct fs_row *row, struct fs_totals *totals);
    void (*bound)(const struct fs_row *row, struct fs_totals *totals);
    /* The row is at least 3 wide. */
    void (*laplace)(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                    struct fs_totals *totals);
};

/* The kernels for one sample type. */
struct fs_sample_kernels {
    /* These may fill `out` to a multiple of FS_ROW_ALIGN bytes. `destination` is where the row goes next, to
     * be prefetched meanwhile. */
    void (*median3)(const uint8_t *above, const uint8_t *middle, const struct fs_row *below, uint8_t *out,
                    const uint8_t *destination);
    void (*subtract)(const struct fs_row *row, double offset, float *out, const uint8_t *destination);

    struct fs_scan_kernels scan;
    /* `sum` of 2 or FS_ROW_GROUP rows, which touches the columns once. It gives each row's sum and returns
     * the count of all. NULL where there is no faster way than row by row, or `Line` isn't uint32_t. */
    uint32_t (*sum_rows)(const struct fs_row *rows, uint32_t count, int64_t threshold, void *columns,
                         uint32_t *sums);
    /* For integers: running[i] becomes the sum of the columns up to the end of block i, modulo 2^32. */
    void (*accumulate)(const void *columns, uint32_t width, uint32_t block_width, uint32_t *running);
    /* Counts the samples that are left out, and adds them to `columns` unless that is NULL. NULL for a type
     * whose samples all count. */
    uint32_t (*count_invalid)(const struct fs_row *row, uint32_t *columns);
    void (*bin)(const struct fs_row *row, const struct fs_binning *binning, uint32_t *bins);
};

struct fs_kernels {
    void (*prepare_gather)(struct fs_gather *gather); /* its rows may be padded like a filter's */
    struct fs_sample_kernels of[FS_SAMPLE_TYPES];
};

void fs_kernels_scalar(struct fs_kernels *kernels);

/* Vector code leaves its rare cases to this. */
void fs_scalar_gather(const struct fs_gather *gather, uint32_t y, uint8_t *out);

static inline void fs_totals_bound(struct fs_totals *totals, uint32_t min_key, uint32_t max_key)
{
    totals->inverted_min_key = FS_MAX(totals->inverted_min_key, ~min_key);
    totals->max_key = FS_MAX(totals->max_key, max_key);
}

static inline void fs_totals_add_laplacian(struct fs_totals *totals, int64_t sum, uint64_t squares)
{
    totals->laplacian_sum.whole += (uint64_t)sum;
    totals->laplacian_squares.whole += squares & UINT32_MAX;
    totals->laplacian_squares_high += squares >> 32;
}
