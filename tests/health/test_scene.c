/* A scene's clock, its saved form, and odd frames. tests/e2e/test_health.py has the figures and the faults.
 */
#include "cpu/engine.h"
#include "health/health.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define SECOND INT64_C(1000000)
#define CHANGED (1U << FS_CONDITION_SCENE_CHANGE)
#define REPEATED (1U << FS_CONDITION_REPEATED)

static struct fs_engine *engine;
static struct fs_scene *scene;
static struct fs_health_view *street, *yard, *blank;
static struct fs_health_reading reading;

static struct fs_health_view *look(const struct fs_frame *frame, const uint8_t *pixels)
{
    static struct fs_settings settings;
    struct fs_error error;
    fs_health_settings(frame, "", &settings);
    struct fs_plan *plan = fs_plan_create(frame, &settings, NULL, &error);
    assert_non_null(plan);
    struct fs_work work = {.plan = plan, .pixels = pixels, .totals = malloc(plan->totals_bytes)};
    assert_int_equal(engine->run(engine, 0, &work, 1, &error), FS_MEASURED);
    struct fs_health_view *view = malloc(fs_health_view_bytes(plan));
    fs_health_look(plan, work.totals, view);
    free(work.totals);
    free(plan);
    return view;
}

static uint8_t scramble(uint32_t value)
{
    value *= 2654435761U;
    return (value ^ value >> 15) * 2246822519U >> 24;
}

/* Squares of random greys, or with seed 0 of one grey. */
static struct fs_health_view *look_at_squares(uint32_t seed)
{
    static uint8_t pixels[240][320];
    for (uint32_t y = 0; y < 240; y++)
        for (uint32_t x = 0; x < 320; x++)
            pixels[y][x] = 60 + scramble(seed * (y / 11 * 100 + x / 11)) / 2;
    struct fs_frame frame;
    fs_frame_init(&frame, "gray8", 320, 240);
    return look(&frame, pixels[0]);
}

static uint32_t judge(const struct fs_health_view *view, int64_t time)
{
    fs_scene_judge(scene, view, time, &reading);
    return reading.conditions & ~REPEATED;
}

/* Ten frames a second, at both ends too. */
static void show(const struct fs_health_view *view, int64_t from, int64_t to)
{
    for (int64_t time = from; time <= to; time += SECOND / 10)
        judge(view, time);
}

static bool has_learned(void)
{
    return !isnan(reading.figures[FS_HEALTH_MATCH]);
}

static int start_afresh(void **state)
{
    fs_scene_destroy(scene);
    scene = fs_scene_create();
    return 0;
}

static void learning_takes_two_seconds(void **state)
{
    show(street, 0, 2 * SECOND);
    assert_false(has_learned());
    assert_int_equal(judge(yard, 2 * SECOND + 1), CHANGED);
}

static void neither_a_gap_nor_a_step_back_is_time_to_learn(void **state)
{
    judge(street, INT64_MIN);
    judge(street, INT64_MAX); /* one second */
    show(street, -SECOND, -SECOND / 10);
    judge(street, 0);
    assert_false(has_learned());
    judge(street, 0);
    assert_true(has_learned());
}

static void a_blank_or_changing_picture_is_no_scene(void **state)
{
    show(blank, 0, 10 * SECOND);
    for (int64_t second = 11; second < 20; second++)
        assert_int_equal(judge(second % 2 ? street : yard, second * SECOND), 0);
    assert_false(has_learned());
    show(yard, 20 * SECOND, 23 * SECOND);
    assert_float_equal(reading.figures[FS_HEALTH_MATCH], 1, 0.01);
}

static void a_fault_is_never_learned(void **state)
{
    show(street, 0, 2 * SECOND);
    for (int64_t second = 3; second < 1000; second++)
        assert_int_equal(judge(yard, second * SECOND), CHANGED);
    assert_int_equal(judge(street, 0), 0);
    assert_float_equal(reading.figures[FS_HEALTH_MATCH], 1, 0.01);
}

static void saving_is_due_after_learning_forgetting_and_five_minutes(void **state)
{
    uint8_t bytes[FS_SCENE_SAVED_BYTES];
    show(street, 0, SECOND);
    assert_false(fs_scene_needs_saving(scene));
    show(street, SECOND, 2 * SECOND);
    assert_true(fs_scene_needs_saving(scene));
    fs_scene_save(scene, bytes);
    show(street, 2 * SECOND, 301 * SECOND);
    assert_false(fs_scene_needs_saving(scene));
    judge(street, 302 * SECOND);
    assert_true(fs_scene_needs_saving(scene));
    fs_scene_save(scene, bytes);
    fs_scene_reset(scene);
    assert_true(fs_scene_needs_saving(scene));

    size_t size = fs_scene_save(scene, bytes);
    show(street, 0, 3 * SECOND);
    assert_null(fs_scene_load(scene, bytes, size));
    assert_int_equal(judge(yard, 0), 0);
    assert_false(has_learned());
}

static void a_loaded_scene_judges_as_the_saved_one(void **state)
{
    uint8_t bytes[FS_SCENE_SAVED_BYTES];
    show(street, 0, 2 * SECOND);
    size_t size = fs_scene_save(scene, bytes);
    judge(yard, 3 * SECOND);
    struct fs_health_reading before = reading;

    start_afresh(state);
    assert_null(fs_scene_load(scene, bytes, size));
    assert_false(fs_scene_needs_saving(scene));
    assert_int_equal(judge(yard, 0), CHANGED);
    assert_memory_equal(reading.figures, before.figures, sizeof before.figures);
}

static void damaged_bytes_are_refused(void **state)
{
    uint8_t bytes[FS_SCENE_SAVED_BYTES] = {0};
    show(street, 0, 2 * SECOND);
    size_t size = fs_scene_save(scene, bytes);
    start_afresh(state);
    for (size_t i = 0; i < size; i++) {
        assert_non_null(fs_scene_load(scene, bytes, i));
        bytes[i] ^= 1 << i % 8;
        assert_non_null(fs_scene_load(scene, bytes, size));
        bytes[i] ^= 1 << i % 8;
    }
    assert_string_equal(fs_scene_load(scene, bytes, size + 1), "it is damaged");
    bytes[8]++;
    assert_string_equal(fs_scene_load(scene, bytes, size), "it is from another version of framestat");
    assert_int_equal(judge(yard, 0), 0);
}

/* Random bytes are also NaNs, huge floats, and integers far past a small full scale. */
static void judge_random_bytes(struct fs_frame *frame)
{
    size_t size = fs_frame_bytes(frame);
    uint8_t *pixels = malloc(size), bytes[FS_SCENE_SAVED_BYTES];
    for (size_t i = 0; i < size; i++)
        pixels[i] = scramble(i + 1);
    struct fs_health_view *view = look(frame, pixels);
    fs_scene_reset(scene);
    for (int64_t second = 0; second < 5; second++) {
        assert_int_equal(judge(view, second * SECOND) & (CHANGED | 1U << FS_CONDITION_BLURRED), 0);
        for (size_t i = 0; i < FS_HEALTH_FIGURES; i++)
            assert_false(fabs(reading.figures[i]) > 2);
    }
    assert_true(reading.conditions & REPEATED);
    assert_null(fs_scene_load(scene, bytes, fs_scene_save(scene, bytes)));
    free(view);
    free(pixels);
}

static void every_format_and_shape_has_figures_in_range(void **state)
{
    static const uint32_t sizes[][2] = {{1, 1}, {4, 4}, {3, 700}, {131, 97}, {2160, 16}, {16, 2160}};
    struct fs_frame frame;
    for (size_t i = 0; fs_format_name(i); i++) {
        for (size_t j = 0; j < FS_COUNT(sizes); j++) {
            fs_frame_init(&frame, fs_format_name(i), sizes[j][0], sizes[j][1]);
            judge_random_bytes(&frame);
        }
    }
    fs_frame_init(&frame, "BayerRG8", FS_MAX_SIDE, 5);
    judge_random_bytes(&frame);
    fs_frame_init(&frame, "gray32s", 5, FS_MAX_SIDE);
    frame.full_scale = 1;
    judge_random_bytes(&frame);
}

int main(void)
{
    struct fs_error error;
    engine = fs_cpu_engine_create(1, FS_CPU_ANY, &error);
    blank = look_at_squares(0);
    street = look_at_squares(1);
    yard = look_at_squares(7919);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(learning_takes_two_seconds, start_afresh),
        cmocka_unit_test_setup(neither_a_gap_nor_a_step_back_is_time_to_learn, start_afresh),
        cmocka_unit_test_setup(a_blank_or_changing_picture_is_no_scene, start_afresh),
        cmocka_unit_test_setup(a_fault_is_never_learned, start_afresh),
        cmocka_unit_test_setup(saving_is_due_after_learning_forgetting_and_five_minutes, start_afresh),
        cmocka_unit_test_setup(a_loaded_scene_judges_as_the_saved_one, start_afresh),
        cmocka_unit_test_setup(damaged_bytes_are_refused, start_afresh),
        cmocka_unit_test_setup(every_format_and_shape_has_figures_in_range, start_afresh),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fs_scene_destroy(scene);
    engine->destroy(engine);
    return failed;
}
