#include "daemon/base/runner.h"

static void run_calls(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)context;
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_call *call = FS_CONTAINER(batch[i], struct fs_call, task);
        call->run(call);
    }
}

bool fs_runner_start(struct fs_runner *runner, const char *name, unsigned threads, struct fs_engine *engine)
{
    fs_task_queue_init(&runner->queue);
    runner->threads =
        fs_thread_pool_create(&(struct fs_thread_pool_options){.name = name,
                                                               .threads = threads,
                                                               .on_demand = !engine || !engine->enlist,
                                                               .engine = engine,
                                                               .process = run_calls});
    return runner->threads;
}

void fs_runner_stop(struct fs_runner *runner)
{
    fs_thread_pool_destroy(runner->threads);
}

void fs_runner_push(struct fs_runner *runner, struct fs_call *call, void (*run)(struct fs_call *call))
{
    *call = (struct fs_call){.run = run};
    fs_thread_pool_push_one(runner->threads, &runner->queue, &call->task);
}
