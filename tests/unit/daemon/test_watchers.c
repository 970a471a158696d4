#include "protocol/replies/lines.h"
#include "tests/unit/daemon/rig.h"

#include <unistd.h>

#define LINE 10000
#define PIECE 4000

static struct fs_watchers *const watchers = &rig.server.streams.registry.services.watchers;
static char text[4 * LINE];

static void limit_all(uint64_t bytes)
{
    fs_watchers_configure(watchers, &(struct fs_limits){.watcher_total_bytes = bytes});
}

static struct fs_watcher *add(struct fs_wakeup *wakeup, const char *pattern, uint64_t limit)
{
    return fs_watcher_add(watchers, wakeup, pattern, &(struct fs_watch_filter){.types = FS_ALL_LINE_TYPES},
                          limit);
}

static void publish_to(struct fs_audience *audience, const char *stream)
{
    static char line[LINE];
    memset(line, 'x', LINE - 1);
    line[LINE - 1] = '\n';
    fs_watchers_publish(
        watchers, audience,
        &(struct fs_news){.stream = stream, .reply = &(struct fs_reply){.line = line, .bytes = LINE}}, NULL);
}

static void publish(const char *stream)
{
    struct fs_audience audience = {0};
    publish_to(&audience, stream);
    fs_audience_clear(watchers, &audience);
}

static size_t read_all(struct fs_watcher *watcher)
{
    size_t bytes = 0;
    for (size_t piece; (piece = fs_watcher_read(watcher, text + bytes, PIECE));)
        bytes += piece;
    text[bytes] = '\0';
    return bytes;
}

static void an_audience_follows_watchers_as_they_come_and_go(void **state)
{
    (void)state;
    struct fs_audience audience = {0};
    struct fs_watcher *other = add(&rig.wakeups[1], "door*", LINE);
    publish_to(&audience, "cam");
    assert_int_equal(audience.count, 0);
    struct fs_watcher *late = add(&rig.wakeups[2], "c?m", LINE);
    publish_to(&audience, "cam");
    assert_false(rig_was_posted(1));
    assert_true(rig_was_posted(2));
    assert_int_equal(read_all(late), LINE);
    fs_watcher_remove(late);
    publish_to(&audience, "cam");
    assert_int_equal(audience.count, 0);
    fs_audience_clear(watchers, &audience);
    fs_watcher_remove(other);
}

static void many_watchers_share_a_line_even_one_past_their_own_limit(void **state)
{
    (void)state;
    struct fs_watcher *all[50];
    limit_all(2 * LINE);
    for (size_t i = 0; i < FS_COUNT(all); i++)
        all[i] = add(&rig.wakeups[i], "*", LINE / 2);
    publish("cam");
    publish("cam");
    for (size_t i = 0; i < FS_COUNT(all); i++) {
        assert_true(read_all(all[i]) > LINE);
        assert_string_equal(text + LINE, "{\"type\":\"gap\",\"missed\":1}\n");
        fs_watcher_remove(all[i]);
    }
    assert_int_equal(watchers->bytes, 0);
}

static void those_who_stall_inside_a_line_pay_for_one_who_keeps_up(void **state)
{
    (void)state;
    const char *const names[] = {"a", "b", "c", "d", "e"};
    struct fs_watcher *stalled[FS_COUNT(names)], *quick = add(rig.wakeups, "*", FS_MIB);
    limit_all(3 * LINE + LINE / 2);
    for (size_t i = 0; i < FS_COUNT(names); i++) {
        stalled[i] = add(&rig.wakeups[1 + i], names[i], FS_MIB);
        publish(names[i]);
        assert_true(watchers->bytes <= watchers->limit);
        assert_int_equal(fs_watcher_read(stalled[i], text, PIECE), PIECE);
        assert_int_equal(read_all(quick), LINE);
    }
    size_t cut_off = 0;
    for (size_t i = 0; i < FS_COUNT(names); i++) {
        cut_off += fs_watcher_cut_off(stalled[i]);
        assert_int_equal(read_all(stalled[i]), fs_watcher_cut_off(stalled[i]) ? 0 : LINE - PIECE);
        fs_watcher_remove(stalled[i]);
    }
    assert_int_equal(cut_off, 2);
    fs_watcher_remove(quick);
}

static void one_who_is_reading_a_longer_line_does_not_pay_for_those_who_stalled(void **state)
{
    (void)state;
    struct fs_watcher *stalled = add(&rig.wakeups[1], "a", FS_MIB);
    struct fs_watcher *reading = add(&rig.wakeups[2], "b", FS_MIB);
    limit_all(3 * LINE + LINE / 2);
    publish("a");
    fs_watcher_read(stalled, text, PIECE);
    usleep(300000);
    publish("b");
    publish("b");
    publish("b");
    assert_true(fs_watcher_cut_off(stalled));
    assert_int_equal(read_all(reading), 3 * LINE);
    assert_true(fs_watcher_remove(stalled) && fs_watcher_remove(reading));
}

static void a_stopped_watcher_gets_the_rest_of_its_line_and_no_more(void **state)
{
    (void)state;
    struct fs_watcher *watcher = add(rig.wakeups, "*", FS_MIB);
    publish("cam");
    publish("cam");
    fs_watcher_read(watcher, text, PIECE);
    fs_watcher_stop(watcher);
    publish("cam");
    assert_int_equal(read_all(watcher), LINE - PIECE);
    fs_watcher_remove(watcher);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_audience_follows_watchers_as_they_come_and_go),
        RIG_TEST(many_watchers_share_a_line_even_one_past_their_own_limit),
        RIG_TEST(those_who_stall_inside_a_line_pay_for_one_who_keeps_up),
        RIG_TEST(one_who_is_reading_a_longer_line_does_not_pay_for_those_who_stalled),
        RIG_TEST(a_stopped_watcher_gets_the_rest_of_its_line_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
