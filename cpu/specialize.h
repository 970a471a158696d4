/* Kernels are written once, as inline functions whose first argument is the sample type. These macros compile
 * them for one type, and define a function that puts the results into the table. */
#pragma once

#include "cpu/kernels.h"

#define FS_GENERIC static inline __attribute__((always_inline))

/* From sum_of(), weight_of(), squares_of(), bounds_of(), laplacian_of() and running_sums_of(). */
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
        totals->squares.whole += squares_of(FS_##type, *row);                                                \
    }                                                                                                        \
    static void bound_##type(const struct fs_row *row, struct fs_totals *totals)                             \
    {                                                                                                        \
        bounds_of(FS_##type, *row, totals);                                                                  \
    }                                                                                                        \
    static void laplace_##type(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,      \
                               struct fs_totals *totals)                                                     \
    {                                                                                                        \
        laplacian_of(FS_##type, above, middle, *below, totals);                                              \
    }                                                                                                        \
    static void accumulate_##type(const void *columns, uint32_t width, uint32_t block_width,                 \
                                  uint32_t *running)                                                         \
    {                                                                                                        \
        running_sums_of(FS_##type, columns, width, block_width, running);                                    \
    }                                                                                                        \
    static void use_whole_##type(struct fs_kernels *kernels)                                                 \
    {                                                                                                        \
        kernels->of[FS_##type].scan =                                                                        \
            (struct fs_scan_kernels){sum_##type, weigh_##type, square_##type, bound_##type, laplace_##type}; \
        kernels->of[FS_##type].accumulate = accumulate_##type;                                               \
    }

/* From median_of() and subtract_from(). */
#define FS_SPECIALIZE_FILTERS(type)                                                                          \
    static void median3_##type(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,      \
                               uint8_t *out, const uint8_t *destination)                                     \
    {                                                                                                        \
        median_of(FS_##type, above, middle, *below, out, destination);                                       \
    }                                                                                                        \
    static void subtract_##type(const struct fs_row *row, double offset, float *out,                         \
                                const uint8_t *destination)                                                  \
    {                                                                                                        \
        subtract_from(FS_##type, *row, offset, out, destination);                                            \
    }                                                                                                        \
    static void use_filters_##type(struct fs_kernels *kernels)                                               \
    {                                                                                                        \
        kernels->of[FS_##type].median3 = median3_##type;                                                     \
        kernels->of[FS_##type].subtract = subtract_##type;                                                   \
    }
