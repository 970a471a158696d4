#include "daemon/memory/budget.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* Three connections with a share of 100 each, and 300 to borrow. */
static struct {
    uv_loop_t loop;
    struct fs_wakeup_queue queue;
    struct fs_wakeup wakeups[3];
    struct fs_account accounts[3];
    struct fs_budget budget;
} rig;

static int set_up(void **state)
{
    (void)state;
    fs_budget_init(&rig.budget);
    fs_budget_configure(&rig.budget, &(struct fs_limits){.memory_bytes = 600, .connections = 3});
    for (int i = 0; i < 3; i++) {
        rig.wakeups[i] = (struct fs_wakeup){.wakeups = &rig.queue};
        fs_budget_open(&rig.budget, &rig.accounts[i], &rig.wakeups[i]);
    }
    return uv_loop_init(&rig.loop) || fs_wakeup_queue_init(&rig.queue, &rig.loop, NULL);
}

static int tear_down(void **state)
{
    (void)state;
    uv_close((uv_handle_t *)&rig.queue.async, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    return uv_loop_close(&rig.loop);
}

static enum fs_grant take(int connection, uint64_t bytes, uint64_t partial)
{
    return fs_budget_take(&rig.budget, &rig.accounts[connection], bytes, partial, true);
}

static void a_share_is_always_there_and_loans_go_in_turn(void **state)
{
    (void)state;
    assert_int_equal(take(0, 401, 0), FS_NEVER);
    assert_int_equal(take(0, 350, 0), FS_GRANTED);
    assert_int_equal(take(1, 300, 0), FS_NOT_NOW);
    assert_int_equal(take(2, 100, 0), FS_GRANTED);
    assert_int_equal(take(2, 10, 0), FS_NOT_NOW);
    assert_int_not_equal(fs_budget_wanted_since(&rig.budget, &rig.accounts[0]), 0);

    fs_budget_give(&rig.budget, &rig.accounts[0], 350);
    assert_ptr_equal(fs_wakeup_queue_take(&rig.queue), &rig.wakeups[1]);
    assert_int_equal(take(1, 300, 0), FS_GRANTED);
    assert_ptr_equal(fs_wakeup_queue_take(&rig.queue), &rig.wakeups[2]);
    assert_int_equal(take(2, 10, 0), FS_GRANTED);
    assert_int_equal(fs_budget_used(&rig.budget), 410);
}

static void unfinished_frames_cannot_deadlock(void **state)
{
    (void)state;
    assert_int_equal(take(0, 250, 0), FS_GRANTED);
    assert_int_equal(take(1, 250, 0), FS_GRANTED);
    assert_int_equal(take(0, 100, 250), FS_NOT_NOW);
    assert_int_equal(take(1, 100, 250), FS_GRANTED);
    assert_int_equal(take(0, 100, 250), FS_NOT_NOW);
}

static void nobody_waits_for_memory_that_is_kept_for_good(void **state)
{
    (void)state;
    assert_int_equal(take(0, 350, 0), FS_GRANTED);
    assert_int_equal(take(1, 200, 0), FS_NOT_NOW);
    fs_budget_keep(&rig.budget, &rig.accounts[0], 350);
    assert_ptr_equal(fs_wakeup_queue_take(&rig.queue), &rig.wakeups[1]);
    assert_int_equal(take(1, 200, 0), FS_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_share_is_always_there_and_loans_go_in_turn, set_up, tear_down),
        cmocka_unit_test_setup_teardown(unfinished_frames_cannot_deadlock, set_up, tear_down),
        cmocka_unit_test_setup_teardown(nobody_waits_for_memory_that_is_kept_for_good, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
