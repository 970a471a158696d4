/* The digit writers, against the C library's. */
#include "protocol/replies/digit_runs.h"
#include "protocol/replies/digits.h"
#include "protocol/replies/text.h"

#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define ROUNDS 20000
#define RUN 23

static unsigned short seed[3] = {1, 2, 3};

/* Of any length, and often next to a power of ten. */
static uint64_t random_whole(unsigned most_bits)
{
    uint64_t value =
        ((uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed)) >> (63 - nrand48(seed) % most_bits);
    if (value > 9 && nrand48(seed) % 4 == 0)
        value = (uint64_t)pow(10, floor(log10((double)value))) - nrand48(seed) % 2;
    return value;
}

static void wholes_are_exact(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char ours[RUN * 11 + FS_WRITE_SLACK], theirs[sizeof ours], *end = theirs;
        uint32_t values[RUN];
        for (int i = 0; i < RUN; i++) {
            values[i] = random_whole(round % 2 ? 23 : 32);
            end += sprintf(end, "%" PRIu32 ",", values[i]);
        }
        *fs_write_wholes(ours, values, RUN) = '\0';
        assert_string_equal(ours, theirs);

        uint64_t large = random_whole(64);
        *fs_write_whole(ours, large) = '\0';
        sprintf(theirs, "%" PRIu64, large);
        assert_string_equal(ours, theirs);
    }
}

static void means_have_four_decimals_in_runs_and_alone(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char run[RUN * 11 + FS_WRITE_SLACK], alone[sizeof run], *end = alone;
        uint32_t samples = random_whole(16), sums[RUN];
        samples = FS_MAX(samples, 1);
        for (int i = 0; i < RUN; i++) {
            sums[i] = i ? random_whole(32) % (samples * UINT16_MAX) : samples * UINT16_MAX;
            char *start = end;
            end = stpcpy(fs_write_fixed(end, sums[i] * (1.0 / samples)), ",");
            assert_true(fabs(strtod(start, NULL) - (double)sums[i] / samples) < 0.0000501);
            assert_true(!strchr(start, '.') || (end[-2] != '0' && end[-2] != '.'));
        }
        *fs_write_means(run, sums, RUN, samples) = '\0';
        assert_string_equal(run, alone);
    }
}

static void reals_keep_ten_digits(void **state)
{
    char text[2 * FS_WRITE_SLACK];
    for (int round = 0; round < ROUNDS; round++) {
        double value =
            (erand48(seed) - 0.5) * pow(10, erand48(seed) * (round % 2 ? 20 : 200) - (round % 2 ? 8 : 100));
        *fs_write_real(text, value) = '\0';
        assert_true(strlen(text) <= FS_MAX_REAL_TEXT);
        assert_true(fabs(strtod(text, NULL) - value) <= fabs(value) * 5.01e-10);
        *fs_write_exact(text, value) = '\0';
        assert_true(strtod(text, NULL) == value);
    }
    *fs_write_real(text, 0.99999999999) = '\0';
    assert_string_equal(text, "1");
    *fs_write_real(text, NAN) = '\0';
    assert_string_equal(text, "null");
}

static double random_real(void)
{
    static const double odd[] = {0, -0.0, NAN, INFINITY, 1e-5, 99999999, 99999999.999, 1e300, 1e-300};
    double value = (erand48(seed) - 0.5) * pow(10, erand48(seed) * 12 - 4);
    switch (nrand48(seed) % 8) {
    case 0:
        return round(value * 8) / 8;
    case 1:
        return pow(10, (double)(nrand48(seed) % 12 - 4)) * (1 - (double)(nrand48(seed) % 5) * 2e-11);
    case 2:
        return nrand48(seed) % 4 ? round(value * 1e7) / 1e7 : odd[nrand48(seed) % FS_COUNT(odd)];
    default:
        return value;
    }
}

static void reals_read_the_same_in_runs_and_alone(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char run[RUN * (FS_MAX_REAL_TEXT + 1) + FS_WRITE_SLACK], alone[sizeof run], *end = alone;
        double values[RUN];
        for (int i = 0; i < RUN; i++) {
            values[i] = random_real();
            end = stpcpy(fs_write_real(end, values[i]), ",");
        }
        *fs_write_reals(run, values, RUN) = '\0';
        assert_string_equal(run, alone);
    }
}

static void text_stays_text(void **state)
{
    char text[128];
    *fs_write_string(text, "é\"\\\n\x1b\xc2\x9b\xff\xe2\x82") = '\0';
    assert_string_equal(text, "\"é\\\"\\\\\\u000a\\u001b\\u009b\\ufffd\\ufffd\\ufffd\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wholes_are_exact),      cmocka_unit_test(means_have_four_decimals_in_runs_and_alone),
        cmocka_unit_test(reals_keep_ten_digits), cmocka_unit_test(reals_read_the_same_in_runs_and_alone),
        cmocka_unit_test(text_stays_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
