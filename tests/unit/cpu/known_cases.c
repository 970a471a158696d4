#include "tests/unit/cpu/known_cases.h"

#include "stats/statistics.h"
#include "tests/unit/cpu/compare.h"
#include "tests/unit/cpu/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define ASSERT_CELLS(cells, type, ...)                                                                       \
    assert_memory_equal(cells, ((const type[]){__VA_ARGS__}), sizeof((const type[]){__VA_ARGS__}))

static struct fs_engine *engine;

struct fixture {
    struct fs_reference reference; /* under every name */
    struct fs_settings settings;   /* every statistic that needs no reference */
    struct fs_work work;
    struct fs_measured measured;
    struct fs_reference_finder finder;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = fs_test_memory(1, sizeof *fixture);
    fs_settings_init(&fixture->settings);
    fixture->settings.stats =
        ((1U << FS_STATISTICS) - 1) & ~(1U << FS_STAT_LABEL_SUMS | 1U << FS_STAT_LABEL_MEANS);
    return 0;
}

static void forget_frame(struct fixture *fixture)
{
    free((void *)fixture->work.plan);
    free(fixture->work.totals);
    free(fixture->work.image);
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    forget_frame(fixture);
    if (fixture->reference.values)
        engine->release(engine, &fixture->reference);
    free(fixture->reference.values);
    free(fixture);
    return 0;
}

static const struct fs_reference *find(void *context, const char *name)
{
    (void)name;
    return &((struct fixture *)context)->reference;
}

static void hold(struct fixture *fixture, uint32_t width, uint32_t height, const float *values)
{
    struct fs_error error;
    size_t bytes = sizeof *values * width * height;
    fixture->reference =
        (struct fs_reference){.width = width,
                              .height = height,
                              .values = memcpy(fs_test_memory(bytes + FS_REFERENCE_SLACK, 1), values, bytes)};
    fs_reference_summarize(&fixture->reference);
    fixture->finder = (struct fs_reference_finder){find, fixture};
    assert_int_equal(engine->hold(engine, &fixture->reference, &error), FS_MEASURED);
}

static const struct fs_totals *measure(struct fixture *fixture, const char *format, uint32_t width,
                                       uint32_t height, const void *pixels)
{
    struct fs_frame frame;
    struct fs_error error;
    assert_true(fs_frame_init(&frame, format, width, height));
    struct fs_plan *plan = fs_plan_create(&frame, &fixture->settings, &fixture->finder, &error);
    assert_non_null(plan);
    forget_frame(fixture);
    fixture->work = (struct fs_work){.plan = plan,
                                     .pixels = pixels,
                                     .totals = fs_test_memory(plan->totals_bytes, 1),
                                     .image = fs_test_memory(plan->image_bytes, 1)};
    assert_int_equal(engine->run(engine, 0, &fixture->work, 1, &error), FS_MEASURED);
    fixture->measured = (struct fs_measured){.plan = plan, .totals = fixture->work.totals};
    return fs_measured_totals(&fixture->measured);
}

static const void *array(const struct fixture *fixture, enum fs_array which)
{
    return fs_measured_array(&fixture->measured, which);
}

static const void *image(struct fixture *fixture, const char *format, uint32_t width, uint32_t height,
                         const void *pixels)
{
    measure(fixture, format, width, height, pixels);
    return fixture->work.image;
}

static void add_filter(struct fixture *fixture, struct fs_filter filter)
{
    fixture->settings.filters[fixture->settings.filter_count++] = filter;
}

static void totals_of_bytes(void **state)
{
    struct fixture *fixture = *state;
    static const uint8_t pixels[] = {0, 16, 128, 255, 1, 2, 3, 200, 10, 20, 30, 40};
    fixture->settings.block_width = 3;
    fixture->settings.block_height = 2;
    fixture->settings.bins = 4;
    const struct fs_totals *totals = measure(fixture, "gray8", 4, 3, pixels);
    assert_int_equal(totals->above[0], 3);
    assert_int_equal(totals->sum.whole, 705);
    assert_int_equal(fs_joined(totals->squares.whole, totals->squares_high),
                     256 + 16384 + 65025 + 14 + 40000 + 3000);
    assert_int_equal((uint32_t)~totals->inverted_min_key, 0);
    assert_int_equal(totals->max_key, 255);
    ASSERT_CELLS(totals->ranked_keys, uint32_t, 0, 16, 255);
    assert_int_equal(totals->laplacian_sum.whole, 32 + 348);
    assert_int_equal(fs_joined(totals->laplacian_squares.whole, totals->laplacian_squares_high),
                     32 * 32 + 348 * 348);
    ASSERT_CELLS(array(fixture, FS_BLOCKS), uint32_t, 150, 455, 60, 40);
    ASSERT_CELLS(array(fixture, FS_ROWS), uint32_t, 399, 206, 100);
    ASSERT_CELLS(array(fixture, FS_COLUMNS), uint32_t, 11, 38, 161, 495);
    ASSERT_CELLS(array(fixture, FS_ROW_WEIGHTS), uint32_t, 383, 200, 0);
    ASSERT_CELLS(array(fixture, FS_COLUMN_WEIGHTS), uint32_t, 0, 0, 128, 455);
    ASSERT_CELLS(array(fixture, FS_BINS), uint32_t, 9, 0, 1, 2);
}

static void floats_that_are_not_finite_are_only_counted(void **state)
{
    struct fixture *fixture = *state;
    static const float pixels[] = {NAN, 0.75F, -2, INFINITY, -INFINITY, 0.25F};
    fixture->settings.block_width = 2;
    fixture->settings.bins = 2;
    const struct fs_totals *totals = measure(fixture, "gray32f", 3, 2, pixels);
    assert_int_equal(totals->invalid, 3);
    assert_int_equal(totals->above[0], 1);
    ASSERT_CELLS(&totals->sum.real, double, -1);
    ASSERT_CELLS(totals->ranked_keys, uint32_t, fs_float_key(-2), fs_float_key(0.25F), fs_float_key(0.75F));
    assert_int_equal(totals->max_key, fs_float_key(0.75F));
    ASSERT_CELLS(array(fixture, FS_BLOCKS), double, 0.75, -1.75);
    ASSERT_CELLS(array(fixture, FS_BLOCK_INVALID), uint32_t, 3, 0);
    ASSERT_CELLS(array(fixture, FS_ROW_INVALID), uint32_t, 1, 2);
    ASSERT_CELLS(array(fixture, FS_COLUMN_INVALID), uint32_t, 2, 1, 0);
    ASSERT_CELLS(array(fixture, FS_BINS), uint32_t, 2, 1);
}

static void packed_examples_of_the_protocol(void **state)
{
    struct fixture *fixture = *state;
    ASSERT_CELLS(image(fixture, "Mono12Packed", 2, 1, "\xab\x3c\x12"), uint16_t, 0xabc, 0x123);
    ASSERT_CELLS(image(fixture, "Mono12p", 2, 1, "\xbc\x3a\x12"), uint16_t, 0xabc, 0x123);
    ASSERT_CELLS(image(fixture, "Mono12p", 1, 2, "\xbc\x3a\x12"), uint16_t, 0xabc, 0x123);
    ASSERT_CELLS(image(fixture, "Y12P", 2, 1, "\xab\x12\x3c"), uint16_t, 0xabc, 0x123);
    ASSERT_CELLS(image(fixture, "Y10P", 4, 1, "\xff\x00\x55\xaa\x93"), uint16_t, 0x3ff, 0, 0x155, 0x2aa);
    ASSERT_CELLS(image(fixture, "Mono10p", 1, 4, "\xff\x03\x50\x95\xaa"), uint16_t, 0x3ff, 0, 0x155, 0x2aa);
}

static void luma_and_channels(void **state)
{
    struct fixture *fixture = *state;
    static const uint8_t primaries[] = {255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255};
    ASSERT_CELLS(image(fixture, "rgb24", 4, 1, primaries), uint8_t, 76, 150, 29, 255);
    ASSERT_CELLS(image(fixture, "bgr24", 4, 1, primaries), uint8_t, 29, 150, 76, 255);
    fixture->settings.each_channel = true;
    ASSERT_CELLS(image(fixture, "uyvy", 2, 1, "\1\2\3\4"), uint8_t, 2, 4, 1, 3);
    ASSERT_CELLS(image(fixture, "BayerGB8", 2, 2, "\1\2\3\4"), uint8_t, 3, 4, 1, 2);
}

static void filters_run_in_order(void **state)
{
    struct fixture *fixture = *state;
    static const uint8_t pixels[] = {9, 1, 7, 3, 255, 5, 4, 8, 2};
    add_filter(fixture, (struct fs_filter){.kind = FS_MEDIAN3});
    ASSERT_CELLS(image(fixture, "gray8", 3, 3, pixels), uint8_t, 9, 7, 7, 4, 5, 5, 4, 4, 5);
    add_filter(fixture, (struct fs_filter){.kind = FS_SUBSAMPLE, .factor = 2});
    add_filter(fixture, (struct fs_filter){.kind = FS_SUBTRACT_ROW_MEAN, .gain = 0.5});
    ASSERT_CELLS(image(fixture, "gray8", 3, 3, pixels), float, 5, 3, 1.75F, 2.75F);
}

static void median_ranks_what_is_not_finite_last(void **state)
{
    struct fixture *fixture = *state;
    static const float pixels[] = {1, -INFINITY, 2, NAN, NAN};
    add_filter(fixture, (struct fs_filter){.kind = FS_MEDIAN3});
    ASSERT_CELLS(image(fixture, "gray32f", 5, 1, pixels), float, 1, 2, INFINITY, INFINITY, INFINITY);
}

/* A network of minima and maxima that is right for zeros and ones is right for all values. */
static void median_of_every_pattern_of_two_values(void **state)
{
    struct fixture *fixture = *state;
    add_filter(fixture, (struct fs_filter){.kind = FS_MEDIAN3});
    for (unsigned pattern = 0; pattern < 512; pattern++) {
        uint8_t pixels[9];
        for (size_t i = 0; i < 9; i++)
            pixels[i] = pattern >> i & 1;
        const uint8_t *medians = image(fixture, "gray8", 3, 3, pixels);
        assert_int_equal(medians[4], __builtin_popcount(pattern) >= 5);
    }
}

static void white_frames_overflow_no_partial_total(void **state)
{
    struct fixture *fixture = *state;
    const uint64_t width = FS_MAX_SIDE, height = 260;
    uint8_t *white = memset(fs_test_memory(width * height, 2), 0xff, width * height * 2);
    fixture->settings.block_width = fixture->settings.block_height = FS_MAX_SIDE;
    fixture->settings.stats &= ~(1U << FS_STAT_IMAGE);
    for (uint64_t value = UINT8_MAX; value <= UINT16_MAX; value = value << 8 | UINT8_MAX) {
        const struct fs_totals *totals =
            measure(fixture, value == UINT8_MAX ? "gray8" : "gray16", width, height, white);
        assert_int_equal(totals->above[0], width * height);
        assert_int_equal(totals->squares.whole + (totals->squares_high << 32),
                         value * value * width * height);
        ASSERT_CELLS(array(fixture, FS_BLOCKS), uint64_t, value * width * height);
        ASSERT_CELLS(array(fixture, FS_ROWS), uint32_t, value * width);
        ASSERT_CELLS(array(fixture, FS_COLUMN_WEIGHTS), uint32_t, value * height);
    }
    free(white);
}

/* Every Laplacian of the middle row is as large as can be: in a checkerboard, then all of one sign. */
static void widest_laplacians_overflow_no_lane(void **state)
{
    struct fixture *fixture = *state;
    const size_t width = FS_MAX_SIDE, inner = width - 2;
    uint16_t *pixels = fs_test_memory(3 * width, sizeof *pixels);
    for (size_t i = 0; i < 3 * width; i++)
        pixels[i] = i % 2 ? UINT16_MAX : 0;
    const struct fs_totals *totals = measure(fixture, "gray16", width, 3, pixels);
    assert_int_equal(totals->laplacian_sum.whole, 4 * UINT16_MAX);
    assert_int_equal(totals->laplacian_squares.whole + (totals->laplacian_squares_high << 32),
                     inner * 16 * UINT16_MAX * UINT16_MAX);
    for (size_t i = 0; i < 3 * width; i++)
        pixels[i] = i / width == 1 ? UINT16_MAX : 0;
    totals = measure(fixture, "gray16", width, 3, pixels);
    assert_int_equal(totals->laplacian_sum.whole, -(inner * 2 * UINT16_MAX));
    free(pixels);
}

static void widest_32_bit_rows_overflow_no_lane(void **state)
{
    struct fixture *fixture = *state;
    const size_t width = FS_MAX_SIDE;
    uint32_t *pixels = fs_test_memory(3 * width, sizeof *pixels);
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        int64_t far = is_signed ? INT32_MIN : (int64_t)UINT32_MAX, other = is_signed ? INT32_MAX : 0;
        for (size_t i = 0; i < 3 * width; i++)
            pixels[i] = i / width == 1 ? other : far;
        const struct fs_totals *totals = measure(fixture, is_signed ? "gray32s" : "gray32", width, 3, pixels);
        ASSERT_CELLS(array(fixture, FS_ROWS), int64_t, far * width, other * width, far * width);
        assert_true(totals->squares.whole + ((fs_uint128)totals->squares_high << 32) ==
                    (fs_uint128)(2 * (fs_int128)far * far + (fs_int128)other * other) * width);
        int64_t laplacian = 2 * (far - other);
        assert_int_equal(totals->laplacian_sum.whole, laplacian * (width - 2));
        assert_true(totals->laplacian_squares.whole + ((fs_uint128)totals->laplacian_squares_high << 32) +
                        ((fs_uint128)totals->laplacian_squares_top << 64) ==
                    (fs_uint128)((fs_int128)laplacian * laplacian) * (width - 2));
    }
    free(pixels);
}

/* The counts are 0 to 9,998 and one hot pixel, which lies beyond the first pass's table. */
static void percentiles_of_small_counts_beside_a_hot_pixel(void **state)
{
    struct fixture *fixture = *state;
    uint32_t pixels[10000];
    for (size_t i = 0; i < FS_COUNT(pixels); i++)
        pixels[i] = i ? i - 1 : 1000000;
    fixture->settings.percentile_count = 2;
    fixture->settings.percentiles[0] = 50000;
    fixture->settings.percentiles[1] = 99990;
    ASSERT_CELLS(measure(fixture, "gray32", 100, 100, pixels)->ranked_keys, uint32_t, 4999, 9998);
    fixture->settings.percentiles[1] = 100000;
    ASSERT_CELLS(measure(fixture, "gray32", 100, 100, pixels)->ranked_keys, uint32_t, 4999, 1000000);
}

static const struct fs_reference *dark_or_flat(void *pair, const char *name)
{
    return (const struct fs_reference *)pair + (strcmp(name, "flat") == 0);
}

/* Both are zeros. Freeing the dark's values frees the flat's too. */
static void make_dark_and_flat(struct fs_reference pair[static 2], uint32_t width, uint32_t height)
{
    size_t count = (size_t)width * height;
    float *values = fs_test_memory(2 * count + FS_REFERENCE_SLACK, sizeof *values);
    for (size_t i = 0; i < 2; i++)
        pair[i] = (struct fs_reference){.width = width, .height = height, .values = values + i * count};
}

static const float *correct(struct fixture *fixture, struct fs_reference pair[static 2], double gain,
                            const char *format, const void *pixels)
{
    struct fs_error error;
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(engine->hold(engine, &pair[i], &error), FS_MEASURED);
    fixture->finder = (struct fs_reference_finder){dark_or_flat, pair};
    add_filter(fixture,
               (struct fs_filter){
                   .kind = FS_CORRECT, .has_gain = true, .gain = gain, .dark = "dark", .flat = "flat"});
    const float *corrected = image(fixture, format, pair->width, pair->height, pixels);
    for (size_t i = 0; i < 2; i++)
        engine->release(engine, &pair[i]);
    return corrected;
}

/* Each quotient is all but halfway between two floats, in every other row between denormal ones. */
static void corrections_round_as_a_division_does(void **state)
{
    enum { SIDE = 256, COUNT = SIDE * SIDE };
    struct fs_reference pair[2];
    make_dark_and_flat(pair, SIDE, SIDE);
    float *pixels = fs_test_memory(COUNT, sizeof *pixels), *dark = pair[0].values, *flat = pair[1].values;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t odd = fs_random(&seed) % (1 << 24) | 1;
        double tie = i / SIDE % 2 ? ldexp((double)odd, -150) : (double)(odd + (1 << 24));
        flat[i] = ldexpf((float)(fs_random(&seed) % (1 << 24) + 1), 40);
        pixels[i] = (float)(tie * flat[i]);
        dark[i] = (float)(pixels[i] - tie * flat[i]);
    }
    const float *corrected = correct(*state, pair, 1, "gray32f", pixels);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(fs_float_bits(corrected[i]),
                         fs_float_bits((float)(((double)pixels[i] - dark[i]) / flat[i])));
    free(pixels);
    free(dark);
}

/* A row has one near tie, because an engine that notices one may take more care with its neighbours. */
static void corrections_of_16_bits_round_as_a_division_does(void **state)
{
    enum { WIDTH = 16, HEIGHT = 4096, COUNT = WIDTH * HEIGHT };
    const double gain = 31234.56789;
    struct fs_reference pair[2];
    make_dark_and_flat(pair, WIDTH, HEIGHT);
    uint16_t *pixels = fs_test_memory(COUNT, sizeof *pixels);
    float *dark = pair[0].values, *flat = pair[1].values;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        double tie = ldexp((double)(fs_random(&seed) % (1 << 24) | 1 << 24 | 1), -9);
        flat[i] = (float)(15000 + 15000 * fs_random_fraction(&seed));
        double net = tie * flat[i] / gain;
        pixels[i] = (uint16_t)round(net);
        dark[i] =
            (float)(i % WIDTH == i / WIDTH % WIDTH ? pixels[i] - net : 1 + 60000 * fs_random_fraction(&seed));
    }
    const float *corrected = correct(*state, pair, gain, "gray16", pixels);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(fs_float_bits(corrected[i]),
                         fs_float_bits((float)(((double)pixels[i] - dark[i]) * gain / flat[i])));
    free(pixels);
    free(dark);
}

static void a_batch_without_memory_records_nothing(void **state)
{
    (void)state;
    struct fs_recording recording = {.keep = FS_KEEP_SUM, .width = 1, .height = 1};
    struct fs_frame frame;
    struct fs_error error;
    assert_true(fs_frame_init(&frame, "gray8", 1, 1));
    struct fs_plan *plan = fs_plan_create_recording(&frame, NULL, NULL, &error);
    assert_non_null(plan);
    struct fs_plan boundless = *plan;
    boundless.scratch_bytes = (uint64_t)1 << 60;
    struct fs_work batch[2] = {{.plan = plan,
                                .pixels = (const uint8_t[]){7},
                                .totals = fs_test_memory(plan->totals_bytes, 1),
                                .recording = &recording}};
    batch[1] = batch[0];
    batch[1].plan = &boundless;

    float sum[1 + FS_REFERENCE_SLACK / sizeof(float)];
    assert_int_equal(engine->start_recording(engine, &recording, &error), FS_MEASURED);
    assert_int_equal(engine->run(engine, 0, batch, 2, &error), FS_NO_MEMORY);
    assert_int_equal(engine->run(engine, 0, batch, 1, &error), FS_MEASURED);
    assert_int_equal(engine->finish_recording(engine, &recording, sum, &error), FS_MEASURED);
    assert_true(sum[0] == 7);
    engine->drop_recording(engine, &recording);
    free(batch[0].totals);
    free(plan);
}

static void a_detectors_gaps_are_left_out(void **state)
{
    struct fixture *fixture = *state;
    static const int32_t pixels[] = {5, -1, 9, -2, 9, 1000, 0, 7, 3};
    hold(fixture, 3, 3, (const float[]){0, 0, 0, 0, 0, 1, 0, 0, 0});
    strcpy(fixture->settings.mask, "mask");
    fixture->settings.has_valid = true;
    fixture->settings.valid_high = INFINITY;
    const struct fs_totals *totals = measure(fixture, "gray32s", 3, 3, pixels);
    assert_int_equal(totals->invalid, 3);
    assert_int_equal(totals->sum.whole, 33);
    assert_int_equal(totals->peak, fs_peak_code(0x80000009, 2, 0, 3));
    assert_int_equal(totals->border_count, 5);
    assert_int_equal(totals->border_sum.whole, 24);
    assert_int_equal(totals->laplacian_count, 0);
    ASSERT_CELLS(fixture->work.image, int32_t, 5, 0, 9, 0, 9, 0, 0, 7, 3);
}

static void median_heals_nan_but_not_what_is_left_out(void **state)
{
    struct fixture *fixture = *state;
    static const float pixels[] = {1, NAN, 2, 3, 50, 4, 50, 5};
    fixture->settings.has_valid = true;
    fixture->settings.valid_high = 10;
    add_filter(fixture, (struct fs_filter){.kind = FS_MEDIAN3});
    const struct fs_totals *totals = measure(fixture, "gray32f", 8, 1, pixels);
    assert_int_equal(totals->invalid, 3); /* each 50, and the 4 between them */
    ASSERT_CELLS(fixture->work.image, float, 1, 2, 3, 3);
    ASSERT_CELLS(&totals->sum.real, double, 14);
}

static void a_flat_field_keeps_its_mean(void **state)
{
    struct fixture *fixture = *state;
    static const uint16_t pixels[] = {12, 16, 7, 99};
    hold(fixture, 4, 1, (const float[]){1, 2, 3, 0});
    add_filter(fixture, (struct fs_filter){.kind = FS_CORRECT, .dark_level = 10, .flat = "flat"});
    assert_int_equal(measure(fixture, "gray16", 4, 1, pixels)->invalid, 1);
    ASSERT_CELLS(fixture->work.image, float, 4, 6, -2);
}

static void only_whole_numbers_are_labels(void **state)
{
    struct fixture *fixture = *state;
    static const int16_t pixels[] = {-1, 2, -4, 8, 16, 32};
    hold(fixture, 3, 2, (const float[]){2, 0, 2, 0.5F, -1, 65536});
    strcpy(fixture->settings.labels, "labels");
    fixture->settings.stats = 1U << FS_STAT_LABEL_MEANS;
    measure(fixture, "gray16s", 3, 2, pixels);
    assert_int_equal(fixture->work.plan->label_count, 3);
    ASSERT_CELLS(array(fixture, FS_LABEL_COUNTS), uint32_t, 1, 0, 2);
    ASSERT_CELLS(array(fixture, FS_LABEL_SUMS), int64_t, 2, 0, -5);
}

static void spots_touch_at_corners_and_tie_in_row_order(void **state)
{
    struct fixture *fixture = *state;
    // clang-format off
    static const uint8_t pixels[] = {0, 0, 0, 6, 6, 0, 99,
                                     4, 0, 0, 0, 0, 0, 0,
                                     0, 8, 0, 0, 0, 9, 9};
    // clang-format on
    fixture->settings.thresholds = (struct fs_thresholds){.count = 1, .values = {2}};
    fixture->settings.min_area = 2;
    assert_int_equal(measure(fixture, "gray8", 7, 3, pixels)->spot_count, 3);
    const struct fs_spot *spots = array(fixture, FS_SPOTS);
    ASSERT_CELLS(((uint32_t[]){spots[0].first, spots[1].first, spots[2].first}), uint32_t, 19, 3, 7);
    assert_int_equal(spots[2].weight.whole, 2 + 6);
    assert_int_equal(fs_joined(spots[2].y_moment.whole, spots[2].y_moment_high), 2 * 1 + 6 * 2);
}

static void a_beam_of_two_samples(void **state)
{
    struct fixture *fixture = *state;
    uint8_t pixels[40][40];
    memset(pixels, 10, sizeof pixels);
    pixels[20][10] = pixels[22][14] = 110;
    measure(fixture, "gray8", 40, 40, pixels);
    const struct fs_beam *beam = array(fixture, FS_BEAM);
    assert_int_equal(beam->state, FS_BEAM_CONVERGED);
    ASSERT_CELLS(&beam->background, double, 10);
    ASSERT_CELLS(&beam->found, struct fs_moments, {200, 12, 21, 4, 1, 2});
}

static void sums_of_32_bit_samples_pass_64_bits(void **state)
{
    struct fixture *fixture = *state;
    const fs_uint128 width = FS_MAX_SIDE, height = 4, value = UINT32_MAX;
    void *white = memset(fs_test_memory(width * height, 4), 0xff, width * height * 4);
    fixture->settings.stats = 1U << FS_STAT_STDDEV | 1U << FS_STAT_SPOTS;
    fixture->settings.thresholds.count = 1;
    const struct fs_totals *totals = measure(fixture, "gray32", width, height, white);
    const struct fs_spot *spot = array(fixture, FS_SPOTS);
    assert_true(fs_joined(totals->squares.whole, totals->squares_high) == value * value * width * height);
    assert_true(fs_joined(spot->x_moment.whole, spot->x_moment_high) ==
                value * height * width * (width - 1) / 2);
    free(white);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int fs_run_known_cases(struct fs_engine *tested)
{
    const struct CMUnitTest tests[] = {
        TEST(totals_of_bytes),
        TEST(floats_that_are_not_finite_are_only_counted),
        TEST(packed_examples_of_the_protocol),
        TEST(luma_and_channels),
        TEST(filters_run_in_order),
        TEST(median_ranks_what_is_not_finite_last),
        TEST(median_of_every_pattern_of_two_values),
        TEST(white_frames_overflow_no_partial_total),
        TEST(widest_laplacians_overflow_no_lane),
        TEST(widest_32_bit_rows_overflow_no_lane),
        TEST(percentiles_of_small_counts_beside_a_hot_pixel),
        TEST(corrections_round_as_a_division_does),
        TEST(corrections_of_16_bits_round_as_a_division_does),
        TEST(a_batch_without_memory_records_nothing),
        TEST(a_detectors_gaps_are_left_out),
        TEST(median_heals_nan_but_not_what_is_left_out),
        TEST(a_flat_field_keeps_its_mean),
        TEST(only_whole_numbers_are_labels),
        TEST(spots_touch_at_corners_and_tie_in_row_order),
        TEST(a_beam_of_two_samples),
        TEST(sums_of_32_bit_samples_pass_64_bits),
    };
    engine = tested;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
