/* The loops over one row, in tables with an entry for each sample type. loops/ is built once for each
 * instruction set. Samples may change while they are read, so none is trusted twice. */
#pragma once

#include "cpu/workspace.h"

#define FS_WORD_BITS 64

/* Of integers. A weight is a key less the threshold's. */
struct fs_run_sums {
    uint64_t weight, moment; /* the second is the sum of weight × x */
    uint32_t max_key;
};

/* Of floats. A weight is v - base. */
struct fs_real_run_sums {
    double sum, weight, moment;
    uint32_t max_key;
};

struct fs_above_kernels {
    /* Sets a bit for each sample that counts and whose key is above the threshold, and clears the rest of the
     * last word. False if it sets none. */
    bool (*mark)(const struct fs_row *row, int64_t threshold, uint64_t *bits);
    /* fs_weigh_run(), for a long run. */
    struct fs_run_sums (*weigh)(const struct fs_row *row, uint32_t start, uint32_t end, int64_t threshold);
    /* fs_weigh_real_run(), likewise. */
    struct fs_real_run_sums (*weigh_real)(const struct fs_row *row, uint32_t start, uint32_t end,
                                          int64_t threshold, double base);
};

/* The sums of w = v - base, and of two of w dx, w dx² and w². */
struct fs_row_moments {
    double total, x, xx, squares;
};

/* These take the samples whose bits are set. */
struct fs_moment_kernels {
    struct fs_row_moments (*spread)(const struct fs_row *row, const uint64_t *bits, double base,
                                    double first_dx);
    struct fs_row_moments (*square)(const struct fs_row *row, const uint64_t *bits, double base);
};

#define FS_LABEL_COPIES 4
#define FS_LABEL_COUNT_SHIFT 48

/* A label's totals, in copies that neighbours take turns at, so that an addition doesn't wait for the last.
 * For integers, a count stands above a sum of keys. Floats have half as many copies, each a sum and a count.
 */
union fs_label_entry {
    uint64_t whole[FS_LABEL_COPIES];
    double real[FS_LABEL_COPIES];
};

struct fs_label_kernels {
    /* No copy gets more than its share of the row, rounded up. */
    void (*add)(const struct fs_row *row, const uint16_t *labels, union fs_label_entry *entries);
};

#define FS_PACKED_SUM_BITS 24

/* Where a row's first pixel has its totals in a recording. Each use has its own name for the same memory. */
struct fs_pixel_totals {
    float *extremes;
    /* For any samples. A variance sums v - pivot, and a pivot is NaN until a sample counts. */
    uint32_t *missed;
    double *sums, *squares;
    float *pivots;
    /* For integers of up to 16 bits that all count: 24-bit sums of keys, for a mean... */
    uint16_t *low_sums;
    uint8_t *high_sums;
    /* ...and for a variance, the same with a 40-bit sum of their squares above it. */
    uint64_t *packed_sums;
};

typedef void fs_record_row(const struct fs_row *row, const struct fs_pixel_totals *totals);

struct fs_record_kernels {
    fs_record_row *general[FS_KEEPS];
    fs_record_row *compact[FS_KEEPS]; /* NULL where there is no compact form */
};

struct fs_analysis_kernels {
    const struct fs_above_kernels *above;
    const struct fs_moment_kernels *moments;
    const struct fs_label_kernels *labels;
    const struct fs_record_kernels *record;
};

#define FS_ANALYSIS_INLINE static inline __attribute__((always_inline))

/* Samples `start` to `end` were above the threshold. One that has fallen since gets the least weight. */
FS_ANALYSIS_INLINE struct fs_run_sums fs_weigh_run(enum fs_sample sample, const struct fs_row *row,
                                                   uint32_t start, uint32_t end, int64_t threshold)
{
    uint32_t least_key = threshold + 1, max_key = 0, count = end - start;
    uint64_t keys = 0, moment = 0;
    const struct fs_row run = {.samples = row->samples + (size_t)start * fs_sample_bytes(sample)};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t key = fs_row_key(sample, &run, i);
        key = FS_MAX(key, least_key);
        max_key = FS_MAX(max_key, key);
        keys += key;
        moment += (uint64_t)key * (start + i);
    }
    uint64_t positions = (uint64_t)count * (start + end - 1) / 2;
    return (struct fs_run_sums){keys - count * (uint64_t)threshold, moment - positions * threshold, max_key};
}

/* The key of a float that was found above the threshold. If it has changed, it is moved back, and is finite.
 */
FS_ANALYSIS_INLINE uint32_t fs_key_above(const struct fs_row *row, size_t x, uint32_t threshold)
{
    uint32_t key = fs_row_key(FS_F32, row, x);
    return FS_MIN(FS_MAX(key, threshold + 1), fs_float_key(FLT_MAX));
}

FS_ANALYSIS_INLINE struct fs_real_run_sums fs_weigh_real_run(const struct fs_row *row, uint32_t start,
                                                             uint32_t end, int64_t threshold, double base)
{
    struct fs_real_run_sums sums = {0};
    for (uint32_t x = start; x < end; x++) {
        uint32_t key = fs_key_above(row, x, threshold);
        double value = fs_key_float(key);
        sums.max_key = FS_MAX(sums.max_key, key);
        sums.sum += value;
        sums.weight += value - base;
        sums.moment += (value - base) * x;
    }
    return sums;
}
