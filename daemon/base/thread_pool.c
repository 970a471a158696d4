#include "daemon/base/thread_pool.h"

#include "stats/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#define REST_AFTER (5 * FS_SECOND)
#define LEAST_SHARE 16 /* tiny tasks are not worth another thread's waking */

struct worker {
    struct fs_stage *stage;
    pthread_t thread;
    sem_t wake;
    bool has_short_batch;
    uint64_t spin_until; /* set by whoever takes it off the idle stack */
    SLIST_ENTRY(worker) link;
};

struct fs_stage {
    struct fs_stage_options options;
    pthread_mutex_t lock;
    STAILQ_HEAD(, fs_turn) turns; /* those with tasks */
    SLIST_HEAD(, worker) idle;    /* a stack, so that under a light load one warm thread does all the work */
    uint64_t queued_work;
    unsigned back_soon; /* threads with a short batch */
    bool stopping;
    unsigned started;
    sem_t running;
    struct worker workers[];
};

static size_t take_batch(struct worker *worker, struct fs_task **batch)
{
    struct fs_stage *stage = worker->stage;
    size_t count = 0;
    /* Where threads are what does the work, each leaves the others their share. */
    uint64_t work = 0, limit = stage->options.batch_work;
    if (!stage->options.short_work)
        limit = FS_MIN(limit, FS_MAX(stage->queued_work / stage->options.threads, limit / LEAST_SHARE));
    while (count < FS_MAX_BATCH && !STAILQ_EMPTY(&stage->turns)) {
        struct fs_turn *turn = STAILQ_FIRST(&stage->turns);
        struct fs_task *task = STAILQ_FIRST(&turn->tasks);
        if (count && work + task->work > limit)
            break;
        work += task->work;
        batch[count++] = task;
        STAILQ_REMOVE_HEAD(&turn->tasks, link);
        STAILQ_REMOVE_HEAD(&stage->turns, link);
        if (!STAILQ_EMPTY(&turn->tasks))
            STAILQ_INSERT_TAIL(&stage->turns, turn, link);
    }
    stage->queued_work -= work;
    stage->back_soon -= worker->has_short_batch;
    worker->has_short_batch = count && work < stage->options.short_work;
    stage->back_soon += worker->has_short_batch;
    return count;
}

/* Lets go of the lock, and wakes one thread if there is something for it. That one wakes the next. */
static void unlock_and_wake(struct fs_stage *stage)
{
    bool can_wait =
        STAILQ_EMPTY(&stage->turns) || (stage->back_soon && stage->queued_work < stage->options.short_work);
    struct worker *worker = !can_wait || stage->stopping ? SLIST_FIRST(&stage->idle) : NULL;
    if (worker)
        SLIST_REMOVE_HEAD(&stage->idle, link);
    pthread_mutex_unlock(&stage->lock);
    if (worker)
        sem_post(&worker->wake);
}

static void await_post(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void sleep_until_woken(struct worker *worker, uint64_t spin_until)
{
    const struct fs_stage_options *options = &worker->stage->options;
    while (fs_now() < spin_until)
        if (sem_trywait(&worker->wake) == 0)
            return;
    if (options->rest) {
        struct timespec due = fs_timespec(fs_now() + REST_AFTER);
        if (sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &due) == 0)
            return;
        options->rest(options->context, worker - worker->stage->workers);
    }
    await_post(&worker->wake);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct fs_stage *stage = worker->stage;
    pthread_setname_np(pthread_self(), stage->options.name);
    if (stage->options.engine)
        fs_engine_enlist(stage->options.engine);
    sem_post(&stage->running);

    for (;;) {
        struct fs_task *batch[FS_MAX_BATCH];
        pthread_mutex_lock(&stage->lock);
        size_t count = take_batch(worker, batch);
        if (!count && !stage->stopping) {
            uint64_t spin_until = worker->spin_until;
            SLIST_INSERT_HEAD(&stage->idle, worker, link);
            pthread_mutex_unlock(&stage->lock);
            sleep_until_woken(worker, spin_until);
            continue;
        }
        worker->spin_until = 0;
        unlock_and_wake(stage);
        if (!count)
            return NULL;
        stage->options.process(stage->options.context, worker - stage->workers, batch, count);
    }
}

struct fs_stage *fs_stage_create(const struct fs_stage_options *options)
{
    struct fs_stage *stage = calloc(1, sizeof *stage + options->threads * sizeof(struct worker));
    if (!stage)
        return NULL;
    stage->options = *options;
    pthread_mutex_init(&stage->lock, NULL);
    STAILQ_INIT(&stage->turns);
    sem_init(&stage->running, 0, 0);
    for (; stage->started < options->threads; stage->started++) {
        struct worker *worker = &stage->workers[stage->started];
        worker->stage = stage;
        sem_init(&worker->wake, 0, 0);
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0) {
            fs_stage_destroy(stage);
            return NULL;
        }
        await_post(&stage->running);
    }
    return stage;
}

void fs_stage_destroy(struct fs_stage *stage)
{
    pthread_mutex_lock(&stage->lock);
    stage->stopping = true;
    unlock_and_wake(stage);
    for (unsigned i = 0; i < stage->started; i++)
        pthread_join(stage->workers[i].thread, NULL);
    free(stage);
}

void fs_stage_expect(struct fs_stage *stage, uint64_t until)
{
    pthread_mutex_lock(&stage->lock);
    struct worker *worker = SLIST_FIRST(&stage->idle);
    if (worker) {
        SLIST_REMOVE_HEAD(&stage->idle, link);
        worker->spin_until = until;
    }
    pthread_mutex_unlock(&stage->lock);
    if (worker)
        sem_post(&worker->wake);
}

void fs_stage_push(struct fs_stage *stage, struct fs_turn *turn, struct fs_task_list *tasks)
{
    if (STAILQ_EMPTY(tasks))
        return;
    pthread_mutex_lock(&stage->lock);
    if (STAILQ_EMPTY(&turn->tasks))
        STAILQ_INSERT_TAIL(&stage->turns, turn, link);
    for (const struct fs_task *task = STAILQ_FIRST(tasks); task; task = STAILQ_NEXT(task, link))
        stage->queued_work += task->work;
    STAILQ_CONCAT(&turn->tasks, tasks);
    unlock_and_wake(stage);
}

void fs_stage_push_one(struct fs_stage *stage, struct fs_turn *turn, struct fs_task *task)
{
    struct fs_task_list one = STAILQ_HEAD_INITIALIZER(one);
    STAILQ_INSERT_TAIL(&one, task, link);
    fs_stage_push(stage, turn, &one);
}
