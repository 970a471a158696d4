/* Threads that run slow calls off the loops, in the order asked. Any thread may push. */
#pragma once

#include "daemon/base/thread_pool.h"

/* It lies inside what it works on, which `run` may free. */
struct fs_call {
    struct fs_task task;
    void (*run)(struct fs_call *call);
};

struct fs_runner {
    struct fs_thread_pool *threads;
    struct fs_task_queue queue;
};

/* `engine` is NULL if the calls use none. False if memory or threads ran out. */
bool fs_runner_start(struct fs_runner *runner, const char *name, unsigned threads, struct fs_engine *engine);

/* Finishes what is queued first. It may never have started. */
void fs_runner_stop(struct fs_runner *runner);

void fs_runner_push(struct fs_runner *runner, struct fs_call *call, void (*run)(struct fs_call *call));
