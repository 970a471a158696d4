#include "gpu/engine.h"
#include "gpu/uploads.h"
#include "stats/statistics.h"
#include "tests/unit/cpu/engine_check.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

static unsigned batches = 500;

static struct fs_engine *create_or_skip(void)
{
    struct fs_error error;
    struct fs_engine *engine = fs_gpu_engine_create(0, 3, &error);
    if (!engine) {
        print_message("no GPU to test: %s\n", error.message);
        skip();
    }
    return engine;
}

static void matches_the_definitions(void **state)
{
    (void)state;
    struct fs_engine *engine = create_or_skip();
    bool agrees = fs_check_engine(engine, 1, batches);
    engine->destroy(engine);
    assert_true(agrees);
}

static void records_as_defined(void **state)
{
    (void)state;
    struct fs_engine *engine = create_or_skip();
    bool agrees = fs_check_recordings(engine, 1, batches / 4);
    engine->destroy(engine);
    assert_true(agrees);
}

static void takes_more_tasks_than_its_pinned_memory_holds(void **state)
{
    (void)state;
    static const uint8_t pixels[] = {1, 2, 3, 4};
    static struct fs_settings settings;
    static struct fs_work batch[FS_MAX_BATCH];
    struct fs_engine *engine = create_or_skip();
    fs_settings_init(&settings);
    settings.stats = 1U << FS_STAT_SUM | 1U << FS_STAT_PERCENTILES;
    while (settings.region_count < FS_MAX_REGIONS)
        settings.regions[settings.region_count++].outline.bounds = (struct fs_rectangle){1, 0, 1, 2};
    struct fs_frame frame;
    struct fs_error error;
    fs_frame_init(&frame, "gray8", 2, 2);
    struct fs_plan *plan = fs_plan_create(&frame, &settings, NULL, &error);
    uint8_t *totals = malloc(FS_MAX_BATCH * plan->totals_bytes);
    for (size_t i = 0; i < FS_MAX_BATCH; i++)
        batch[i] =
            (struct fs_work){.plan = plan, .pixels = pixels, .totals = totals + i * plan->totals_bytes};
    assert_int_equal(engine->run(engine, 0, batch, FS_MAX_BATCH, &error), FS_MEASURED);
    for (size_t i = 0; i < FS_MAX_BATCH; i++)
        assert_int_equal(
            fs_measured_totals(&(struct fs_measured){plan, batch[i].totals, 0, i % plan->window_count})
                ->sum.whole,
            i % plan->window_count ? 2 + 4 : 1 + 2 + 3 + 4);
    free(totals);
    free(plan);
    engine->destroy(engine);
}

static void one_frame_goes_up_once_for_two_plans(void **state)
{
    (void)state;
    static const uint8_t pixels[2][64 * 48];
    static struct fs_settings settings;
    static struct fs_gpu_uploads uploads;
    struct fs_frame frame;
    struct fs_error error;
    fs_settings_init(&settings);
    fs_frame_init(&frame, "gray8", 64, 48);
    struct fs_plan *own = fs_plan_create(&frame, &settings, NULL, &error);
    struct fs_plan *health = fs_plan_create(&frame, &settings, NULL, &error);
    const struct fs_work batch[] = {{.plan = own, .pixels = pixels[0]},
                                    {.plan = health, .pixels = pixels[0]},
                                    {.plan = own, .pixels = pixels[1]},
                                    {.plan = health, .pixels = pixels[1]}};
    fs_gpu_uploads_plan(&uploads, batch, FS_COUNT(batch));
    assert_int_equal(uploads.bytes, sizeof pixels);
    for (size_t i = 0; i < FS_COUNT(batch); i++)
        assert_int_equal(uploads.offsets[i], batch[i].pixels - pixels[0]);
    free(own);
    free(health);
}

/* An argument sets the number of batches, for a run under compute-sanitizer or on the simulated GPU. A second
 * is a pattern for the names of the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        batches = strtoul(argv[1], NULL, 10);
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_definitions),
                                       cmocka_unit_test(records_as_defined),
                                       cmocka_unit_test(one_frame_goes_up_once_for_two_plans),
                                       cmocka_unit_test(takes_more_tasks_than_its_pinned_memory_holds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
