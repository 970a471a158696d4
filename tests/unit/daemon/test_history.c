#include "tests/unit/daemon/rig.h"

static struct fs_histories *const histories = &rig.server.streams.histories;
static struct fs_history history[3];

static bool keep(size_t index, uint64_t bytes)
{
    struct fs_error error;
    struct fs_header header = rig_header(1, 1);
    struct fs_slot totals;
    assert_true(fs_pool_take(rig.server.pool, FS_PARTITION_PLAIN, bytes, &totals));
    history[index].histories = histories;
    history[index].wakeup = &rig.wakeups[index];
    struct fs_shared_plan *plan = fs_stream_plan(&rig.stream, &header.frame, &error);
    bool kept = fs_history_keep(&history[index], plan, &totals, bytes);
    fs_shared_plan_unbind(plan);
    assert_int_equal(totals.data == NULL, kept);
    fs_slot_free(&totals);
    return kept;
}

static void the_largest_pays_whether_it_came_first_or_last(void **state)
{
    (void)state;
    fs_histories_configure(histories, &(struct fs_limits){.history_bytes = 1000});
    assert_true(keep(0, 700));
    assert_true(keep(1, 200));
    assert_true(keep(0, 700));
    assert_false(keep(2, 700));
    assert_false(rig_was_posted(0));

    assert_true(keep(2, 300));
    assert_true(history[0].evicted && rig_was_posted(0));
    assert_false(history[1].evicted);
    assert_false(keep(0, 700));
    assert_int_equal(histories->bytes, 500);

    fs_histories_configure(histories, &(struct fs_limits){.memory_bytes = 800});
    assert_true(history[2].evicted);
    for (size_t i = 0; i < FS_COUNT(history); i++)
        fs_history_clear(&history[i]);
    assert_int_equal(histories->bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(the_largest_pays_whether_it_came_first_or_last)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
