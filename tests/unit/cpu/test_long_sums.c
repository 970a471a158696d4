/* Recordings and labels keep narrow sums, which random cases are too short to fill. */
#include "cpu/engine.h"
#include "stats/statistics.h"
#include "tests/unit/cpu/random.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { WIDTH = 203, HEIGHT = 170, PIXELS = WIDTH * HEIGHT, MOST_LANES = 3 };

static unsigned features;

/* `count` frames whose pixel i is first + step × (i % 7). */
struct burst {
    const char *format;
    int32_t first, step;
    unsigned count;
};

struct sender {
    pthread_t thread;
    struct fs_engine *engine;
    unsigned lane;
    struct fs_recording *recording;
    const struct burst *bursts; /* up to one without a format */
    bool failed;
};

static int32_t value_in(const struct burst *burst, size_t pixel)
{
    return burst->first + burst->step * (int32_t)(pixel % 7);
}

static void send_burst(struct sender *sender, const struct burst *burst)
{
    struct fs_frame frame;
    struct fs_error error;
    fs_frame_init(&frame, burst->format, WIDTH, HEIGHT);
    struct fs_plan *plan = fs_plan_create_recording(&frame, NULL, NULL, &error);
    size_t bytes = fs_sample_bytes(plan->sample);
    uint8_t *pixels = fs_test_memory(PIXELS, bytes);
    for (size_t i = 0; i < PIXELS; i++)
        memcpy(pixels + i * bytes, &(int32_t){value_in(burst, i)}, bytes);
    const struct fs_work work = {.plan = plan,
                                 .pixels = pixels,
                                 .totals = fs_test_memory(plan->totals_bytes, 1),
                                 .recording = sender->recording};
    for (unsigned i = 0; i < burst->count; i++)
        sender->failed |= sender->engine->run(sender->engine, sender->lane, &work, 1, &error) != FS_MEASURED;
    free(work.totals);
    free(pixels);
    free(plan);
}

static void *send_all(void *argument)
{
    struct sender *sender = argument;
    for (const struct burst *burst = sender->bursts; burst->format; burst++)
        send_burst(sender, burst);
    return NULL;
}

static double expected(enum fs_keep keep, const struct burst *bursts, unsigned lanes, size_t pixel)
{
    fs_int128 count = 0, sum = 0, squares = 0;
    for (; bursts->format; bursts++) {
        fs_int128 frames = (fs_int128)bursts->count * lanes, value = value_in(bursts, pixel);
        count += frames;
        sum += frames * value;
        squares += frames * value * value;
    }
    if (keep == FS_KEEP_VARIANCE)
        return (double)(count * squares - sum * sum) / (double)(count * count);
    return keep == FS_KEEP_MEAN ? (double)sum / (double)count : (double)sum;
}

/* Each lane sends all of the bursts. */
static void check_recordings(const struct burst *bursts, unsigned lanes)
{
    struct fs_error error;
    struct fs_engine *engine = fs_cpu_engine_create(MOST_LANES, features, &error);
    float *values = fs_test_memory(PIXELS, sizeof *values);
    for (enum fs_keep keep = FS_KEEP_MEAN; keep <= FS_KEEP_SUM; keep++) {
        struct fs_recording recording = {.keep = keep, .width = WIDTH, .height = HEIGHT};
        assert_int_equal(engine->start_recording(engine, &recording, &error), FS_MEASURED);
        struct sender senders[MOST_LANES];
        for (unsigned i = 0; i < lanes; i++) {
            senders[i] =
                (struct sender){.engine = engine, .lane = i, .recording = &recording, .bursts = bursts};
            assert_int_equal(pthread_create(&senders[i].thread, NULL, send_all, &senders[i]), 0);
        }
        for (unsigned i = 0; i < lanes; i++) {
            pthread_join(senders[i].thread, NULL);
            assert_false(senders[i].failed);
        }
        assert_int_equal(engine->finish_recording(engine, &recording, values, &error), FS_MEASURED);
        engine->drop_recording(engine, &recording);
        for (size_t i = 0; i < PIXELS; i++)
            if (values[i] != (float)expected(keep, bursts, lanes, i))
                fail_msg("keep %d, pixel %zu: %.9g is not %.9g", keep, i, values[i],
                         expected(keep, bursts, lanes, i));
    }
    free(values);
    engine->destroy(engine);
}

static void white_frames_keep_their_small_variance(void **state)
{
    (void)state;
    check_recordings((const struct burst[]){{"gray16", 65535, 0, 600}, {"gray16", 65535, -1, 1}, {0}}, 1);
}

static const struct burst changing_formats[] = {{"gray16s", 32767, -10922, 270},
                                                {"gray16", 65535, -9, 270},
                                                {"gray8", 255, -40, 3},
                                                {"gray16s", -32768, 1, 5},
                                                {"gray32s", -70000, 23456, 2},
                                                {"gray16", 7, 1000, 3},
                                                {0}};

static void formats_may_change_in_a_long_recording(void **state)
{
    (void)state;
    check_recordings(changing_formats, 1);
}

static void lanes_lose_none_of_each_others_frames(void **state)
{
    (void)state;
    check_recordings(changing_formats, MOST_LANES);
}

static const struct fs_reference *the_only_one(void *context, const char *name)
{
    (void)name;
    return context;
}

/* The last sample of each 64 has a label of its own in every other row, so those take the slow way. */
static void a_label_takes_a_million_white_samples(void **state)
{
    (void)state;
    enum { SIDE = 1024, SAMPLES = SIDE * SIDE, FEW = SAMPLES / 128 };
    struct fs_reference labels = {
        .width = SIDE, .height = SIDE, .values = fs_test_memory(SAMPLES + FS_REFERENCE_SLACK, sizeof(float))};
    for (size_t i = 0; i < SAMPLES; i++)
        labels.values[i] = (float)(i / SIDE % 2 && i % 64 == 63);
    fs_reference_summarize(&labels);
    struct fs_error error;
    struct fs_engine *engine = fs_cpu_engine_create(1, features, &error);
    assert_int_equal(engine->hold(engine, &labels, &error), FS_MEASURED);

    static struct fs_settings settings;
    fs_settings_init(&settings);
    settings.stats = 1U << FS_STAT_LABEL_SUMS;
    strcpy(settings.labels, "zones");
    struct fs_frame frame;
    fs_frame_init(&frame, "gray32", SIDE, SIDE);
    struct fs_plan *plan =
        fs_plan_create(&frame, &settings, &(struct fs_reference_finder){the_only_one, &labels}, &error);
    assert_non_null(plan);
    uint8_t *pixels = memset(fs_test_memory(plan->input_bytes, 1), UINT8_MAX, plan->input_bytes);
    const struct fs_work work = {
        .plan = plan, .pixels = pixels, .totals = fs_test_memory(plan->totals_bytes, 1)};
    assert_int_equal(engine->run(engine, 0, &work, 1, &error), FS_MEASURED);

    const uint32_t counts[] = {SAMPLES - FEW, FEW};
    const uint64_t sums[] = {(uint64_t)counts[0] * UINT32_MAX, (uint64_t)counts[1] * UINT32_MAX};
    const uint64_t *arrays = plan->channels[0].windows[0].arrays;
    assert_memory_equal(work.totals + arrays[FS_LABEL_COUNTS], counts, sizeof counts);
    assert_memory_equal(work.totals + arrays[FS_LABEL_SUMS], sums, sizeof sums);
    free(work.totals);
    free(pixels);
    free(plan);
    engine->release(engine, &labels);
    engine->destroy(engine);
    free(labels.values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(white_frames_keep_their_small_variance),
        cmocka_unit_test(formats_may_change_in_a_long_recording),
        cmocka_unit_test(lanes_lose_none_of_each_others_frames),
        cmocka_unit_test(a_label_takes_a_million_white_samples),
    };
    const unsigned sets[] = {0, FS_CPU_AVX2, FS_CPU_ANY};
    int failed = 0;
    for (size_t i = 0; i < FS_COUNT(sets); i++) {
        features = sets[i];
        if (!(features & ~fs_cpu_features()))
            failed |= cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed;
}
