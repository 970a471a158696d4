/* How any thread asks an event loop to run one of its connections. A connection's wakeup belongs to its loop;
 * any thread may post it. */
#pragma once

#include "stats/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <uv.h>

/* Many posts before the loop takes it count as one. */
struct fs_wakeup {
    struct fs_wakeup_queue *queue;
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
int fs_wakeup_queue_init(struct fs_wakeup_queue *queue, uv_loop_t *loop, uv_async_cb on_wakeup);

void fs_wakeup_post(struct fs_wakeup *wakeup);

/* Sets `flag` and posts in one step, because the loop may free the wakeup as soon as it sees the flag. Call
 * fs_wakeup_queue_signal() on the result, at once or after more posts. */
struct fs_wakeup_queue *fs_wakeup_post_flag(struct fs_wakeup *wakeup, atomic_bool *flag);
void fs_wakeup_queue_signal(struct fs_wakeup_queue *queue);

/* For the loop: how many wakeups are posted, and the first of them or NULL. */
size_t fs_wakeup_queue_count(struct fs_wakeup_queue *queue);
struct fs_wakeup *fs_wakeup_queue_take(struct fs_wakeup_queue *queue);

/* For the loop, before it frees a wakeup. */
void fs_wakeup_cancel(struct fs_wakeup *wakeup);
