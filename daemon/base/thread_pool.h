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

/* One connection's tasks in one stage. Set it up with STAILQ_INIT(&turn->tasks). */
struct fs_turn {
    struct fs_task_list tasks;
    STAILQ_ENTRY(fs_turn) link;
};

struct fs_stage_options {
    const char *name;
    unsigned threads;
    uint64_t batch_work;      /* a batch holds this much at most, or one task */
    uint64_t short_work;      /* see struct fs_engine */
    struct fs_engine *engine; /* if the threads use one */
    void *context;
    void (*process)(void *context, unsigned thread, struct fs_task **batch, size_t count);
    void (*rest)(void *context, unsigned thread); /* once a thread has been idle for a while; may be NULL */
};

struct fs_stage;

/* NULL if memory or threads ran out. */
struct fs_stage *fs_stage_create(const struct fs_stage_options *options);

/* Finishes what is queued first. */
void fs_stage_destroy(struct fs_stage *stage);

/* Wakes an idle thread to spin until then, because a task is about to come. */
void fs_stage_expect(struct fs_stage *stage, uint64_t until);

/* Moves all of `tasks` into the queue. */
void fs_stage_push(struct fs_stage *stage, struct fs_turn *turn, struct fs_task_list *tasks);
void fs_stage_push_one(struct fs_stage *stage, struct fs_turn *turn, struct fs_task *task);
