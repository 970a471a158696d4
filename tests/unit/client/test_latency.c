#include "client/command/bench/latency.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void percentiles_are_under_one_percent_high(void **state)
{
    static struct fs_latency halves[2], all;
    assert_true(isnan(fs_latency_percentile(&all, 500)));
    for (int i = 1; i <= 1000; i++)
        fs_latency_add(&halves[i % 2], 100.0 * i);
    fs_latency_merge(&all, &halves[0]);
    fs_latency_merge(&all, &halves[1]);
    for (unsigned rank = 1; rank < 1000; rank++)
        assert_in_range(fs_latency_percentile(&all, rank), 100 * rank, 101 * rank);
    assert_int_equal(fs_latency_percentile(&all, 1000), 100000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentiles_are_under_one_percent_high)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
