/* Vector forms of digit_runs.h, with a number in each 64-bit lane. Each moves `end` on and returns how many
 * it wrote; the rest are left to the scalar writers. */
#pragma once

#include "stats/util.h"

#define FS_DIGIT_LANES 8           /* in the widest vector */
#define FS_LONGEST_IN_LANE 9999999 /* seven digits and a comma fill one */

size_t fs_write_wholes_avx2(char **end, const uint32_t *values, size_t count);
size_t fs_write_means_avx2(char **end, const uint32_t *sums, size_t count, double share);

size_t fs_write_wholes_avx512(char **end, const uint32_t *values, size_t count);
size_t fs_write_means_avx512(char **end, const uint32_t *sums, size_t count, double share);
size_t fs_write_reals_avx512(char **end, const double *values, size_t count);
