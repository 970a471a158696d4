/* Long runs of numbers, which are most of a reply. Each is followed by a comma, and reads as if
 * fs_write_whole(), fs_write_fixed() or fs_write_real() had written it. */
#pragma once

#include "stats/util.h"

char *fs_write_wholes(char *at, const uint32_t *values, size_t count);

/* Each sum over `samples`, which is at most 65,535. */
char *fs_write_means(char *at, const uint32_t *sums, size_t count, uint32_t samples);

char *fs_write_reals(char *at, const double *values, size_t count);
