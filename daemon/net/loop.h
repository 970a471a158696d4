/* An event loop on its own thread. A connection stays on one loop for life. */
#pragma once

#include "daemon/batch/busy_poll.h"

/* A connection as its loop sees it. */
struct fs_loop_member {
    struct fs_wakeup wakeup;
    void (*run)(struct fs_loop_member *member); /* on the loop, after each post of the wakeup */
    LIST_ENTRY(fs_loop_member) link;
};

struct fs_loop {
    uv_loop_t uv;
    pthread_t thread;
    struct fs_wakeup_queue wakeups;
    struct fs_busy_poll busy_poll;
    enum fs_partition partition;
    LIST_HEAD(, fs_loop_member) members; /* the loop's own */
    atomic_size_t load;                  /* connections, those that have not run yet too */
    atomic_bool wake_all, answered, quitting;
};

/* These are for the main thread. `spare_cores` says whether the loop may busy-poll. */
bool fs_loop_start(struct fs_loop *loop, struct fs_pipeline *pipeline, bool spare_cores,
                   struct fs_error *error);

/* Runs every connection, after the server's phase has changed. */
void fs_loop_wake_all(struct fs_loop *loop);

/* Whether the loop has run since the last ping. */
bool fs_loop_ping(struct fs_loop *loop);

/* Once its connections have closed. Others may signal its wakeup queue until fs_loop_destroy(). */
void fs_loop_stop(struct fs_loop *loop);
void fs_loop_destroy(struct fs_loop *loop);
