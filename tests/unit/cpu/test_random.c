/* Each instruction set on random cases. */
#include "cpu/engine.h"
#include "tests/unit/cpu/engine_check.h"
#include "tests/unit/cpu/random_case.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <cmocka.h>

#define BATCHES 400
#define RECORDINGS 80

static struct fs_engine *engine_with(unsigned features)
{
    struct fs_error error;
    struct fs_engine *engine = fs_cpu_engine_create(2, features, &error);
    assert_non_null(engine);
    return engine;
}

static void check_features(unsigned features)
{
    if (features & ~fs_cpu_features()) {
        print_message("this processor lacks the instruction set\n");
        skip();
    }
    struct fs_engine *engine = engine_with(features);
    bool agrees =
        fs_check_engine(engine, features, BATCHES) && fs_check_recordings(engine, features, RECORDINGS);
    engine->destroy(engine);
    assert_true(agrees);
}

static void scalar_matches_the_definitions(void **state)
{
    (void)state;
    check_features(0);
}

static void avx2_matches_the_definitions(void **state)
{
    (void)state;
    check_features(FS_CPU_AVX2);
}

static void avx512_matches_the_definitions(void **state)
{
    (void)state;
    check_features(FS_CPU_ANY);
}

static void measure(struct fs_engine *engine, unsigned lane, const struct fs_work *work)
{
    struct fs_error error;
    assert_int_equal(engine->run(engine, lane, work, 1, &error), FS_MEASURED);
}

/* Motion's `identical` compares float sums bit for bit. */
static void totals_depend_on_neither_address_nor_lane(void **state)
{
    (void)state;
    struct fs_engine *engine = engine_with(FS_CPU_ANY);
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct fs_case *made = fs_case_create(seed);
        fs_case_hold(made, engine);
        uint8_t *copy = fs_test_memory(made->plan->input_bytes + 64, 1);
        struct fs_work moved = made->work;
        moved.pixels = memcpy(copy + seed % 64, made->work.pixels, made->plan->input_bytes);
        moved.totals = fs_test_memory(made->plan->totals_bytes, 1);
        measure(engine, 0, &made->work);
        engine->rest(engine, 1);
        measure(engine, 1, &moved);
        assert_memory_equal(moved.totals, made->work.totals, made->plan->totals_bytes);
        free(moved.totals);
        free(copy);
        fs_case_destroy(made);
    }
    engine->destroy(engine);
}

struct scribbler {
    struct fs_case *made;
    atomic_bool started, stop;
};

/* The race is the point of the test. */
__attribute__((no_sanitize("thread"))) static void *scribble(void *argument)
{
    struct scribbler *scribbler = argument;
    volatile uint8_t *pages = scribbler->made->pages;
    for (uint64_t state = 1; !scribbler->stop; scribbler->started = true)
        for (size_t i = 0; i < scribbler->made->page_bytes; i++)
            pages[i] = fs_random(&state);
    return NULL;
}

static void changing_pixels_harm_no_other_frame(void **state)
{
    (void)state;
    struct fs_engine *engine = engine_with(FS_CPU_ANY);
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct scribbler scribbler = {.made = fs_case_create(seed)};
        fs_case_hold(scribbler.made, engine);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, scribble, &scribbler), 0);
        do
            measure(engine, 0, &scribbler.made->work);
        while (!scribbler.started);
        measure(engine, 0, &scribbler.made->work);
        scribbler.stop = true;
        pthread_join(thread, NULL);
        assert_true(fs_case_fences_hold(scribbler.made));
        fs_case_destroy(scribbler.made);
        assert_true(fs_check_engine(engine, seed, 1));
    }
    engine->destroy(engine);
}

/* An argument is a pattern for the names of the tests to run, such as 'avx2*'. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalar_matches_the_definitions),
        cmocka_unit_test(avx2_matches_the_definitions),
        cmocka_unit_test(avx512_matches_the_definitions),
        cmocka_unit_test(totals_depend_on_neither_address_nor_lane),
        cmocka_unit_test(changing_pixels_harm_no_other_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
