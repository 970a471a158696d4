#include "daemon/net/server.h"

#include "daemon/reference/files.h"
#include "daemon/registry/changes.h"
#include "daemon/registry/snapshot.h"
#include "stats/clock.h"

#include <stdio.h>
#include <stdlib.h>

static char *status_line(struct fs_server *server, const struct fs_status_request *request)
{
    struct fs_status status = {.backend = server->engine->backend,
                               .device = server->engine->device,
                               .uptime_us = fs_now() - server->started_at,
                               .connections = server->connections,
                               .pending = server->pending,
                               .memory_bytes = fs_budget_used(&server->budget),
                               .batches = fs_pipeline_batches(server->pipeline),
                               .decoded_on_gpu = server->decoders.by_engine,
                               .decoded_on_cpu = server->decoders.by_host};
    char *line =
        fs_snapshot_take(&server->streams.registry, request->pattern, request->with_settings, &status) &&
                fs_reference_table_list(&server->references.shared, &status)
            ? fs_status_line(&status)
            : NULL;
    free(status.references);
    fs_snapshot_free(&status);
    return line;
}

static void answer_status(void *server, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_status_request *request = FS_CONTAINER(batch[i], struct fs_status_request, task);
        request->line = status_line(server, request);
        fs_wakeup_queue_signal(fs_wakeup_post_flag(request->wakeup, &request->done));
    }
}

void fs_server_request_status(struct fs_server *server, struct fs_status_request *request,
                              const struct fs_operator_request *asked, struct fs_wakeup *wakeup)
{
    snprintf(request->pattern, sizeof request->pattern, "%s", asked->stream);
    request->with_settings = asked->with_settings;
    request->wakeup = wakeup;
    request->done = false;
    fs_task_queue_init(&request->queue);
    fs_thread_pool_push_one(server->status_thread, &request->queue, &request->task);
}

bool fs_server_init(struct fs_server *server, struct fs_engine *engine, unsigned workers,
                    struct fs_error *error)
{
    server->engine = server->decoders.engine = engine;
    server->started_at = fs_now();
    server->fault.alert = &server->alert;
    fs_reference_table_init(&server->references.shared, FS_MAX_SHARED_REFERENCES);
    fs_budget_init(&server->budget);
    server->pool = fs_pool_create(engine);
    server->pipeline = fs_pipeline_create(engine, server->pool, workers, &server->fault);
    fs_streams_init(&server->streams, &server->references, server->pool, &server->alert);
    server->status_thread = fs_thread_pool_create(&(struct fs_thread_pool_options){
        .name = "fs-status", .threads = 1, .context = server, .process = answer_status});
    if (server->pool && server->pipeline && server->status_thread &&
        fs_mapper_init(&server->mapper, engine) &&
        fs_store_init(&server->references.store, engine, &server->fault))
        return true;
    fs_server_destroy(server);
    return fs_fail(error, FS_INTERNAL, "out of memory or threads");
}

void fs_server_configure(struct fs_server *server, const struct fs_limits *limits)
{
    fs_budget_configure(&server->budget, limits);
    fs_streams_configure(&server->streams, limits);
    server->mapper.limit = limits->attached_total_bytes;
    server->references.store.limit = limits->reference_total_bytes;
}

bool fs_server_load_state(struct fs_server *server, const char *path, struct fs_error *error)
{
    struct fs_references *references = &server->references;
    references->folder = fs_folder_open(path, error);
    return references->folder &&
           fs_reference_files_load(references->folder, &references->store, &references->shared, error) &&
           fs_stream_changes_restore(&server->streams.registry, references->folder, error);
}

void fs_server_destroy(struct fs_server *server)
{
    fs_thread_pool_destroy(server->status_thread);
    if (server->pipeline)
        fs_pipeline_destroy(server->pipeline);
    fs_mapper_destroy(&server->mapper);
    fs_folder_close(server->references.folder);
    fs_reference_table_clear(&server->references.shared);
    fs_store_destroy(&server->references.store);
    fs_streams_destroy(&server->streams);
    if (server->pool)
        fs_pool_destroy(server->pool);
    server->engine->destroy(server->engine);
}
