/* Threads that take batches of tasks from the connections' queues, by fair queueing: each gets an equal share
 * of the cost, so a light one goes first. A free thread takes what is ready at once, so the batch size grows
 * with the load and an idle daemon adds no latency. Any thread may push. */
#pragma once

#include "stats/engine.h"

#include <sys/queue.h>

struct fs_task {
    uint64_t work; /* see struct fs_plan */
    uint64_t cost; /* estimated nanoseconds */
    STAILQ_ENTRY(fs_task) link;
};

STAILQ_HEAD(fs_task_list, fs_task);

/* One connection's tasks in one pool, under that pool's lock. */
struct fs_task_queue {
    struct fs_task_list tasks;
    uint64_t due; /* the virtual time at which its first task, or else the last one taken, finishes */
    TAILQ_ENTRY(fs_task_queue) link;
};

typedef void fs_batch_processor(void *context, unsigned thread, struct fs_task **batch, size_t count);

struct fs_thread_pool_options {
    const char *name;
    unsigned threads;
    bool on_demand;                  /* all threads but the first start only when the others are busy */
    uint64_t batch_work, batch_cost; /* a batch stays within both, or holds one task */
    bool spread;                     /* a batch leaves the other threads their share of what is queued */
    uint64_t short_work;             /* see struct fs_engine */
    struct fs_engine *engine;        /* if the threads use one */
    void *context;
    fs_batch_processor *process;
    void (*rest)(void *context, unsigned thread); /* once a thread has been idle for a while; may be NULL */
};

struct fs_thread_pool;

static inline void fs_task_queue_init(struct fs_task_queue *queue)
{
    STAILQ_INIT(&queue->tasks);
    queue->due = 0;
}

/* NULL if memory or threads ran out. */
struct fs_thread_pool *fs_thread_pool_create(const struct fs_thread_pool_options *options);

/* Finishes what is queued first. Takes NULL too. */
void fs_thread_pool_destroy(struct fs_thread_pool *pool);

/* If nothing is queued and a thread is idle, the caller processes the task in that thread's place. */
bool fs_thread_pool_run_here(struct fs_thread_pool *pool, struct fs_task *task, fs_batch_processor *process);

/* Moves all of `tasks` into the queue. */
void fs_thread_pool_push(struct fs_thread_pool *pool, struct fs_task_queue *queue,
                         struct fs_task_list *tasks);
void fs_thread_pool_push_one(struct fs_thread_pool *pool, struct fs_task_queue *queue, struct fs_task *task);
