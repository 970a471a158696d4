/* Kernels are written once, as inline functions whose first argument is the sample type. These macros compile
 * them for one type, and define a function that puts the results into the table. */
#pragma once

#include "cpu/kernels.h"

#define FS_GENERIC static inline __attribute__((always_inline))

/* From sum_of(), weight_of(), squares_of() and laplacian_of(). */
#define FS_SPECIALIZE_WHOLE(type)                                                                            \
    static struct fs_row_sum sum_##type(const struct fs_row *row, int64_t threshold, void *columns)          \
    {                                                                                                        \
        return columns ? sum_of(FS_##type, *row, threshold, columns, true)                                   \
                       : sum_of(FS_##type, *row, threshold, NULL, false);                                    \
    }                                                                                                        \
    static union fs_total weigh_##type(const struct fs_row *row, int64_t threshold, void *columns)           \
    {                                                                                                        \
        return (union fs_total){.whole = weight_of(FS_##type, *row, threshold, columns)};                    \
    }                                                                                                        \
    static void square_##type(const struct fs_row *row, struct fs_totals *totals)                            \
    {                                                                                                        \
        fs_totals_add_squares(totals, squares_of(FS_##type, *row));                                          \
    }                                                                                                        \
    static void laplace_##type(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,      \
                               const uint8_t *skip, struct fs_totals *totals)                                \
    {                                                                                                        \
        if (skip)                                                                                            \
            laplacian_of(FS_##type, above, middle, *below, skip, totals);                                    \
        else                                                                                                 \
            laplacian_of(FS_##type, above, middle, *below, NULL, totals);                                    \
    }                                                                                                        \
    static void use_whole_##type(struct fs_kernels *kernels)                                                 \
    {                                                                                                        \
        kernels->of[FS_##type].scan =                                                                        \
            (struct fs_scan_kernels){sum_##type, weigh_##type, square_##type, laplace_##type};               \
    }

/* From running_sums_of(). */
#define FS_SPECIALIZE_BLOCKS(type)                                                                           \
    static void accumulate_##type(const void *columns, uint32_t width, uint32_t block_width,                 \
                                  uint32_t *running)                                                         \
    {                                                                                                        \
        running_sums_of(FS_##type, columns, width, block_width, running);                                    \
    }                                                                                                        \
    static void use_blocks_##type(struct fs_kernels *kernels)                                                \
    {                                                                                                        \
        kernels->of[FS_##type].accumulate = accumulate_##type;                                               \
    }

/* The rest suit every type, so FS_SAMPLES() can apply them. */

/* From bounds_of() and position_of(). */
#define FS_SPECIALIZE_EXTREMES(type, ...)                                                                    \
    static struct fs_bounds bound_##type(const struct fs_row *row)                                           \
    {                                                                                                        \
        return row->left_out ? bounds_of(FS_##type, *row, true) : bounds_of(FS_##type, *row, false);         \
    }                                                                                                        \
    static uint32_t find_##type(const struct fs_row *row, uint32_t key)                                      \
    {                                                                                                        \
        return position_of(FS_##type, *row, key);                                                            \
    }
#define FS_USE_EXTREMES(type, ...)                                                                           \
    kernels->of[FS_##type].bound = bound_##type;                                                             \
    kernels->of[FS_##type].find = find_##type;

/* From bins_of(). */
#define FS_SPECIALIZE_BINS(type, ...)                                                                        \
    static void bin_##type(const struct fs_row *row, const struct fs_binning *binning, uint32_t *bins)       \
    {                                                                                                        \
        bins_of(FS_##type, *row, *binning, bins);                                                            \
    }
#define FS_USE_BINS(type, ...) kernels->of[FS_##type].bin = bin_##type;

/* From median_of() and subtract_from(). */
#define FS_SPECIALIZE_FILTERS(type, ...)                                                                     \
    static void median3_##type(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,      \
                               uint8_t *out, const uint8_t *destination)                                     \
    {                                                                                                        \
        median_of(FS_##type, above, middle, *below, out, destination);                                       \
    }                                                                                                        \
    static void subtract_##type(const struct fs_row *row, double offset, float *out,                         \
                                const uint8_t *destination)                                                  \
    {                                                                                                        \
        subtract_from(FS_##type, *row, offset, out, destination);                                            \
    }
#define FS_USE_FILTERS(type, ...)                                                                            \
    kernels->of[FS_##type].median3 = median3_##type;                                                         \
    kernels->of[FS_##type].subtract = subtract_##type;

/* From correct_row(). */
#define FS_SPECIALIZE_CORRECT(type, ...)                                                                     \
    static void correct_##type(const struct fs_row *row, const struct fs_correction *correction, float *out, \
                               const uint8_t *destination)                                                   \
    {                                                                                                        \
        correct_row(FS_##type, *row, *correction, out, destination);                                         \
    }
#define FS_USE_CORRECT(type, ...) kernels->of[FS_##type].correct = correct_##type;

/* From sift_row() and blank_row(). */
#define FS_SPECIALIZE_SIEVE(type, ...)                                                                       \
    static uint32_t sift_##type(const struct fs_row *row, const struct fs_sieve *sieve, uint8_t *out,        \
                                uint8_t *left_out)                                                           \
    {                                                                                                        \
        return sieve->ranged ? sift_row(FS_##type, *row, *sieve, true, out, left_out)                        \
                             : sift_row(FS_##type, *row, *sieve, false, out, left_out);                      \
    }                                                                                                        \
    static void blank_##type(const uint8_t *left_out, uint32_t width, uint8_t *out)                          \
    {                                                                                                        \
        blank_row(FS_##type, left_out, width, out);                                                          \
    }
#define FS_USE_SIEVE(type, ...)                                                                              \
    kernels->of[FS_##type].sift = sift_##type;                                                               \
    kernels->of[FS_##type].blank = blank_##type;
