/* What all connections share. The main thread sets it up and changes its phase; any thread may use its parts.
 */
#pragma once

#include "daemon/batch/pipeline.h"
#include "daemon/memory/attachments.h"
#include "daemon/stream/stream.h"

enum fs_phase {
    FS_SERVING,
    FS_STOPPING,   /* no more is read; the frames in flight are answered */
    FS_ABANDONING, /* those that aren't measured yet get `internal` */
};

struct fs_server {
    struct fs_engine *engine;
    struct fs_pool *pool;
    struct fs_budget budget;
    struct fs_decoders decoders;
    struct fs_mapper mapper;
    struct fs_references references;
    struct fs_streams streams;
    struct fs_pipeline *pipeline;
    struct fs_thread_pool *status_thread;
    uint64_t started_at;

    uv_async_t alert; /* wakes the main thread, to look at the fault, the pipeline or the counts below */
    struct fs_fault fault;
    _Atomic enum fs_phase phase;
    atomic_bool engine_failed;

    atomic_uint_fast64_t connections; /* those within the limit */
    atomic_uint_fast64_t sockets;     /* those being turned away too */
    atomic_uint_fast64_t senders;     /* connections from which watchers may still get lines */
    atomic_uint_fast64_t pending;
    atomic_uint_fast64_t abandoned; /* jobs that the pipeline may still touch, so nothing can be freed */
};

/* One connection's request for the `status` line, which is too long to write on a loop. */
struct fs_status_request {
    struct fs_task task;
    struct fs_task_queue queue;
    struct fs_wakeup *wakeup;
    char pattern[FS_MAX_NAME + 1];
    bool with_settings;
    atomic_bool done; /* set, with a post; until then the request must stay */
    char *line;       /* to release with free(); NULL if memory ran out */
};

/* Takes over the engine, also when it fails. */
bool fs_server_init(struct fs_server *server, struct fs_engine *engine, unsigned workers,
                    struct fs_error *error);

/* Applies the limits that hold for all connections together. */
void fs_server_configure(struct fs_server *server, const struct fs_limits *limits);

/* Opens the state folder and reads what it holds, within the limits. */
bool fs_server_load_state(struct fs_server *server, const char *path, struct fs_error *error);

void fs_server_destroy(struct fs_server *server);

void fs_server_request_status(struct fs_server *server, struct fs_status_request *request,
                              const struct fs_operator_request *asked, struct fs_wakeup *wakeup);
