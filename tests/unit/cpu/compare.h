/* Comparisons that print the difference, and sums that know how far rounding may move them. */
#pragma once

#include "stats/util.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define FS_SUM_ACCURACY 1e-6 /* of a sum of floats, as a share of their magnitudes */

static inline bool fs_near(const char *what, size_t index, double got, double expected, double tolerance)
{
    if (fabs(got - expected) <= tolerance || got == expected || (isnan(got) && isnan(expected)))
        return true;
    fprintf(stderr, "%s[%zu] is %.17g, not %.17g\n", what, index, got, expected);
    return false;
}

static inline bool fs_same_wide(const char *what, size_t index, fs_uint128 got, fs_uint128 expected)
{
    if (got != expected)
        fprintf(stderr, "%s[%zu] is %.17g, which is off by %.17g\n", what, index, (double)got,
                (double)(fs_int128)(got - expected));
    return got == expected;
}

/* A total that an engine has split between two words. */
static inline fs_uint128 fs_joined(uint64_t low, uint64_t high)
{
    return low + ((fs_uint128)high << 32);
}

struct fs_sum {
    double value, magnitude;
    double grain; /* a power of two that divides every term, or 0 if all are 0 */
};

static inline void fs_sum_add(struct fs_sum *sum, double value)
{
    sum->value += value;
    sum->magnitude += fabs(value);
    if (value == 0)
        return;
    uint64_t bits;
    double rest = 0;
    memcpy(&bits, &value, sizeof bits);
    if (bits << 12) {
        bits &= bits - 1;
        memcpy(&rest, &bits, sizeof rest);
    }
    double grain = fabs(value - rest);
    sum->grain = sum->grain && sum->grain < grain ? sum->grain : grain;
}

/* How much the order of adding in doubles may change it. */
static inline double fs_sum_doubt(const struct fs_sum *sum)
{
    return sum->magnitude < sum->grain * 0x1p53 ? 0 : sum->magnitude * 1e-14;
}
