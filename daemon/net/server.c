#include "daemon/net/server.h"

#include "daemon/memory/attachments.h"
#include "protocol/replies/text.h"
#include "stats/clock.h"

#include <inttypes.h>

#define PROTOCOL_VERSION 1
#define MAX_DEVICE_NAME 256
#define CHORE_THREADS 2

bool fs_server_init(struct fs_server *server, struct fs_engine *engine, unsigned workers,
                    struct fs_error *error)
{
    server->engine = engine;
    server->started_at = fs_now();
    fs_budget_init(&server->budget);
    fs_watchers_init(&server->watchers);
    server->pool = fs_pool_create(engine);
    server->streams = fs_registry_create();
    server->pipeline = fs_pipeline_create(engine, workers, &server->alert);
    STAILQ_INIT(&server->chore_turn.tasks);
    server->chores =
        fs_thread_pool_create(&(struct fs_thread_pool_options){.name = "fs-buffers",
                                                               .threads = CHORE_THREADS,
                                                               .engine = engine,
                                                               .context = server,
                                                               .process = fs_attachments_do_chores});
    if (server->pool && server->streams && server->pipeline && server->chores)
        return true;
    fs_server_destroy(server);
    return fs_fail(error, FS_INTERNAL, "out of memory or threads");
}

void fs_server_configure(struct fs_server *server, const struct fs_limits *limits)
{
    fs_budget_configure(&server->budget, limits);
    fs_watchers_configure(&server->watchers, limits);
    fs_pool_limit(server->pool, limits->memory_bytes);
    server->attached_limit = limits->attached_total_bytes;
}

void fs_server_destroy(struct fs_server *server)
{
    if (server->pipeline)
        fs_pipeline_destroy(server->pipeline);
    if (server->chores)
        fs_thread_pool_destroy(server->chores);
    if (server->streams)
        fs_registry_destroy(server->streams);
    if (server->pool)
        fs_pool_destroy(server->pool);
    server->engine->destroy(server->engine);
}

void fs_server_print_status(struct fs_server *server, FILE *out)
{
    char device[FS_ESCAPED_BYTES(MAX_DEVICE_NAME) + 3] = "null";
    if (server->engine->device)
        *fs_write_string(device, server->engine->device) = '\0';
    fprintf(out,
            "{\"type\":\"status\",\"version\":\"" FS_VERSION
            "\",\"protocol\":%d,\"backend\":\"%s\",\"device\":%s,"
            "\"uptime\":%.3f,\"connections\":%" PRIu64 ",\"pending\":%" PRIu64 ",\"memory_bytes\":%" PRIu64
            ",\"batches\":%" PRIu64 ",",
            PROTOCOL_VERSION, server->engine->backend, device,
            (double)(fs_now() - server->started_at) / FS_SECOND, (uint64_t)server->connections,
            (uint64_t)server->pending, fs_budget_used(&server->budget),
            fs_pipeline_batches(server->pipeline));
    fs_registry_print(server->streams, out);
    fputs("}\n", out);
}
