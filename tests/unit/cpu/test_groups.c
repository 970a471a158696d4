/* Frames that go down their rows together get the totals of lone ones, which test_random.c checks. */
#include "cpu/engine.h"
#include "cpu/measure.h"
#include "tests/unit/cpu/random_case.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define CASES 600
#define MOST_FRAMES (2 * FS_GROUP_FRAMES + 1)

/* The case's settings, with `correct` as the last filter, and mostly as the only one. */
static struct fs_plan *corrected_plan(struct fs_case *made)
{
    struct fs_settings *settings = &made->settings;
    settings->region_count = 0;
    settings->filter_count = made->seed % 8 ? 0 : FS_MIN(settings->filter_count, 1);
    struct fs_filter *filter = &settings->filters[settings->filter_count++];
    *filter = (struct fs_filter){.kind = FS_CORRECT};
    if (made->seed % 3 != 0)
        stpcpy(filter->dark, fs_role_names[FS_ROLE_DARK]);
    if (made->seed % 3 != 1)
        stpcpy(filter->flat, fs_role_names[FS_ROLE_FLAT]);
    struct fs_error error;
    struct fs_plan *plan = fs_plan_create(&made->scene.frame, settings, &made->finder, &error);
    assert_non_null(plan);
    return plan;
}

/* Each frame has the same bytes, rotated by its own amount. They share their scratch, as in the daemon. */
static void compare(struct fs_engine *engine, const struct fs_plan *plan, const uint8_t *pixels, size_t count)
{
    uint8_t *twice = fs_test_memory(plan->input_bytes, 2);
    memcpy(mempcpy(twice, pixels, plan->input_bytes), pixels, plan->input_bytes);
    uint8_t *scratch = fs_test_memory(plan->scratch_bytes + FS_SCRATCH_SLACK + FS_CACHE_LINE, 1);
    uint8_t *image = fs_test_memory(plan->image_bytes, 1), *alone = fs_test_memory(plan->totals_bytes, 1);
    struct fs_work batch[MOST_FRAMES];
    for (size_t i = 0; i < count; i++)
        batch[i] = (struct fs_work){.plan = plan,
                                    .pixels = twice + 12 * i % plan->input_bytes,
                                    .totals = fs_test_memory(plan->totals_bytes, 1),
                                    .image = image,
                                    .scratch = scratch + -(uintptr_t)scratch % FS_CACHE_LINE};
    struct fs_error error;
    assert_int_equal(engine->run(engine, 0, batch, count, &error), FS_MEASURED);
    for (size_t i = 0; i < count; i++) {
        struct fs_work work = batch[i];
        work.totals = alone;
        assert_int_equal(engine->run(engine, 1, &work, 1, &error), FS_MEASURED);
        assert_memory_equal(batch[i].totals, alone, plan->totals_bytes);
        free(batch[i].totals);
    }
    free(alone);
    free(image);
    free(scratch);
    free(twice);
}

static void a_batch_gives_the_totals_of_lone_frames(void **state)
{
    (void)state;
    struct fs_error error;
    struct fs_engine *engine = fs_cpu_engine_create(2, FS_CPU_ANY, &error);
    assert_non_null(engine);
    unsigned grouped = 0;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        struct fs_case *made = fs_case_create(seed);
        struct fs_plan *plan = corrected_plan(made);
        fs_case_hold(made, engine);
        compare(engine, plan, made->work.pixels, 2 + seed / 3 % (MOST_FRAMES - 1));
        grouped += fs_cpu_groups(plan);
        free(plan);
        fs_case_destroy(made);
    }
    assert_in_range(grouped, CASES / 20, CASES / 2);
    engine->destroy(engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_batch_gives_the_totals_of_lone_frames)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
