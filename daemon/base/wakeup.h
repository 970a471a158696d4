/* How any thread asks a connection's loop to look at it. */
#pragma once

#include "stats/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <uv.h>

/* A connection's place in its loop's wakeups. Many posts before the loop looks count as one. */
struct fs_wakeup {
    struct fs_wakeup_queue *wakeups;
    bool posted;
    TAILQ_ENTRY(fs_wakeup) link;
};

struct fs_wakeup_queue {
    uv_async_t async;
    pthread_mutex_t lock;
    TAILQ_HEAD(, fs_wakeup) posted;
    size_t count;
};

/* Returns a libuv error code. */
int fs_wakeup_queue_init(struct fs_wakeup_queue *wakeups, uv_loop_t *loop, uv_async_cb on_wakeup);

void fs_wakeup_post(struct fs_wakeup *wakeup);

/* Sets `flag` and posts, as one step: the loop may free the wakeup as soon as it sees the flag. Call
 * fs_wakeup_queue_signal() on the result, at once or after more posts. */
struct fs_wakeup_queue *fs_wakeup_post_flag(struct fs_wakeup *wakeup, atomic_bool *flag);
void fs_wakeup_queue_signal(struct fs_wakeup_queue *wakeups);

/* For the loop: how many wakeups wait, and the first of them or NULL. */
size_t fs_wakeup_queue_count(struct fs_wakeup_queue *wakeups);
struct fs_wakeup *fs_wakeup_queue_take(struct fs_wakeup_queue *wakeups);

/* Before an wakeup is freed. */
void fs_wakeup_cancel(struct fs_wakeup *wakeup);
