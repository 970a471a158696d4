#include "daemon/batch/hang_detector.h"
#include "tests/unit/daemon/rig.h"

#include <semaphore.h>
#include <unistd.h>

#define TICKS 40

static struct fs_lane_clock lane;
static sem_t release;

static void *block_in_a_batch(void *cost)
{
    fs_lane_clock_start(&lane, *(uint64_t *)cost);
    sem_wait(&release);
    fs_lane_clock_stop(&lane);
    return NULL;
}

static void a_blocked_lane_is_overdue_by_ticks_less_what_its_cost_allows(void **state)
{
    (void)state;
    pthread_t thread;
    uint64_t cost = 5000000; /* allows 5 s */
    sem_init(&release, 0, 0);
    assert_int_equal(pthread_create(&thread, NULL, block_in_a_batch, &cost), 0);
    while (lane.spent < FS_HANG_TICK) {
        usleep(1000);
        assert_int_equal(fs_lane_clocks_tick(&lane, 1), 0);
    }
    uint64_t overdue = 0, expected = lane.spent + TICKS * FS_HANG_TICK - 5 * FS_SECOND;
    for (int i = 0; i < TICKS; i++)
        overdue = fs_lane_clocks_tick(&lane, 1);
    assert_int_equal(overdue, expected);
    sem_post(&release);
    pthread_join(thread, NULL);
    assert_int_equal(fs_lane_clocks_tick(&lane, 1), 0);
}

/* This thread is the lane, and is runnable whenever it is looked at, as one that waits for a processor is. */
static void a_runnable_lane_is_charged_only_its_cpu_time(void **state)
{
    (void)state;
    struct fs_lane_clock own = {0};
    uint64_t overdue = 0, start = fs_clock_us(CLOCK_THREAD_CPUTIME_ID);
    fs_lane_clock_start(&own, 0);
    for (int i = 0; i < TICKS; i++)
        overdue = fs_lane_clocks_tick(&own, 1);
    assert_in_range(overdue, 1, fs_clock_us(CLOCK_THREAD_CPUTIME_ID) - start);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blocked_lane_is_overdue_by_ticks_less_what_its_cost_allows),
        cmocka_unit_test(a_runnable_lane_is_charged_only_its_cpu_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
