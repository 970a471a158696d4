#include "daemon/net/commands.h"
#include "tests/unit/daemon/rig.h"

#include <cJSON.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fs_commands commands;
static struct fs_command_result result;

static void start(bool may_watch)
{
    commands = (struct fs_commands){.server = &rig.server,
                                    .stream = &rig.stream,
                                    .attachments = &rig.attachments,
                                    .wakeup = rig.wakeups,
                                    .may_watch = may_watch};
}

static enum fs_command_state run(enum fs_message_kind kind, int fd)
{
    enum fs_command_state state = fs_commands_run(
        &commands,
        &(struct fs_message){
            .kind = kind, .buffer = 5, .operation = &(struct fs_operator_request){.stream = "*"}},
        fd, &result);
    if (state != FS_COMMAND_RUNNING)
        return state;
    rig_await_post();
    return fs_commands_poll(&commands, &result);
}

static enum fs_command_state set(const char *json)
{
    cJSON *settings = cJSON_Parse(json);
    enum fs_command_state state = fs_commands_run(
        &commands, &(struct fs_message){.kind = FS_MESSAGE_SET, .settings = settings}, -1, &result);
    cJSON_Delete(settings);
    fs_settings_release(result.set.settings);
    free(result.allocated);
    return state;
}

static void set_says_whether_the_name_changed_and_is_all_or_nothing(void **state)
{
    (void)state;
    start(true);
    assert_int_equal(set("{\"stream\":\"7\"}"), FS_COMMAND_ANSWERED);
    assert_false(result.set.renamed);
    assert_int_equal(set("{\"stream\":\"a\"}"), FS_COMMAND_ANSWERED);
    assert_true(result.set.renamed);
    assert_int_equal(set("{\"stream\":\"b\",\"max_pending\":0}"), FS_COMMAND_FAILED);
    assert_string_equal(fs_stream_settings(&rig.stream)->stream, "a");
    assert_false(result.error.fatal);
    set("{\"replies\":false}");
    assert_int_equal(set("{\"block\":0}"), FS_COMMAND_FAILED);
    assert_true(result.error.fatal);
}

static void status_and_watch_need_the_listeners_leave(void **state)
{
    (void)state;
    start(false);
    assert_int_equal(run(FS_MESSAGE_STATUS, -1), FS_COMMAND_FAILED);
    assert_int_equal(run(FS_MESSAGE_WATCH, -1), FS_COMMAND_FAILED);
    start(true);
    assert_int_equal(run(FS_MESSAGE_STATUS, -1), FS_COMMAND_ANSWERED);
    assert_non_null(strstr(result.line, "\"backend\":\"cpu\",\"device\":null"));
    free(result.allocated);
    assert_int_equal(run(FS_MESSAGE_WATCH, -1), FS_COMMAND_ANSWERED);
    fs_watcher_remove(result.watcher);
}

static void attach_and_detach_are_answered_when_they_are_done(void **state)
{
    (void)state;
    start(true);
    int fd = memfd_create("test", MFD_ALLOW_SEALING);
    assert_return_code(ftruncate(fd, 4096), 0);
    assert_int_equal(run(FS_MESSAGE_ATTACH, -1), FS_COMMAND_FAILED);
    assert_int_equal(run(FS_MESSAGE_ATTACH, fd), FS_COMMAND_FAILED);
    assert_return_code(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
    assert_int_equal(run(FS_MESSAGE_ATTACH, fd), FS_COMMAND_ANSWERED);
    assert_string_equal(result.line, "{\"type\":\"ok\",\"buffer\":5,\"size\":4096,\"pinned\":false}\n");
    assert_int_equal(run(FS_MESSAGE_DETACH, -1), FS_COMMAND_ANSWERED);
    assert_string_equal(result.line, "{\"type\":\"ok\",\"buffer\":5}\n");
    assert_int_equal(rig.server.mapper.bytes, 0);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(set_says_whether_the_name_changed_and_is_all_or_nothing),
        RIG_TEST(status_and_watch_need_the_listeners_leave),
        RIG_TEST(attach_and_detach_are_answered_when_they_are_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
