#include "stats/figure.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

static struct fs_settings settings;

static int reset_settings(void **state)
{
    (void)state;
    fs_settings_init(&settings);
    return 0;
}

static struct fs_plan *plan_for(const char *format, uint32_t width, uint32_t height)
{
    struct fs_frame frame;
    struct fs_error error;
    assert_true(fs_frame_init(&frame, format, width, height));
    struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, &error);
    assert_non_null(plan);
    return plan;
}

static void frames_have_the_protocols_sizes(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        uint64_t stride, bytes, least;
    } cases[] = {
        {"gray8", 0, 35, 35},        {"gray8", 10, 50, 47},  {"Mono10p", 0, 44, 44}, {"Mono12p", 11, 55, 55},
        {"Mono12Packed", 0, 60, 60}, {"Y10P", 0, 50, 50},    {"yuyv", 0, 80, 80},    {"rgb48", 0, 210, 210},
        {"yuv420p", 0, 59, 59},      {"yuv420p", 9, 75, 74}, {"nv12", 7, 59, 59},    {"nv12", 12, 96, 92},
    };
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        struct fs_frame frame;
        assert_true(fs_frame_init(&frame, cases[i].format, 7, 5));
        frame.stride = cases[i].stride;
        assert_int_equal(fs_frame_bytes(&frame), cases[i].bytes);
        assert_int_equal(fs_frame_least_bytes(&frame), cases[i].least);
    }
}

static void chroma_is_needed_only_for_each_channel(void **state)
{
    (void)state;
    struct fs_plan *luma = plan_for("nv12", 1920, 1080);
    assert_int_equal(luma->input_bytes, 1920 * 1080);
    assert_int_equal(luma->scratch_bytes, 0);
    free(luma);
    settings.each_channel = true;
    struct fs_plan *each = plan_for("nv12", 1920, 1080);
    assert_int_equal(each->input_bytes, 1920 * 1080 * 3 / 2);
    free(each);
}

static void unpacking_and_subsampling_are_one_step(void **state)
{
    (void)state;
    settings.filter_count = 2;
    settings.filters[0] = (struct fs_filter){.kind = FS_SUBSAMPLE, .factor = 2};
    settings.filters[1] = (struct fs_filter){.kind = FS_SUBSAMPLE, .factor = 3};
    struct fs_plan *plan = plan_for("Mono12p", 100, 61);
    assert_int_equal(plan->channels[0].step_count, 1);
    assert_int_equal(plan->channels[0].windows[0].plane.width, 17);
    assert_int_equal(plan->channels[0].windows[0].plane.height, 11);
    free(plan);
}

static int64_t key_of_threshold(const char *format, double threshold)
{
    settings.thresholds.count = settings.region_count = 1;
    settings.thresholds.values[0] = threshold;
    struct fs_plan *plan = plan_for(format, 1, 1);
    int64_t key = plan->channels[0].windows[1].thresholds[0];
    free(plan);
    return key;
}

static void thresholds_are_ordered_like_samples(void **state)
{
    (void)state;
    assert_int_equal(key_of_threshold("gray8", 7.9), 7);
    assert_int_equal(key_of_threshold("gray8", -0.5), -1);
    assert_int_equal(key_of_threshold("gray8", -1e300), -1);
    assert_int_equal(key_of_threshold("gray8", 1e300), 255);
    assert_int_equal(key_of_threshold("gray10", 1e300), 65535);
    assert_int_equal(key_of_threshold("gray16s", -0.5), 32767);
    assert_int_equal(key_of_threshold("gray32s", -1e300), -1);
    assert_int_equal(key_of_threshold("gray32s", 1e300), UINT32_MAX);
    assert_int_equal(key_of_threshold("gray32", 4294967294.5), UINT32_MAX - 1);
    assert_int_equal(key_of_threshold("gray32f", 0.1), fs_float_key(0.1F) - 1); /* 0.1F is above 0.1 */
    assert_int_equal(key_of_threshold("gray32f", -0.0), fs_float_key(0));
    assert_true(key_of_threshold("gray32f", -1e-300) < fs_float_key(-0.0F));
    assert_true(key_of_threshold("gray32f", -1e300) < fs_float_key(-FLT_MAX));
    assert_int_equal(key_of_threshold("gray32f", 1e300), fs_float_key(FLT_MAX));
}

static void each_sample_types_image_format_holds_it_plainly(void **state)
{
    (void)state;
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++) {
        struct fs_plan *plan = plan_for(fs_samples[sample].image_format, 7, 5);
        assert_int_equal(plan->sample, sample);
        assert_int_equal(plan->channels[0].step_count, 0);
        free(plan);
    }
}

static void ranks_are_exact(void **state)
{
    (void)state;
    assert_int_equal(fs_rank(16100, 1000), 161);
    assert_int_equal(fs_rank(0, 1000), 1);
    assert_int_equal(fs_rank(100000, 65535ULL * 65535), 65535ULL * 65535);
}

/* Half of the largest frame is 65535 and half is 65533, so n × Σv² is near 2^96 and the deviation is 1. */
static void deviation_survives_sums_past_64_bits(void **state)
{
    (void)state;
    settings.stats = 1U << FS_STAT_STDDEV;
    struct fs_plan *plan = plan_for("gray16", 65534, 65535);
    uint64_t half = 65534ULL * 65535 / 2;
    struct fs_totals totals = {.sum.whole = half * (65535 + 65533),
                               .squares.whole = half * (65535ULL * 65535 + 65533ULL * 65533)};
    struct fs_figure figure;
    fs_figure_derive(&figure, FS_STAT_STDDEV,
                     &(struct fs_measured){.plan = plan, .totals = (uint8_t *)&totals}, NULL);
    assert_float_equal(figure.values[0].real, 1, 1e-6);
    free(plan);
}

static struct fs_value figure_of(const char *format, enum fs_statistic_id id, const struct fs_totals *totals)
{
    settings.stats = 1U << id;
    struct fs_plan *plan = plan_for(format, 65534, 65535);
    struct fs_figure figure;
    fs_figure_derive(&figure, id, &(struct fs_measured){.plan = plan, .totals = (uint8_t *)totals}, NULL);
    free(plan);
    return figure.values[0];
}

/* The same with 32 bits, where (Σv)² is near 2^128. The border holds one sample of the lower kind. */
static void figures_survive_the_largest_frame_of_32_bits(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        int64_t low;
    } cases[] = {{"gray32", UINT32_MAX - 2}, {"gray32s", INT32_MIN}};
    const int64_t half = 65534LL * 65535 / 2;
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        fs_int128 low = cases[i].low, high = low + 2, sum = half * (low + high);
        fs_uint128 squares = half * (low * low + high * high);
        struct fs_totals totals = {.sum.whole = sum,
                                   .squares.whole = (uint32_t)squares,
                                   .squares_high = squares >> 32,
                                   .border_sum.whole = low,
                                   .border_count = 1};
        struct fs_value value = figure_of(cases[i].format, FS_STAT_SUM, &totals);
        assert_true((value.kind == FS_VALUE_NEGATIVE ? -1 : 1) * (fs_int128)value.whole == sum);
        assert_true(figure_of(cases[i].format, FS_STAT_STDDEV, &totals).real == 1);
        assert_true(figure_of(cases[i].format, FS_STAT_NET, &totals).real == 2.0 * half);
    }
}

static void block_sums_have_the_narrowest_cell_that_holds_them(void **state)
{
    (void)state;
    static const struct {
        const char *format;
        uint32_t width, height;
        enum fs_cell cell;
    } cases[] = {{"gray16s", 256, 256, FS_CELL_S32}, {"gray16s", 257, 256, FS_CELL_S64},
                 {"gray32", 1, 1, FS_CELL_U32},      {"gray32", 2, 1, FS_CELL_U64},
                 {"gray32s", 1, 1, FS_CELL_S32},     {"gray32s", 1, 2, FS_CELL_S64}};
    for (size_t i = 0; i < FS_COUNT(cases); i++) {
        settings.block_width = cases[i].width;
        settings.block_height = cases[i].height;
        struct fs_plan *plan = plan_for(cases[i].format, 300, 300);
        assert_int_equal(plan->block_cell, cases[i].cell);
        free(plan);
    }
}

static void valid_takes_a_step_only_for_an_image(void **state)
{
    (void)state;
    for (uint32_t image = 0; image < 2; image++) {
        settings.stats |= image << FS_STAT_IMAGE;
        struct fs_plan *plan = plan_for("Z16", 7, 5);
        assert_true(plan->reports_invalid);
        assert_int_equal(plan->channels[0].step_count, image);
        free(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_have_the_protocols_sizes),
        cmocka_unit_test_setup(chroma_is_needed_only_for_each_channel, reset_settings),
        cmocka_unit_test_setup(unpacking_and_subsampling_are_one_step, reset_settings),
        cmocka_unit_test_setup(thresholds_are_ordered_like_samples, reset_settings),
        cmocka_unit_test_setup(each_sample_types_image_format_holds_it_plainly, reset_settings),
        cmocka_unit_test(ranks_are_exact),
        cmocka_unit_test_setup(deviation_survives_sums_past_64_bits, reset_settings),
        cmocka_unit_test_setup(figures_survive_the_largest_frame_of_32_bits, reset_settings),
        cmocka_unit_test_setup(block_sums_have_the_narrowest_cell_that_holds_them, reset_settings),
        cmocka_unit_test_setup(valid_takes_a_step_only_for_an_image, reset_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
