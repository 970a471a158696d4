#include "daemon/base/thread_pool.h"

#include "stats/clock.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#define REST_AFTER (5 * FS_SECOND)
#define LEAST_SHARE 16 /* tiny tasks are not worth waking another thread for */

struct worker {
    struct fs_thread_pool *pool;
    pthread_t thread;
    sem_t wake;
    bool has_short_batch;
    atomic_bool occupied; /* while it is idle: it rests, or its place is lent */
    SLIST_ENTRY(worker) link;
};

struct fs_thread_pool {
    struct fs_thread_pool_options options;
    pthread_mutex_t lock;
    TAILQ_HEAD(queue_list, fs_task_queue) queues; /* those with tasks, by `due` */
    uint64_t virtual_time;                        /* the latest start of a task that was taken */
    SLIST_HEAD(, worker) idle; /* a stack, so that under a light load one warm thread does all the work */
    uint64_t queued_work;
    unsigned back_soon; /* threads with a short batch */
    bool stopping;
    unsigned started;
    sem_t running;
    struct worker workers[];
};

/* Tasks run in the order in which they would finish if the queues shared a thread equally. The search runs
 * from both ends: equal tasks belong at the back, and a light one among heavy ones near the front. */
static void schedule(struct fs_thread_pool *pool, struct fs_task_queue *queue, const struct fs_task *first)
{
    queue->due += first->cost;
    struct fs_task_queue *front = TAILQ_FIRST(&pool->queues), *back = TAILQ_LAST(&pool->queues, queue_list);
    while (front && back->due > queue->due && front->due <= queue->due) {
        front = TAILQ_NEXT(front, link);
        back = TAILQ_PREV(back, queue_list, link);
    }
    if (!front)
        TAILQ_INSERT_TAIL(&pool->queues, queue, link);
    else if (back->due <= queue->due)
        TAILQ_INSERT_AFTER(&pool->queues, back, queue, link);
    else
        TAILQ_INSERT_BEFORE(front, queue, link);
}

static size_t take_batch(struct worker *worker, struct fs_task **batch)
{
    struct fs_thread_pool *pool = worker->pool;
    const struct fs_thread_pool_options *options = &pool->options;
    size_t count = 0;
    uint64_t work = 0, cost = 0, limit = options->batch_work;
    if (options->spread)
        limit = FS_MIN(limit, FS_MAX(pool->queued_work / options->threads, limit / LEAST_SHARE));
    while (count < FS_MAX_BATCH && !TAILQ_EMPTY(&pool->queues)) {
        struct fs_task_queue *queue = TAILQ_FIRST(&pool->queues);
        struct fs_task *task = STAILQ_FIRST(&queue->tasks);
        if (count && (work + task->work >= limit || cost + task->cost > options->batch_cost))
            break;
        work += task->work;
        cost += task->cost;
        batch[count++] = task;
        STAILQ_REMOVE_HEAD(&queue->tasks, link);
        TAILQ_REMOVE(&pool->queues, queue, link);
        pool->virtual_time = FS_MAX(pool->virtual_time, queue->due - task->cost);
        if (!STAILQ_EMPTY(&queue->tasks))
            schedule(pool, queue, STAILQ_FIRST(&queue->tasks));
    }
    pool->queued_work -= work;
    pool->back_soon -= worker->has_short_batch;
    worker->has_short_batch = count && work < options->short_work && cost < options->batch_cost / 2;
    pool->back_soon += worker->has_short_batch;
    return count;
}

static void *run_worker(void *argument);

/* Called with the lock held. */
static bool start_worker(struct fs_thread_pool *pool)
{
    struct worker *worker = &pool->workers[pool->started];
    worker->pool = pool;
    sem_init(&worker->wake, 0, 0);
    bool started = pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
    pool->started += started;
    return started;
}

/* Releases the lock, and wakes one thread if there is something for it. That one wakes the next. */
static void unlock_and_wake(struct fs_thread_pool *pool)
{
    bool can_wait =
        TAILQ_EMPTY(&pool->queues) || (pool->back_soon && pool->queued_work < pool->options.short_work);
    struct worker *worker = !can_wait || pool->stopping ? SLIST_FIRST(&pool->idle) : NULL;
    if (worker)
        SLIST_REMOVE_HEAD(&pool->idle, link);
    else if (!can_wait && !pool->stopping && pool->started < pool->options.threads)
        start_worker(pool); /* if that fails, the others do the work */
    pthread_mutex_unlock(&pool->lock);
    if (worker)
        sem_post(&worker->wake);
}

static void await_post(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void sleep_until_woken(struct worker *worker)
{
    const struct fs_thread_pool_options *options = &worker->pool->options;
    for (bool rested = !options->rest; !rested;) {
        struct timespec due = fs_timespec(fs_now() + REST_AFTER);
        if (sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &due) == 0)
            return;
        rested = !atomic_exchange(&worker->occupied, true);
        if (rested) {
            options->rest(options->context, worker - worker->pool->workers);
            worker->occupied = false;
        }
    }
    await_post(&worker->wake);
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    struct fs_thread_pool *pool = worker->pool;
    pthread_setname_np(pthread_self(), pool->options.name);
    if (pool->options.engine)
        fs_engine_enlist(pool->options.engine);
    sem_post(&pool->running);

    for (;;) {
        struct fs_task *batch[FS_MAX_BATCH];
        pthread_mutex_lock(&pool->lock);
        size_t count = take_batch(worker, batch);
        if (!count && !pool->stopping) {
            SLIST_INSERT_HEAD(&pool->idle, worker, link);
            pthread_mutex_unlock(&pool->lock);
            sleep_until_woken(worker);
            continue;
        }
        unlock_and_wake(pool);
        if (!count)
            return NULL;
        pool->options.process(pool->options.context, worker - pool->workers, batch, count);
    }
}

struct fs_thread_pool *fs_thread_pool_create(const struct fs_thread_pool_options *options)
{
    struct fs_thread_pool *pool = calloc(1, sizeof *pool + options->threads * sizeof(struct worker));
    if (!pool)
        return NULL;
    pool->options = *options;
    pthread_mutex_init(&pool->lock, NULL);
    TAILQ_INIT(&pool->queues);
    sem_init(&pool->running, 0, 0);
    for (unsigned i = 0; i < (options->on_demand ? 1 : options->threads); i++) {
        pthread_mutex_lock(&pool->lock);
        bool started = start_worker(pool);
        pthread_mutex_unlock(&pool->lock);
        if (!started) {
            fs_thread_pool_destroy(pool);
            return NULL;
        }
        await_post(&pool->running);
    }
    return pool;
}

void fs_thread_pool_destroy(struct fs_thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    unlock_and_wake(pool);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    free(pool);
}

bool fs_thread_pool_run_here(struct fs_thread_pool *pool, struct fs_task *task, fs_batch_processor *process)
{
    pthread_mutex_lock(&pool->lock);
    struct worker *worker = TAILQ_EMPTY(&pool->queues) ? SLIST_FIRST(&pool->idle) : NULL;
    bool lent = worker && !atomic_exchange(&worker->occupied, true);
    if (lent)
        SLIST_REMOVE_HEAD(&pool->idle, link);
    pthread_mutex_unlock(&pool->lock);
    if (!lent)
        return false;

    process(pool->options.context, worker - pool->workers, &task, 1);
    pthread_mutex_lock(&pool->lock);
    worker->occupied = false;
    SLIST_INSERT_HEAD(&pool->idle, worker, link);
    unlock_and_wake(pool);
    return true;
}

void fs_thread_pool_push(struct fs_thread_pool *pool, struct fs_task_queue *queue, struct fs_task_list *tasks)
{
    if (STAILQ_EMPTY(tasks))
        return;
    pthread_mutex_lock(&pool->lock);
    if (STAILQ_EMPTY(&queue->tasks)) {
        queue->due = FS_MAX(queue->due, pool->virtual_time); /* idle time earns nothing */
        schedule(pool, queue, STAILQ_FIRST(tasks));
    }
    for (const struct fs_task *task = STAILQ_FIRST(tasks); task; task = STAILQ_NEXT(task, link))
        pool->queued_work += task->work;
    STAILQ_CONCAT(&queue->tasks, tasks);
    unlock_and_wake(pool);
}

void fs_thread_pool_push_one(struct fs_thread_pool *pool, struct fs_task_queue *queue, struct fs_task *task)
{
    struct fs_task_list one = STAILQ_HEAD_INITIALIZER(one);
    STAILQ_INSERT_TAIL(&one, task, link);
    fs_thread_pool_push(pool, queue, &one);
}
