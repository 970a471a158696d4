#include "daemon/net/timeouts.h"
#include "stats/clock.h"
#include "tests/unit/daemon/rig.h"

#define START (100 * FS_SECOND)

static const struct fs_pressure calm = {.fair_share = 1000, .least_wanted = UINT64_MAX};
static const struct fs_client_wait stalled = {
    .overdue_closes = true, .bytes = 2000, .since = START, .progress_at = START};

/* Checks as a connection does, and returns the whole seconds from START to the first stall, or 99. */
static uint64_t seconds_until(enum fs_stall expected, struct fs_waits waits, struct fs_pressure pressure)
{
    struct fs_timeouts timeouts = {.stall_seconds = 30};
    struct fs_error error;
    for (uint64_t now = START; now < START + 99 * FS_SECOND;) {
        now += 1000 * fs_timeouts_schedule(&timeouts, now);
        enum fs_stall stall = fs_timeouts_check(&timeouts, now, &waits, &pressure, &error);
        if (stall) {
            assert_int_equal(stall, expected);
            assert_int_equal(error.code, FS_TIMEOUT);
            return (now - START) / FS_SECOND;
        }
    }
    return 99;
}

static void no_progress_ends_a_connection_after_stall_seconds(void **state)
{
    (void)state;
    assert_int_equal(seconds_until(FS_NO_STALL, (struct fs_waits){0}, calm), 99);
    assert_int_equal(seconds_until(FS_STALLED_MESSAGE, (struct fs_waits){.message = stalled}, calm), 30);
    assert_int_equal(seconds_until(FS_STALLED_REPLIES, (struct fs_waits){.replies = stalled}, calm), 30);
}

static void a_slow_client_pays_only_if_it_holds_much_that_others_need(void **state)
{
    (void)state;
    struct fs_waits slow = {.replies = {.bytes = 2000, .since = START}};
    struct fs_pressure waiter = {
        .fair_share = 1000, .least_wanted = UINT64_MAX, .waiting_since = START + 5 * FS_SECOND};
    struct fs_pressure full = {.fair_share = 1000, .least_wanted = UINT64_MAX, .nearly_full = true};
    assert_int_equal(seconds_until(FS_NO_STALL, slow, calm), 99);
    assert_int_equal(seconds_until(FS_STALLED_REPLIES, slow, waiter), 35);
    assert_int_equal(seconds_until(FS_STALLED_REPLIES, slow, full), 1);
    slow.replies.bytes = 1000;
    assert_int_equal(seconds_until(FS_NO_STALL, slow, waiter), 99);
    assert_int_equal(seconds_until(FS_NO_STALL, slow, full), 99);
}

static void time_outs_do_not_add_up(void **state)
{
    (void)state;
    struct fs_pressure waiter = {
        .fair_share = 1000, .least_wanted = UINT64_MAX, .waiting_since = START - 30 * FS_SECOND};
    assert_int_equal(seconds_until(FS_STALLED_MESSAGE, (struct fs_waits){.message = stalled}, waiter), 1);
}

static void a_stopped_sender_gives_way_to_a_lighter_client_but_not_to_a_heavier(void **state)
{
    (void)state;
    struct fs_pressure waiter = {.fair_share = 1000, .waiting_since = START, .least_wanted = 2000};
    assert_int_equal(seconds_until(FS_STALLED_MESSAGE, (struct fs_waits){.message = stalled}, waiter), 1);
    waiter.least_wanted = 20000;
    assert_int_equal(seconds_until(FS_STALLED_MESSAGE, (struct fs_waits){.message = stalled}, waiter), 30);
}

static void a_pause_of_the_daemon_starts_the_clocks_again(void **state)
{
    (void)state;
    struct fs_timeouts timeouts = {.stall_seconds = 30};
    struct fs_error error;
    fs_timeouts_schedule(&timeouts, START);
    assert_int_equal(fs_timeouts_check(&timeouts, START + 600 * FS_SECOND,
                                       &(struct fs_waits){stalled, stalled}, &calm, &error),
                     FS_NO_STALL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_progress_ends_a_connection_after_stall_seconds),
        cmocka_unit_test(a_slow_client_pays_only_if_it_holds_much_that_others_need),
        cmocka_unit_test(time_outs_do_not_add_up),
        cmocka_unit_test(a_stopped_sender_gives_way_to_a_lighter_client_but_not_to_a_heavier),
        cmocka_unit_test(a_pause_of_the_daemon_starts_the_clocks_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
