#include "tests/unit/daemon/rig.h"

#include "config/load.h"
#include "cpu/engine.h"
#include "protocol/requests/header.h"

#include <cJSON.h>
#include <stdlib.h>
#include <unistd.h>

struct rig rig;

static void ignore(uv_async_t *async)
{
    (void)async;
}

int rig_set_up(void **state)
{
    (void)state;
    struct fs_error error;
    int ends[2];
    memset(&rig, 0, sizeof rig);
    if (uv_loop_init(&rig.loop) || fs_wakeup_queue_init(&rig.queue, &rig.loop, ignore) ||
        uv_async_init(&rig.loop, &rig.server.alert, ignore) ||
        !fs_config_load(&rig.config, 1, (char *[]){"test", NULL}, &error) ||
        !fs_server_init(&rig.server, fs_cpu_engine_create(1, 0, &error), 1, &error) ||
        !fs_stream_init(&rig.stream, &rig.server.streams, rig.wakeups, &rig.config.settings, FS_MIB, 7) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
        return -1;
    fs_stream_follow_tuning(&rig.stream);
    fs_server_configure(&rig.server, &rig.config.limits);
    for (size_t i = 0; i < RIG_WAKEUPS; i++)
        rig.wakeups[i].queue = &rig.queue;
    rig.account = (struct fs_account){.budget = &rig.server.budget, .wakeup = rig.wakeups};
    fs_job_source_init(&rig.source, rig.server.pool, &rig.server.decoders, &rig.account);
    rig.attachments =
        (struct fs_attachments){.mapper = &rig.server.mapper, .wakeup = rig.wakeups, .limit = FS_MIB};
    rig.socket = ends[0];
    rig.client = ends[1];
    return 0;
}

int rig_tear_down(void **state)
{
    (void)state;
    close(rig.socket);
    close(rig.client);
    fs_attachments_detach_all(&rig.attachments);
    fs_stream_end(&rig.stream, "closed");
    fs_stream_destroy(&rig.stream);
    fs_server_destroy(&rig.server);
    fs_config_destroy(&rig.config);
    uv_close((uv_handle_t *)&rig.queue.async, NULL);
    uv_close((uv_handle_t *)&rig.server.alert, NULL);
    uv_run(&rig.loop, UV_RUN_DEFAULT);
    return uv_loop_close(&rig.loop) || rig.account.used || rig.source.pending ? -1 : 0;
}

void rig_set(const char *settings)
{
    struct fs_error error;
    cJSON *command = cJSON_Parse(settings);
    struct fs_applied_set applied;
    char *line = fs_stream_set(&rig.stream, command, &applied, &error);
    assert_non_null(line);
    fs_settings_release(applied.settings);
    fs_stream_follow_tuning(&rig.stream);
    free(line);
    cJSON_Delete(command);
}

bool rig_was_posted(size_t index)
{
    size_t before = fs_wakeup_queue_count(&rig.queue);
    fs_wakeup_cancel(&rig.wakeups[index]);
    return fs_wakeup_queue_count(&rig.queue) < before;
}

void rig_await_post(void)
{
    while (fs_wakeup_queue_take(&rig.queue) != rig.wakeups)
        usleep(100);
}

struct fs_admitter rig_admitter(void)
{
    return (struct fs_admitter){.source = &rig.source,
                                .stream = &rig.stream,
                                .attachments = &rig.attachments,
                                .limits = &rig.config.limits};
}

struct fs_header rig_header(uint32_t width, uint32_t height)
{
    struct fs_header header;
    fs_header_clear(&header);
    fs_frame_init(&header.frame, "gray8", width, height);
    header.size = (uint64_t)width * height;
    return header;
}
