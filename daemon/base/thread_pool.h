/* Threads that take batches from a queue which serves the connections in turn. A free thread takes what is
 * ready at once, so batches grow under load by themselves and an idle daemon adds no wait. */
#pragma once

#include "stats/engine.h"

#include <sys/queue.h>

struct fs_task {
    uint64_t work;
    STAILQ_ENTRY(fs_task) link;
};

STAILQ_HEAD(fs_task_list, fs_task);

/* One connection's tasks in one pool. Set it up with STAILQ_INIT(&turn->tasks). */
struct fs_task_queue {
    struct fs_task_list tasks;
    STAILQ_ENTRY(fs_task_queue) link;
};

struct fs_thread_pool_options {
    const char *name;
    unsigned threads;
    uint64_t batch_work;      /* a batch holds this much at most, or one task */
    uint64_t short_work;      /* see struct fs_engine */
    struct fs_engine *engine; /* if the threads use one */
    void *context;
    void (*process)(void *context, unsigned thread, struct fs_task **batch, size_t count);
    void (*rest)(void *context, unsigned thread); /* once a thread has been idle for a while; may be NULL */
};

struct fs_thread_pool;

/* NULL if memory or threads ran out. */
struct fs_thread_pool *fs_thread_pool_create(const struct fs_thread_pool_options *options);

/* Finishes what is queued first. */
void fs_thread_pool_destroy(struct fs_thread_pool *pool);

/* Wakes an idle thread to spin until then, because a task is about to come. */
void fs_thread_pool_expect(struct fs_thread_pool *pool, uint64_t until);

/* Moves all of `tasks` into the queue. */
void fs_thread_pool_push(struct fs_thread_pool *pool, struct fs_task_queue *turn, struct fs_task_list *tasks);
void fs_thread_pool_push_one(struct fs_thread_pool *pool, struct fs_task_queue *turn, struct fs_task *task);
