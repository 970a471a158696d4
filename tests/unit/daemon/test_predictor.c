#include "daemon/batch/predictor.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#define START 5000000

static void follows_a_steady_camera_through_jitter_and_a_lost_frame(void **state)
{
    (void)state;
    unsigned short seed[3] = {1};
    struct fs_predictor predictor = {0};
    for (uint64_t frame = 0; frame < 500; frame++) {
        if (frame == 300)
            continue;
        uint64_t next = fs_predictor_note(&predictor, START + frame * 33333 + nrand48(seed) % 60);
        if (frame >= 50)
            assert_in_range(next, START + (frame + 1) * 33333 - 50, START + (frame + 1) * 33333 + 110);
    }
}

static void learns_a_new_rate(void **state)
{
    (void)state;
    struct fs_predictor predictor = {0};
    uint64_t now = START, next = 0;
    for (int frame = 0; frame < 40; frame++)
        next = fs_predictor_note(&predictor, now += frame < 20 ? 1000 : 7300);
    assert_int_equal(next, now + 7300);
}

static void expects_nothing_of_an_irregular_sender(void **state)
{
    (void)state;
    unsigned short seed[3] = {2};
    struct fs_predictor predictor = {0};
    uint64_t now = START, predictions = 0;
    for (int frame = 0; frame < 1000; frame++)
        predictions += fs_predictor_note(&predictor, now += nrand48(seed) % 20000) != 0;
    assert_in_range(predictions, 0, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_steady_camera_through_jitter_and_a_lost_frame),
        cmocka_unit_test(learns_a_new_rate),
        cmocka_unit_test(expects_nothing_of_an_irregular_sender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
