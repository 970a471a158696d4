/* An event loop on its own thread, with the connections that it was dealt. */
#pragma once

#include "daemon/batch/busy_poll.h"
#include "daemon/net/server.h"

struct fs_loop {
    uv_loop_t uv;
    pthread_t thread;
    struct fs_wakeup_queue wakeups;
    struct fs_busy_poll busy_poll;
    enum fs_partition partition;
    LIST_HEAD(, fs_connection) connections;
    atomic_size_t load; /* connections, those still in the wakeups too */
    atomic_bool wake_all, answered, quitting;
};

/* `spare_cores` says whether it may spin for a quicker answer. */
bool fs_loop_start(struct fs_loop *loop, struct fs_pipeline *pipeline, bool spare_cores,
                   struct fs_error *error);

/* Has the loop look at every connection, after the server's phase has changed. */
void fs_loop_wake_all(struct fs_loop *loop);

/* Whether the loop has run since the last ping. */
bool fs_loop_ping(struct fs_loop *loop);

/* Once its connections have closed. Others may ring its wakeups until fs_loop_destroy(). */
void fs_loop_stop(struct fs_loop *loop);
void fs_loop_destroy(struct fs_loop *loop);
