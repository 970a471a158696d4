#include "daemon/batch/pipeline.h"

#include "daemon/batch/hang_detector.h"
#include "daemon/batch/measure.h"
#include "daemon/registry/watchers.h"

#include <stdlib.h>

#define CLASS_RATIO 10            /* between the costs at which two classes end */
#define LIGHT_WORKER_COST 2000000 /* nanoseconds, like the rest */
#define MOST_COST_ON_LOOP 250000
#define MOST_LINE_COST_ON_GPU_LANE 250000
#define WORKER_BATCH_COST 150000

/* The threads of one cost class. */
struct cost_class {
    struct fs_pipeline *pipeline;
    unsigned first_lane;
    struct fs_thread_pool *workers, *lanes;
};

struct fs_pipeline {
    struct fs_engine *engine;
    struct fs_pool *pool;
    struct cost_class classes[FS_COST_CLASSES];
    struct fs_fault *fault;
    atomic_bool timed;
    atomic_uint_fast64_t batches;
    size_t lane_count;
    struct fs_lane_clock clocks[];
};

static struct fs_job *job_of(struct fs_task *task)
{
    return FS_CONTAINER(task, struct fs_job, task);
}

static unsigned class_of(uint64_t cost, uint64_t light_cost)
{
    unsigned index = 0;
    for (; cost > light_cost && index < FS_COST_CLASSES - 1; index++)
        light_cost *= CLASS_RATIO;
    return index;
}

struct destination {
    struct fs_thread_pool *threads;
    struct fs_task_queue *queue;
};

static void add_recordings(struct fs_task *task, const struct fs_claims *claims)
{
    for (const struct fs_frame_claim *claim = claims->all; claim < claims->all + claims->count; claim++) {
        const struct fs_recording *totals = &claim->recording->totals;
        task->cost += claim->plan->measure_cost;
        if (claim->starts) /* a byte of fresh memory takes about a nanosecond */
            task->cost += (uint64_t)totals->width * totals->height * fs_keep_bytes(totals->keep);
    }
}

static uint64_t write_cost(const struct fs_job *job)
{
    return job->report.arrays.buffer ? job->plan->write_cost_with_arrays : job->plan->write_cost;
}

static struct destination to_lanes(struct fs_pipeline *pipeline, struct fs_job *job)
{
    const struct fs_shared_plan *shared = job->plan;
    fs_slot_pin(fs_job_input(job));
    fs_slot_pin(&job->results);
    job->task.work = job->work.compressed ? job->encoded.decoding.work : shared->work;
    job->task.cost = (shared->plan->records ? 0 : shared->measure_cost) + write_cost(job);
    if (job->work.compressed)
        job->task.cost +=
            job->encoded.decoding.cost - FS_MIN(job->encoded.decoding.saved, shared->measure_cost);
    if (job->claims)
        add_recordings(&job->task, job->claims);
    unsigned index = class_of(job->task.cost, pipeline->engine->light_cost);
    return (struct destination){pipeline->classes[index].lanes, &job->source->lanes[index]};
}

static struct destination to_workers(struct fs_pipeline *pipeline, struct fs_job *job, enum fs_job_step step,
                                     uint64_t cost)
{
    job->step = step;
    job->task.cost = cost;
    job->done = false;
    unsigned index = class_of(cost, LIGHT_WORKER_COST);
    return (struct destination){pipeline->classes[index].workers, &job->source->workers[index]};
}

static struct destination to_next(struct fs_pipeline *pipeline, struct fs_job *job)
{
    if (job->measured)
        return to_workers(pipeline, job, FS_JOB_WRITE_LINE, write_cost(job));
    return fs_job_awaits_decoding(job) ? to_workers(pipeline, job, FS_JOB_DECODE, job->encoded.host_cost)
                                       : to_lanes(pipeline, job);
}

static void push_one(struct destination to, struct fs_job *job)
{
    fs_thread_pool_push_one(to.threads, to.queue, &job->task);
}

static struct fs_wakeup_queue *hand_back(struct fs_job *job)
{
    return fs_wakeup_post_flag(job->source->wakeup, &job->done);
}

static bool decode(struct fs_job *job)
{
    struct fs_error error;
    job->source->decoders->by_host++;
    if (!fs_encoded_decode(&job->encoded, job->source->pool, &job->pixels, &error)) {
        fs_job_fail(job, &error);
        return false;
    }
    job->work.pixels = job->pixels.data;
    job->report.warning = *job->encoded.warning ? job->encoded.warning : NULL;
    return true;
}

static void run_worker(void *pipeline, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)thread;
    for (size_t i = 0; i < count; i++) {
        struct fs_job *job = job_of(batch[i]);
        if (job->step == FS_JOB_WRITE_LINE) {
            fs_job_write_line(job);
        } else if (job->step == FS_JOB_COPY_LINE) {
            job->copy = fs_watched_line_create(&job->reply);
        } else if (decode(job)) {
            push_one(to_lanes(pipeline, job), job);
            continue;
        }
        fs_wakeup_queue_signal(hand_back(job));
    }
}

static void measure(struct fs_pipeline *pipeline, unsigned index, struct fs_task **batch, size_t count)
{
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += batch[i]->cost;
    fs_lane_clock_start(&pipeline->clocks[index], cost);
    if (!pipeline->timed && !atomic_exchange(&pipeline->timed, true))
        uv_async_send(pipeline->fault->alert);
    const struct fs_lane lane = {pipeline->engine, pipeline->pool, pipeline->fault, index};
    pipeline->batches += fs_measure(&lane, batch, count);
    fs_lane_clock_stop(&pipeline->clocks[index]);
}

/* The frame that came just before this one on its connection, if the batch has it and the two are alike. */
static const struct fs_job *find_predecessor(struct fs_task **batch, size_t index)
{
    const struct fs_job *job = job_of(batch[index]);
    while (index--) {
        const struct fs_job *other = job_of(batch[index]);
        if (other->source != job->source)
            continue;
        bool follows = other->report.label.seq + 1 == job->report.label.seq;
        return follows && other->measured && other->plan == job->plan ? other : NULL;
    }
    return NULL;
}

/* A frame's history is nearly always its predecessor, so most such lines need not wait for their turn either.
 * The loop checks that guess. */
static void write_lines(struct fs_task **batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct fs_job *job = job_of(batch[i]);
        if (!job->measured)
            continue;
        if (job->report.plan->needs_history) {
            const struct fs_job *predecessor = find_predecessor(batch, i);
            if (!predecessor)
                continue;
            job->report.plan_before = predecessor->report.plan;
            job->report.totals_before = predecessor->report.totals;
        }
        fs_job_write_line(job);
    }
}

/* A GPU's few lanes must keep the link busy, so they leave long lines to workers. Long arrays are quicker,
 * but a batch of them still takes longer to copy than its frames to upload. */
static bool would_hold_up_link(const struct fs_job *job, size_t batch_count)
{
    if (!job->measured || job->report.plan->needs_history)
        return false;
    return write_cost(job) > MOST_LINE_COST_ON_GPU_LANE ||
           (batch_count > 1 && job->report.arrays.buffer && fs_slot_mapping(&job->results));
}

/* Returns how many jobs are left in the batch. */
static size_t pass_on_long_lines(struct fs_pipeline *pipeline, struct fs_task **batch, size_t count)
{
    struct fs_task_list passed = STAILQ_HEAD_INITIALIZER(passed);
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        if (would_hold_up_link(job_of(batch[i]), count))
            STAILQ_INSERT_TAIL(&passed, batch[i], link);
        else
            batch[left++] = batch[i];
    }
    fs_pipeline_submit(pipeline, &passed);
    return left;
}

static void run_lane(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    const struct cost_class *class = context;
    measure(class->pipeline, class->first_lane + thread, batch, count);
    if (class->pipeline->engine->device)
        count = pass_on_long_lines(class->pipeline, batch, count);
    write_lines(batch, count);

    struct fs_wakeup_queue *loops[FS_MAX_BATCH];
    size_t finished = 0;
    for (size_t i = 0; i < count; i++) {
        struct fs_job *job = job_of(batch[i]);
        if (fs_job_awaits_decoding(job))
            fs_pipeline_submit_one(class->pipeline, job);
        else
            loops[finished++] = hand_back(job);
    }
    /* Waking a loop costs as much as writing a line, so do it once for the batch. */
    for (size_t i = 0; i < finished; i++) {
        size_t first = 0;
        while (loops[first] != loops[i])
            first++;
        if (first == i)
            fs_wakeup_queue_signal(loops[i]);
    }
}

/* Its loop is the caller, and so needs no signal. */
static void run_lane_on_loop(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    const struct cost_class *class = context;
    measure(class->pipeline, class->first_lane + thread, batch, count);
    write_lines(batch, count);
    hand_back(job_of(*batch));
}

static void rest_lane(void *context, unsigned thread)
{
    const struct cost_class *class = context;
    struct fs_engine *engine = class->pipeline->engine;
    engine->rest(engine, class->first_lane + thread);
}

static bool start_class(struct fs_pipeline *pipeline, unsigned index, unsigned workers, uint64_t most_cost)
{
    struct fs_engine *engine = pipeline->engine;
    struct cost_class *class = &pipeline->classes[index];
    class->pipeline = pipeline;
    class->first_lane = index * engine->lanes;
    class->workers = fs_thread_pool_create(&(struct fs_thread_pool_options){.name = "fs-worker",
                                                                            .threads = workers,
                                                                            .on_demand = true,
                                                                            .batch_work = UINT64_MAX,
                                                                            .batch_cost = WORKER_BATCH_COST,
                                                                            .context = pipeline,
                                                                            .process = run_worker});
    class->lanes =
        fs_thread_pool_create(&(struct fs_thread_pool_options){.name = "fs-lane",
                                                               .threads = engine->lanes,
                                                               .on_demand = index && !engine->enlist,
                                                               .batch_work = engine->batch_work,
                                                               .batch_cost = 2 * most_cost,
                                                               .spread = !engine->device,
                                                               .short_work = index ? 0 : engine->short_work,
                                                               .engine = engine,
                                                               .context = class,
                                                               .process = run_lane,
                                                               .rest = rest_lane});
    return class->workers && class->lanes;
}

struct fs_pipeline *fs_pipeline_create(struct fs_engine *engine, struct fs_pool *pool, unsigned workers,
                                       struct fs_fault *fault)
{
    size_t lane_count = (size_t)FS_COST_CLASSES * engine->lanes;
    struct fs_pipeline *pipeline = calloc(1, sizeof *pipeline + lane_count * sizeof *pipeline->clocks);
    if (!pipeline)
        return NULL;
    pipeline->engine = engine;
    pipeline->pool = pool;
    pipeline->fault = fault;
    pipeline->lane_count = lane_count;
    uint64_t most_cost = engine->light_cost;
    for (unsigned i = 0; i < FS_COST_CLASSES; i++, most_cost *= CLASS_RATIO) {
        if (!start_class(pipeline, i, workers, most_cost)) {
            fs_pipeline_destroy(pipeline);
            return NULL;
        }
    }
    return pipeline;
}

void fs_pipeline_destroy(struct fs_pipeline *pipeline)
{
    /* Workers and lanes of any class feed each other, but no job is left by now. */
    for (unsigned i = 0; i < FS_COST_CLASSES; i++)
        fs_thread_pool_destroy(pipeline->classes[i].workers);
    for (unsigned i = 0; i < FS_COST_CLASSES; i++)
        fs_thread_pool_destroy(pipeline->classes[i].lanes);
    free(pipeline);
}

void fs_pipeline_submit(struct fs_pipeline *pipeline, struct fs_task_list *tasks)
{
    /* Neighbours with one destination are pushed together. */
    struct fs_task_list run = STAILQ_HEAD_INITIALIZER(run);
    struct destination last = {0};
    while (!STAILQ_EMPTY(tasks)) {
        struct fs_job *job = job_of(STAILQ_FIRST(tasks));
        struct destination to = to_next(pipeline, job);
        if (to.queue != last.queue)
            fs_thread_pool_push(last.threads, last.queue, &run);
        last = to;
        STAILQ_REMOVE_HEAD(tasks, link);
        STAILQ_INSERT_TAIL(&run, &job->task, link);
    }
    fs_thread_pool_push(last.threads, last.queue, &run);
}

void fs_pipeline_submit_one(struct fs_pipeline *pipeline, struct fs_job *job)
{
    push_one(to_next(pipeline, job), job);
}

bool fs_pipeline_run_here(struct fs_pipeline *pipeline, struct fs_job *job)
{
    /* Decoding, and setting up a recording, can take far longer than their share of a lane's time. */
    if (!job->work.pixels || job->claims)
        return false;
    struct destination to = to_lanes(pipeline, job);
    return job->task.cost <= MOST_COST_ON_LOOP &&
           fs_thread_pool_run_here(to.threads, &job->task, run_lane_on_loop);
}

bool fs_pipeline_write_line(struct fs_pipeline *pipeline, struct fs_job *job)
{
    if (write_cost(job) <= MOST_COST_ON_LOOP) {
        fs_job_write_line(job);
        return true;
    }
    push_one(to_workers(pipeline, job, FS_JOB_WRITE_LINE, write_cost(job)), job);
    return false;
}

void fs_pipeline_copy_line(struct fs_pipeline *pipeline, struct fs_job *job)
{
    uint64_t cost = fs_reply_watched_bytes(&job->reply); /* a byte of fresh memory takes about a nanosecond */
    push_one(to_workers(pipeline, job, FS_JOB_COPY_LINE, cost), job);
}

uint64_t fs_pipeline_tick(struct fs_pipeline *pipeline)
{
    return fs_lane_clocks_tick(pipeline->clocks, pipeline->lane_count);
}

bool fs_pipeline_needs_ticks(struct fs_pipeline *pipeline)
{
    /* Cleared before looking, so a batch that starts meanwhile is either seen here or sends the alert. */
    pipeline->timed = false;
    for (size_t lane = 0; lane < pipeline->lane_count; lane++) {
        if (fs_lane_clock_running(&pipeline->clocks[lane])) {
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
