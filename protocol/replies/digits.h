/* Numbers as JSON, two hundred times faster than through cJSON. Like those of text.h, each writer returns the
 * new end. They may scribble on FS_WRITE_SLACK bytes past it. */
#pragma once

#include "stats/util.h"

#include <string.h>

#define FS_WRITE_SLACK 32
#define FS_MAX_REAL_TEXT 17
#define FS_LARGEST_FIXED 1e14

/* The four characters of each number below 10,000, first one lowest. */
extern uint32_t fs_digit_quads[10000];

char *fs_write_large_whole(char *at, uint64_t value);

/* Ten significant digits, or null if it isn't finite. */
char *fs_write_real(char *at, double value);

/* As many digits as it takes to read back the same double. */
char *fs_write_exact(char *at, double value);

static inline uint64_t fs_eight_digits(uint32_t value)
{
    return fs_digit_quads[value / 10000] | (uint64_t)fs_digit_quads[value % 10000] << 32;
}

static inline char *fs_write_whole(char *at, uint64_t value)
{
    if (__builtin_expect(value >= 100000000, 0))
        return fs_write_large_whole(at, value);
    uint64_t digits = fs_eight_digits(value);
    unsigned zeros = __builtin_ctzll((digits ^ 0x3030303030303030) | (uint64_t)1 << 56) / 8;
    digits >>= zeros * 8;
    memcpy(at, &digits, sizeof digits);
    return at + 8 - zeros;
}

/* Up to four decimals, of a value from 0 to FS_LARGEST_FIXED. */
static inline char *fs_write_fixed(char *at, double value)
{
    uint64_t scaled = (int64_t)(value * 10000 + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative
    at = fs_write_whole(at, scaled / 10000);
    uint64_t decimals = '.' | (uint64_t)fs_digit_quads[scaled % 10000] << 8;
    memcpy(at, &decimals, sizeof decimals);
    uint64_t nonzero = decimals ^ 0x303030302e;
    return at + (nonzero ? 8 - __builtin_clzll(nonzero) / 8 : 0);
}
