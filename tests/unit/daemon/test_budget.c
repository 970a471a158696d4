#include "tests/unit/daemon/rig.h"

#include <stdlib.h>

#define LIMIT (2 * FS_GIB)
#define CAMERA (2 * FS_MIB + 100 * FS_KIB)

static struct fs_budget *const budget = &rig.server.budget;
static struct fs_account accounts[RIG_WAKEUPS];

static int set_up(void **state)
{
    for (size_t i = 0; i < RIG_WAKEUPS; i++)
        accounts[i] = (struct fs_account){.budget = budget, .wakeup = &rig.wakeups[i]};
    return rig_set_up(state);
}

static enum fs_grant take(size_t account, uint64_t bytes, uint64_t partial)
{
    return fs_account_take(&accounts[account], bytes, partial, true);
}

static void one_connection_may_have_half_and_its_own_share(void **state)
{
    (void)state;
    assert_int_equal(take(0, FS_GIB + FS_MIB + 1, 0), FS_NEVER);
    assert_int_equal(take(0, FS_GIB + FS_MIB, 0), FS_GRANTED);
    assert_int_equal(take(0, 1, 0), FS_NOT_NOW);
    assert_false(accounts[0].waiting);
    assert_int_equal(take(1, 400 * FS_MIB, 0), FS_GRANTED);
}

static void greedy_clients_leave_room_for_a_lighter_one(void **state)
{
    (void)state;
    for (uint64_t size = 8 * FS_MIB; size <= FS_GIB; size *= 2) {
        for (size_t i = 1; i < RIG_WAKEUPS; i++)
            while (take(i, size, 0) == FS_GRANTED)
                continue;
        assert_int_equal(fs_account_take(accounts, CAMERA, 0, false), FS_GRANTED);
        assert_true(fs_budget_used(budget) <= LIMIT);
        for (size_t i = 0; i < RIG_WAKEUPS; i++) {
            fs_account_end_frame(&accounts[i]);
            fs_account_give(&accounts[i], accounts[i].used);
        }
    }
    assert_int_equal(budget->holders, 0);
}

static void large_requests_go_in_turn_but_a_lone_smaller_one_first(void **state)
{
    (void)state;
    assert_int_equal(take(2, 100 * FS_MIB, 0), FS_GRANTED);
    assert_int_equal(take(0, FS_GIB, 0), FS_GRANTED);
    assert_int_equal(take(1, 900 * FS_MIB, 0), FS_NOT_NOW);
    assert_int_equal(take(2, 100 * FS_MIB, 0), FS_NOT_NOW);
    assert_int_equal(take(3, 100 * FS_MIB, 0), FS_GRANTED);
    struct fs_pressure pressure = fs_account_pressure(accounts);
    assert_int_equal(pressure.waiting_since, accounts[1].waiting_since);
    assert_int_equal(pressure.least_wanted, 900 * FS_MIB);
    assert_int_equal(pressure.fair_share, LIMIT / 4 / 4);
    assert_false(rig_was_posted(1));

    fs_account_give(accounts, FS_GIB);
    assert_true(rig_was_posted(1));
    assert_int_equal(take(1, 900 * FS_MIB, 0), FS_GRANTED);
    assert_true(rig_was_posted(2));
    assert_int_equal(take(2, 100 * FS_MIB, 0), FS_GRANTED);
    assert_int_equal(fs_account_pressure(accounts).waiting_since, 0);
}

static void waiters_that_fit_together_are_woken_together(void **state)
{
    (void)state;
    fs_account_force(accounts, LIMIT);
    for (size_t i = 1; i <= 4; i++)
        assert_int_equal(take(i, CAMERA, 0), FS_NOT_NOW);
    fs_account_give(accounts, (3 + 8) * CAMERA);
    assert_true(rig_was_posted(1) && rig_was_posted(2) && rig_was_posted(3));
    assert_false(rig_was_posted(4));
    assert_int_equal(take(4, CAMERA, 0), FS_NOT_NOW);
    for (size_t i = 3; i >= 1; i--)
        assert_int_equal(take(i, CAMERA, 0), FS_GRANTED);
}

static void dropped_frames_are_pressure_too(void **state)
{
    (void)state;
    assert_int_equal(take(0, FS_GIB, 0), FS_GRANTED);
    assert_int_equal(fs_account_take(&accounts[1], FS_GIB, 0, false), FS_NOT_NOW);
    uint64_t first = accounts[1].refused_since;
    assert_int_not_equal(first, 0);
    assert_int_equal(fs_account_take(&accounts[1], FS_GIB, 0, false), FS_NOT_NOW);
    assert_int_equal(fs_account_pressure(accounts).waiting_since, first);
    assert_false(accounts[1].waiting);
}

static void unfinished_frames_cannot_deadlock(void **state)
{
    (void)state;
    const uint64_t held = 500 * FS_MIB;
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(take(i, held, 0), FS_GRANTED);
    assert_int_equal(take(0, held, held), FS_NOT_NOW);
    assert_int_equal(take(1, held, held), FS_NOT_NOW);
    assert_int_equal(take(2, held, held), FS_GRANTED);
    assert_int_equal(take(1, held, held), FS_NOT_NOW);
    fs_account_end_frame(&accounts[2]);
    fs_account_give(&accounts[2], 2 * held);
    assert_true(rig_was_posted(1));
    assert_int_equal(take(1, held, held), FS_GRANTED);
}

static void a_lower_limit_holds_for_old_accounts_and_waiters(void **state)
{
    (void)state;
    assert_int_equal(take(0, FS_GIB, 0), FS_GRANTED);
    assert_int_equal(take(1, FS_GIB, 0), FS_NOT_NOW);
    rig.config.limits.memory_bytes = FS_GIB / 2;
    fs_budget_configure(budget, &rig.config.limits);
    assert_true(rig_was_posted(1));
    assert_int_equal(take(1, FS_GIB, 0), FS_NEVER);
    assert_true(fs_account_in_debt(accounts));
    assert_true(fs_account_pressure(accounts).nearly_full);
}

/* Each client asks until it gets its bytes, but only when it is posted, and gives them back at some later
 * time. */
static void every_waiter_is_woken_in_the_end(void **state)
{
    (void)state;
    unsigned short seed[3] = {3};
    enum { CLIENTS = 40, ROUNDS = 40000 };
    for (int round = 0; round < 2 * ROUNDS; round++) {
        size_t i = nrand48(seed) % CLIENTS;
        if (accounts[i].waiting && rig_was_posted(i))
            take(i, accounts[i].wanted, 0);
        else if (!accounts[i].waiting && round < ROUNDS && nrand48(seed) % 3)
            take(i, 1 + nrand48(seed) % (FS_KIB << nrand48(seed) % 21), 0);
        else
            fs_account_give(&accounts[i], accounts[i].used);
        assert_true(fs_budget_used(budget) <= LIMIT);
    }
    assert_int_equal(budget->holders, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(one_connection_may_have_half_and_its_own_share, set_up,
                                        rig_tear_down),
        cmocka_unit_test_setup_teardown(greedy_clients_leave_room_for_a_lighter_one, set_up, rig_tear_down),
        cmocka_unit_test_setup_teardown(large_requests_go_in_turn_but_a_lone_smaller_one_first, set_up,
                                        rig_tear_down),
        cmocka_unit_test_setup_teardown(waiters_that_fit_together_are_woken_together, set_up, rig_tear_down),
        cmocka_unit_test_setup_teardown(dropped_frames_are_pressure_too, set_up, rig_tear_down),
        cmocka_unit_test_setup_teardown(unfinished_frames_cannot_deadlock, set_up, rig_tear_down),
        cmocka_unit_test_setup_teardown(a_lower_limit_holds_for_old_accounts_and_waiters, set_up,
                                        rig_tear_down),
        cmocka_unit_test_setup_teardown(every_waiter_is_woken_in_the_end, set_up, rig_tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
