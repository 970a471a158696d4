#include "protocol/replies/digits.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored a word at a time");

#define EIGHT_DIGITS 100000000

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

char *fs_write_real(char *at, double value)
{
    static const uint64_t powers[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                      1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
    double magnitude = fabs(value);
    if (!isfinite(value))
        return stpcpy(at, "null");
    if (magnitude == 0)
        return stpcpy(at, "0");
    if (magnitude < 1e-5 || magnitude >= 1e10)
        return at + snprintf(at, FS_MAX_REAL_TEXT + 1, "%.10g", value);

    unsigned decimals = 14;
    while (decimals && magnitude * (double)powers[decimals] >= 1e10)
        decimals--;
    uint64_t whole = (uint64_t)magnitude;
    uint64_t fraction = llrint((magnitude - (double)whole) * (double)powers[decimals]);
    if (fraction == powers[decimals]) {
        whole++;
        fraction = 0;
    }
    if (value < 0)
        *at++ = '-';
    at = fs_write_whole(at, whole);
    if (!fraction)
        return at;
    *at++ = '.';
    fraction *= powers[16 - decimals];
    at = write_eight_digits(write_eight_digits(at, fraction / EIGHT_DIGITS), fraction % EIGHT_DIGITS);
    while (at[-1] == '0')
        at--;
    return at;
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
