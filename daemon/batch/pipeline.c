#include "daemon/batch/pipeline.h"

#include "stats/clock.h"
#include "stats/statistics.h"

#include <stdlib.h>

/* A frame that is a batch by itself gets a second for each 16 MiB of work, so that it isn't taken for a hang.
 */
#define SLOWEST_WORK_PER_SECOND (16 * FS_MIB)
#define LONGEST_WRITE_ON_LOOP (256 * FS_KIB)

struct fs_pipeline {
    struct fs_engine *engine;
    struct fs_thread_pool *workers, *lanes;
    uv_async_t *alert;
    atomic_bool timed, breaking, broken;
    struct fs_error fault;
    atomic_uint_fast64_t batches;
    atomic_uint_fast64_t clock_starts[]; /* for each lane; 0 while it is idle */
};

static struct fs_job *job_of(struct fs_task *task)
{
    return FS_CONTAINER(task, struct fs_job, task);
}

static struct fs_wakeup_queue *hand_back(struct fs_job *job)
{
    return fs_wakeup_post_flag(&job->source->wakeup, &job->done);
}

static bool decode(struct fs_job *job)
{
    struct fs_job_jpeg *jpeg = &job->jpeg;
    struct fs_error error;
    if (jpeg->bytes != jpeg->slot.data)
        memcpy(jpeg->slot.data, jpeg->bytes, jpeg->size);
    if (!fs_jpeg_decode(jpeg->slot.data, jpeg->size, &jpeg->shape, job->pixels.data, jpeg->warning, &error)) {
        fs_job_fail(job, &error);
        return false;
    }
    job->report.warning = *jpeg->warning ? jpeg->warning : NULL;
    return true;
}

static void run_worker(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    struct fs_pipeline *pipeline = context;
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_job *job = job_of(batch[i]);
        if (job->measured) {
            fs_reply_write(&job->reply, &job->report);
        } else if (decode(job)) {
            fs_thread_pool_push_one(pipeline->lanes, &job->source->engine, &job->task);
            continue;
        }
        fs_wakeup_queue_signal(hand_back(job));
    }
}

static enum fs_outcome measure(struct fs_pipeline *pipeline, unsigned lane, struct fs_task **batch,
                               size_t count, struct fs_error *error)
{
    struct fs_engine *engine = pipeline->engine;
    if (pipeline->broken) {
        *error = pipeline->fault;
        return FS_BROKEN;
    }
    struct fs_work work[FS_MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        work[i] = job_of(batch[i])->work;

    uint64_t excused = batch[0]->work > engine->batch_work ? batch[0]->work / SLOWEST_WORK_PER_SECOND : 0;
    pipeline->clock_starts[lane] = fs_now() + excused * FS_SECOND;
    if (!pipeline->timed && !atomic_exchange(&pipeline->timed, true))
        uv_async_send(pipeline->alert);
    enum fs_outcome outcome = engine->run(engine, lane, work, count, error);
    pipeline->clock_starts[lane] = 0;
    pipeline->batches++;

    if (outcome == FS_BROKEN && !atomic_exchange(&pipeline->breaking, true)) {
        pipeline->fault = *error;
        pipeline->broken = true;
        uv_async_send(pipeline->alert);
    }
    return outcome;
}

static void run_lane(void *context, unsigned lane, struct fs_task **batch, size_t count)
{
    struct fs_error cause, error;
    bool measured = measure(context, lane, batch, count, &cause) == FS_MEASURED;
    if (!measured)
        fs_fail(&error, FS_INTERNAL, "the frame could not be measured: %s", cause.message);

    struct fs_wakeup_queue *to_ring[FS_MAX_BATCH];
    for (size_t i = 0; i < count; i++) {
        struct fs_job *job = job_of(batch[i]);
        job->measured = measured;
        if (!measured)
            fs_job_fail(job, &error);
        else if (!(job->report.plan->settings->stats & 1U << FS_STAT_MOTION))
            fs_reply_write(&job->reply, &job->report);
        to_ring[i] = hand_back(job);
    }
    /* Waking a loop costs as much as writing a line, so do it once for the batch. */
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (to_ring[first] != to_ring[i])
            first++;
        if (first == i)
            fs_wakeup_queue_signal(to_ring[i]);
    }
}

static void rest_lane(void *context, unsigned lane)
{
    struct fs_engine *engine = ((struct fs_pipeline *)context)->engine;
    engine->rest(engine, lane);
}

struct fs_pipeline *fs_pipeline_create(struct fs_engine *engine, unsigned workers, uv_async_t *alert)
{
    struct fs_pipeline *pipeline =
        calloc(1, sizeof *pipeline + engine->lanes * sizeof *pipeline->clock_starts);
    if (!pipeline)
        return NULL;
    pipeline->engine = engine;
    pipeline->alert = alert;
    pipeline->workers = fs_thread_pool_create(&(struct fs_thread_pool_options){
        .name = "fs-worker", .threads = workers, .context = pipeline, .process = run_worker});
    pipeline->lanes = fs_thread_pool_create(&(struct fs_thread_pool_options){.name = "fs-lane",
                                                                             .threads = engine->lanes,
                                                                             .batch_work = engine->batch_work,
                                                                             .short_work = engine->short_work,
                                                                             .engine = engine,
                                                                             .context = pipeline,
                                                                             .process = run_lane,
                                                                             .rest = rest_lane});
    if (pipeline->workers && pipeline->lanes)
        return pipeline;
    fs_pipeline_destroy(pipeline);
    return NULL;
}

void fs_pipeline_destroy(struct fs_pipeline *pipeline)
{
    if (pipeline->workers)
        fs_thread_pool_destroy(pipeline->workers);
    if (pipeline->lanes)
        fs_thread_pool_destroy(pipeline->lanes);
    free(pipeline);
}

void fs_pipeline_submit(struct fs_pipeline *pipeline, struct fs_job_source *source,
                        struct fs_task_list *tasks)
{
    struct fs_task_list raw = STAILQ_HEAD_INITIALIZER(raw), jpegs = STAILQ_HEAD_INITIALIZER(jpegs);
    while (!STAILQ_EMPTY(tasks)) {
        struct fs_task *task = STAILQ_FIRST(tasks);
        struct fs_task_list *list = job_of(task)->jpeg.bytes ? &jpegs : &raw;
        STAILQ_REMOVE_HEAD(tasks, link);
        STAILQ_INSERT_TAIL(list, task, link);
    }
    fs_thread_pool_push(pipeline->lanes, &source->engine, &raw);
    fs_thread_pool_push(pipeline->workers, &source->workers, &jpegs);
}

void fs_pipeline_expect(struct fs_pipeline *pipeline, uint64_t until)
{
    fs_thread_pool_expect(pipeline->lanes, until);
}

bool fs_pipeline_write_in_order(struct fs_pipeline *pipeline, struct fs_job *job)
{
    if (job->report.plan->totals_bytes + job->report.plan->image_bytes <= LONGEST_WRITE_ON_LOOP) {
        fs_reply_write(&job->reply, &job->report);
        return true;
    }
    job->done = false;
    fs_thread_pool_push_one(pipeline->workers, &job->source->workers, &job->task);
    return false;
}

const char *fs_pipeline_fault(struct fs_pipeline *pipeline)
{
    return pipeline->broken ? pipeline->fault.message : NULL;
}

uint64_t fs_pipeline_delay(struct fs_pipeline *pipeline)
{
    uint64_t now = fs_now(), delay = 0;
    for (unsigned lane = 0; lane < pipeline->engine->lanes; lane++) {
        uint64_t start = pipeline->clock_starts[lane];
        if (start && start < now)
            delay = FS_MAX(delay, now - start);
    }
    return delay;
}

bool fs_pipeline_needs_timing(struct fs_pipeline *pipeline)
{
    /* Cleared before looking, so a batch that starts meanwhile is either seen here or sends the alert. */
    pipeline->timed = false;
    for (unsigned lane = 0; lane < pipeline->engine->lanes; lane++) {
        if (pipeline->clock_starts[lane]) {
            pipeline->timed = true;
            return true;
        }
    }
    return false;
}

uint64_t fs_pipeline_batches(const struct fs_pipeline *pipeline)
{
    return pipeline->batches;
}
