/* What all connections share. */
#pragma once

#include "daemon/batch/pipeline.h"
#include "daemon/memory/budget.h"
#include "daemon/stream/watchers.h"

enum fs_phase {
    FS_SERVING,
    FS_STOPPING,   /* no more is read; the frames in flight are answered */
    FS_ABANDONING, /* those that aren't measured yet get `internal` */
};

struct fs_server {
    struct fs_engine *engine;
    struct fs_pool *pool;
    struct fs_pipeline *pipeline;
    struct fs_thread_pool *chores; /* for attached buffers, in the order asked */
    struct fs_task_queue chore_turn;
    struct fs_registry *streams;
    struct fs_budget budget;
    struct fs_watchers watchers;
    uint64_t started_at;

    uv_async_t alert; /* wakes the main thread, to look at the pipeline or at the counts below */
    _Atomic enum fs_phase phase;
    atomic_bool engine_failed;

    atomic_uint_fast64_t connections; /* those within the limit */
    atomic_uint_fast64_t sockets;     /* those being turned away too */
    atomic_uint_fast64_t senders;     /* connections from which watchers may still get lines */
    atomic_uint_fast64_t pending;
    atomic_uint_fast64_t abandoned; /* jobs that the pipeline may still touch, so nothing can be freed */
    atomic_uint_fast64_t attached_bytes, attached_limit;
};

/* Takes over the engine, also when it fails. */
bool fs_server_init(struct fs_server *server, struct fs_engine *engine, unsigned workers,
                    struct fs_error *error);

/* Applies the limits that hold for all connections together. */
void fs_server_configure(struct fs_server *server, const struct fs_limits *limits);

void fs_server_destroy(struct fs_server *server);

/* The `status` reply. */
void fs_server_print_status(struct fs_server *server, FILE *out);
