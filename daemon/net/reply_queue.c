#include "daemon/net/reply_queue.h"

#include "daemon/base/log.h"
#include "protocol/replies/text.h"
#include "stats/clock.h"

#define LONGEST_COPY_ON_LOOP (256 * FS_KIB)

void fs_reply_queue_init(struct fs_reply_queue *queue, struct fs_job_source *source, struct fs_stream *stream,
                         struct fs_pipeline *pipeline)
{
    *queue = (struct fs_reply_queue){.source = source, .stream = stream, .pipeline = pipeline};
    STAILQ_INIT(&queue->jobs);
}

void fs_reply_queue_add_frame(struct fs_reply_queue *queue, struct fs_job *job)
{
    job->report.time_us = fs_clock_us(CLOCK_REALTIME);
    job->completed_at = fs_now();
    STAILQ_INSERT_TAIL(&queue->jobs, job, link);
    queue->frames++;
}

static struct fs_job *create_ready(struct fs_reply_queue *queue, const struct fs_label *label,
                                   size_t line_bytes)
{
    struct fs_job *job = queue->out_of_memory ? NULL : fs_job_create(queue->source, label, line_bytes, 0);
    queue->out_of_memory = !job;
    if (!job)
        return NULL;
    job->done = true;
    fs_account_force(queue->source->account, job->block.charge);
    queue->ready_bytes += job->block.charge;
    return job;
}

static struct fs_job *create_error(struct fs_reply_queue *queue, const struct fs_label *label,
                                   const struct fs_error *error)
{
    struct fs_job *job = create_ready(queue, label, fs_label_bound(label) + fs_string_bound(error->message));
    if (job) {
        job->verdict = error->code == FS_DROPPED ? FS_VERDICT_DROPPED : FS_VERDICT_ERROR;
        job->quiet = label && !error->fatal && !fs_stream_settings(queue->stream)->replies;
        job->report.time_us = fs_clock_us(CLOCK_REALTIME);
        fs_reply_write_error(&job->reply, label, error);
    }
    return job;
}

void fs_reply_queue_add_line(struct fs_reply_queue *queue, const char *line, const struct fs_applied_set *set)
{
    size_t bytes = strlen(line);
    struct fs_job *job = create_ready(queue, NULL, bytes);
    if (!job) {
        fs_settings_release(set->settings);
        return;
    }
    memcpy(job->reply.line, line, bytes); // NOLINT(bugprone-not-null-terminated-result): lines have a length
    job->reply.bytes = bytes;
    job->set = *set;
    STAILQ_INSERT_TAIL(&queue->jobs, job, link);
}

void fs_reply_queue_add_ready(struct fs_reply_queue *queue, struct fs_job *job)
{
    queue->ready_bytes += job->block.charge;
    STAILQ_INSERT_TAIL(&queue->jobs, job, link);
}

void fs_reply_queue_add_error(struct fs_reply_queue *queue, const struct fs_label *label,
                              const struct fs_error *error)
{
    struct fs_job *job = create_error(queue, label, error);
    if (job)
        STAILQ_INSERT_TAIL(&queue->jobs, job, link);
}

static void advance_stream(struct fs_reply_queue *queue, struct fs_job *job)
{
    const struct fs_answer answer = {.verdict = job->verdict,
                                     .failed = job->measured ? job->failed : job->report.label.checked,
                                     .report = &job->report,
                                     .reply = &job->reply,
                                     .copy = job->copy,
                                     .latency_us = fs_now() - job->completed_at};
    fs_stream_advance(queue->stream, &answer, job->measured ? job->plan : NULL, &job->results,
                      job->results_bytes);
    if (job->quiet && job->verdict != FS_VERDICT_FRAME)
        fs_log_limited(LOG_WARNING, "a frame was not measured: %.*s", (int)job->reply.bytes - 1,
                       job->reply.line);
}

static struct fs_block *retire(struct fs_reply_queue *queue, struct fs_job *job)
{
    if (job->encoded.truncated) { /* which is fatal, and so is always told */
        queue->truncated = true;
        job->quiet = false;
    }
    if (job->is_frame)
        advance_stream(queue, job);
    if (job->set.settings)
        fs_stream_pass_set(queue->stream, &job->set);
    if (job->plan) {
        queue->frames--;
        fs_job_strip(job);
    } else {
        queue->ready_bytes -= job->block.charge;
    }
    job->block.text = job->reply.line;
    job->block.bytes = job->quiet ? 0 : job->reply.bytes;
    return &job->block;
}

/* False while its line must wait for the reference that it completes. */
static bool settle_claims(struct fs_job *job)
{
    struct fs_error error;
    enum fs_settlement settlement =
        fs_claims_settle(job->claims, job->measured ? &job->report : NULL, &error);
    if (settlement == FS_NOT_MADE)
        fs_job_fail(job, &error);
    return settlement != FS_SETTLING;
}

/* False if a worker must write the line. One that a lane has written stands if it guessed right. */
static bool give_history(struct fs_reply_queue *queue, struct fs_job *job)
{
    struct fs_report *report = &job->report;
    const struct fs_report guess = *report;
    job->has_history = true;
    fs_stream_prepare(queue->stream, job->plan, report);
    bool stands = job->reply.bytes && report->plan_before == guess.plan_before &&
                  report->totals_before == guess.totals_before && report->warning == guess.warning;
    return stands || fs_pipeline_write_line(queue->pipeline, job);
}

static void judge(struct fs_reply_queue *queue, struct fs_job *job)
{
    job->judged = true;
    if (fs_stream_judge(queue->stream, job->plan, job->judging.data, &job->report, &job->reply, &job->failed))
        return;
    struct fs_error error;
    fs_fail(&error, FS_INTERNAL, "out of memory for the stream's alarms");
    fs_job_fail(job, &error);
}

/* Takes the steps that must wait for the job's turn. False while the pipeline has it. */
static bool finish(struct fs_reply_queue *queue, struct fs_job *job)
{
    if (!job->plan)
        return true;
    /* Once a job is abandoned, a worker may be reading the history for good. */
    if (!job->done || queue->abandoned || (job->claims && !settle_claims(job)))
        return false;
    if (job->measured && job->report.plan->needs_history && !job->has_history && !give_history(queue, job))
        return false;
    if (job->measured && job->judging.data && !job->judged)
        judge(queue, job);
    if (fs_reply_watched_bytes(&job->reply) <= LONGEST_COPY_ON_LOOP || job->step == FS_JOB_COPY_LINE ||
        !fs_stream_is_watched(queue->stream, &job->report, &job->reply))
        return true;
    fs_pipeline_copy_line(queue->pipeline, job);
    return false;
}

struct fs_block *fs_reply_queue_pop(struct fs_reply_queue *queue)
{
    struct fs_job *job = STAILQ_FIRST(&queue->jobs);
    if (!job || !finish(queue, job))
        return NULL;
    STAILQ_REMOVE_HEAD(&queue->jobs, link);
    return retire(queue, job);
}

struct fs_block *fs_reply_queue_abandon(struct fs_reply_queue *queue, const char *cause)
{
    struct fs_block *block = fs_reply_queue_pop(queue);
    while (!block && !fs_reply_queue_empty(queue)) {
        const struct fs_job *job = STAILQ_FIRST(&queue->jobs);
        STAILQ_REMOVE_HEAD(&queue->jobs, link);
        queue->abandoned++;
        queue->frames--;
        struct fs_error error;
        fs_fail(&error, FS_INTERNAL, "the frame could not be measured: %s", cause);
        struct fs_job *answer = create_error(queue, &job->report.label, &error);
        if (answer)
            answer->quiet = job->quiet;
        block = answer ? retire(queue, answer) : fs_reply_queue_pop(queue);
    }
    return block;
}
