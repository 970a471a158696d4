#include "protocol/replies/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored a word at a time");

#define EIGHT_DIGITS 100000000
#define EIGHT_ZEROS 0x3030303030303030
#define ROUNDER 0x1p52 /* a double this large has no fraction */

uint32_t fs_digit_quads[10000];

__attribute__((constructor)) static void fill_digit_quads(void)
{
    for (uint32_t i = 0; i < FS_COUNT(fs_digit_quads); i++)
        fs_digit_quads[i] = 0x30303030 | i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
}

static char *write_eight_digits(char *at, uint32_t value)
{
    uint64_t digits = fs_eight_digits(value);
    memcpy(at, &digits, sizeof digits);
    return at + sizeof digits;
}

char *fs_write_large_whole(char *at, uint64_t value)
{
    return write_eight_digits(fs_write_whole(at, value / EIGHT_DIGITS), value % EIGHT_DIGITS);
}

static const double powers[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};

/* How many decimals give ten significant digits, for a magnitude from 10^-5 to under 10^10. */
static unsigned decimals_of(double magnitude)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    int tens = ((int)(bits >> 52) - 1023) * 1233 >> 12; /* 1233 / 4096 is log10(2): right, or one too few */
    unsigned decimals = FS_MIN(9 - tens, 14);
    return decimals - (magnitude * powers[decimals] >= 1e10);
}

/* The point, and sixteen decimals less the zeros at their end. Nothing if they are all zeros. */
static char *write_decimals(char *at, uint64_t decimals)
{
    const uint64_t digits[] = {fs_eight_digits(decimals / EIGHT_DIGITS),
                               fs_eight_digits(decimals % EIGHT_DIGITS)};
    *at = '.';
    memcpy(at + 1, digits, sizeof digits);
    bool is_long = digits[1] != EIGHT_ZEROS;
    unsigned zeros = __builtin_clzll((digits[is_long] ^ EIGHT_ZEROS) | 1) / 8;
    return at + (decimals ? 9 + 8 * is_long - zeros : 0);
}

/* A corrected frame's reply has thousands of these, so the usual path has no loop and no erratic branch. */
char *fs_write_real(char *at, double value)
{
    double magnitude = fabs(value);
    if (!(magnitude >= 1e-5 && magnitude < 1e10)) {
        if (!isfinite(value) || magnitude == 0)
            return stpcpy(at, magnitude == 0 ? "0" : "null");
        return at + snprintf(at, FS_MAX_REAL_TEXT + 1, "%.10g", value);
    }
    unsigned decimals = decimals_of(magnitude);
    int64_t whole = (int64_t)magnitude;
    double fraction = (magnitude - (double)whole) * powers[decimals] + ROUNDER - ROUNDER;
    if (fraction == powers[decimals]) {
        whole++;
        fraction = 0;
    }
    *at = '-';
    at = fs_write_whole(at + (value < 0), whole);
    return write_decimals(at, (int64_t)fraction * (int64_t)powers[16 - decimals]);
}

char *fs_write_exact(char *at, double value)
{
    int length = 0;
    for (int digits = 15; digits <= 17; digits++) {
        length = snprintf(at, FS_WRITE_SLACK, "%.*g", digits, value);
        if (strtod(at, NULL) == value)
            break;
    }
    return at + length;
}
