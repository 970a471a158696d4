#include "daemon/reference/recording.h"
#include "tests/unit/daemon/rig.h"

static struct fs_store *const store = &rig.server.references.store;
static struct fs_active_recording *recording;
static struct fs_error error;

static void start(uint32_t frames)
{
    const struct fs_record_request request = {.name = "r", .frames = frames, .keep = FS_KEEP_MIN};
    recording = fs_recording_create(&request, &rig.stream.scope, rig.wakeups);
}

static enum fs_claim claim(uint32_t width)
{
    struct fs_header header = rig_header(width, 1);
    return fs_recording_claim(recording, &header.frame, &error);
}

static bool settle(bool added)
{
    assert_true(!added || fs_recording_start(recording, &error));
    bool last = fs_recording_settle(recording, added ? &(struct fs_report){0} : NULL);
    fs_recording_release(recording);
    return last;
}

static void a_frame_that_fails_gives_its_place_to_the_next(void **state)
{
    (void)state;
    start(3);
    assert_int_equal(claim(5), FS_CLAIM_DECISIVE);
    assert_int_equal(claim(5), FS_CLAIM_TAKEN);
    assert_int_equal(claim(5), FS_CLAIM_DECISIVE);
    assert_int_equal(claim(6), FS_CLAIM_NONE);
    assert_false(settle(true));
    assert_false(settle(false));
    assert_false(settle(true));
    assert_int_equal(claim(5), FS_CLAIM_DECISIVE);
    assert_null(fs_scope_find(&rig.stream.scope, "r"));
    assert_true(settle(true));
    fs_recording_abort(recording, &error);
    rig_await_post();
    assert_true(recording->made);
    assert_int_equal(store->bytes, 20);
    assert_int_equal(fs_reference_table_bytes_beside(&rig.stream.scope.own, "other"), 20);
    fs_recording_release(recording);
}

static void the_first_frame_that_is_added_fixes_the_size(void **state)
{
    (void)state;
    start(2);
    claim(5);
    settle(false);
    assert_int_equal(claim(7), FS_CLAIM_DECISIVE);
    assert_int_equal(store->bytes, 7 * 8);
    settle(true);
    assert_int_equal(claim(5), FS_CLAIM_REFUSED);
    assert_true(recording->done && !recording->made);
    fs_recording_release(recording);
    assert_int_equal(store->bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_frame_that_fails_gives_its_place_to_the_next),
        RIG_TEST(the_first_frame_that_is_added_fixes_the_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
