#include "daemon/net/reply_queue.h"

#include "daemon/base/log.h"
#include "daemon/net/connection.h"
#include "protocol/replies/text.h"
#include "stats/clock.h"
#include "stats/statistics.h"

void fs_reply_queue_add_frame(struct fs_connection *connection, struct fs_job *job)
{
    STAILQ_INSERT_TAIL(&connection->order.jobs, job, link);
    connection->order.pending++;
    connection->server->pending++;
}

static struct fs_job *create_ready(struct fs_connection *connection, const struct fs_label *label,
                                   size_t line_bytes)
{
    struct fs_server *server = connection->server;
    struct fs_job *job =
        connection->output.out_of_memory ? NULL : fs_job_create(server->pool, label, line_bytes, 0);
    if (!job) {
        fs_connection_out_of_memory(connection);
        return NULL;
    }
    job->done = true;
    fs_budget_overdraw(&server->budget, &connection->account, job->block.charge);
    connection->order.ready_bytes += job->block.charge;
    return job;
}

static struct fs_job *create_error(struct fs_connection *connection, const struct fs_label *label,
                                   const struct fs_error *error)
{
    struct fs_job *job =
        create_ready(connection, label, fs_label_bound(label) + fs_string_bound(error->message));
    if (job) {
        job->verdict = error->code == FS_DROPPED ? FS_VERDICT_DROPPED : FS_VERDICT_ERROR;
        job->quiet = label && !error->fatal && !connection->settings->values.replies;
        job->report.time_us = fs_clock_us(CLOCK_REALTIME);
        fs_reply_write_error(&job->reply, label, error);
    }
    return job;
}

void fs_reply_queue_add_line(struct fs_connection *connection, const char *line, size_t bytes)
{
    struct fs_job *job = create_ready(connection, NULL, bytes);
    if (!job)
        return;
    memcpy(job->reply.line, line, bytes);
    job->reply.bytes = bytes;
    STAILQ_INSERT_TAIL(&connection->order.jobs, job, link);
}

void fs_reply_queue_add_error(struct fs_connection *connection, const struct fs_label *label,
                              const struct fs_error *error)
{
    struct fs_job *job = create_error(connection, label, error);
    if (job)
        STAILQ_INSERT_TAIL(&connection->order.jobs, job, link);
}

static void forget_frame_before(struct fs_connection *connection)
{
    struct fs_reply_queue *order = &connection->order;
    struct fs_server *server = connection->server;
    uint64_t kept = connection->account.kept;
    if (!order->recipe_before)
        return;
    fs_shared_plan_release(order->recipe_before);
    order->recipe_before = NULL;
    fs_pool_give(server->pool, &order->totals_before);
    fs_budget_keep(&server->budget, &connection->account, 0);
    fs_budget_give(&server->budget, &connection->account, kept);
}

static void remember_for_motion(struct fs_connection *connection, struct fs_job *job)
{
    const struct fs_plan *plan = job->report.plan;
    forget_frame_before(connection);
    if (!(plan->settings->stats & 1U << FS_STAT_MOTION))
        return;
    uint64_t kept = fs_slot_size(plan->totals_bytes + (job->report.out.buffer < 0 ? plan->image_bytes : 0));
    fs_budget_keep(&connection->server->budget, &connection->account, kept);
    connection->order.recipe_before = job->shared_plan;
    connection->order.totals_before = job->results;
    job->charge -= kept;
    job->shared_plan = NULL;
    job->results = (struct fs_slot){0};
}

static void announce(struct fs_connection *connection, const struct fs_job *job)
{
    struct fs_server *server = connection->server;
    fs_registry_record(server->streams, &connection->order.stream, job->verdict, &job->report, &job->reply,
                       fs_now() - job->completed_at);
    fs_watchers_publish(&server->watchers, job->report.label.stream, &job->reply);
    if (job->quiet && job->verdict != FS_VERDICT_FRAME)
        fs_log_limited(LOG_WARNING, "a frame was not measured: %.*s", (int)job->reply.bytes - 1,
                       job->reply.line);
}

static void retire(struct fs_connection *connection, struct fs_job *job)
{
    struct fs_server *server = connection->server;
    if (job->is_frame)
        announce(connection, job);
    if (job->shared_plan) {
        connection->order.pending--;
        server->pending--;
        fs_busy_poll_frame_answered(&connection->loop->busy_poll);
        if (job->measured)
            remember_for_motion(connection, job);
        fs_job_strip(server->pool, job);
        fs_budget_give(&server->budget, &connection->account, job->charge);
    } else {
        connection->order.ready_bytes -= job->block.charge;
    }
    job->block.text = job->reply.line;
    job->block.bytes = job->quiet ? 0 : job->reply.bytes;
    fs_writer_add_block(connection, &job->block);
}

/* Answers for a job that the pipeline still has, and leaves it there for good. */
static void abandon(struct fs_connection *connection, const struct fs_job *job)
{
    struct fs_error error;
    fs_fail(&error, FS_INTERNAL, "the frame could not be measured: %s",
            connection->server->engine_failed ? "the engine failed" : "the daemon had to stop first");
    connection->order.abandoned = true;
    connection->order.pending--;
    connection->server->abandoned++;
    struct fs_job *answer = create_error(connection, &job->report.label, &error);
    if (answer) {
        answer->quiet = job->quiet;
        retire(connection, answer);
    }
}

static bool has_line(struct fs_connection *connection, struct fs_job *job)
{
    const struct fs_reply_queue *order = &connection->order;
    if (!job->done)
        return false;
    if (job->reply.bytes)
        return true;
    job->report.plan_before = order->recipe_before ? order->recipe_before->plan : NULL;
    job->report.totals_before = order->totals_before.data;
    return fs_pipeline_write_in_order(connection->server->pipeline, job);
}

bool fs_reply_queue_retire(struct fs_connection *connection)
{
    struct fs_reply_queue *order = &connection->order;
    bool retired = false;
    while (!STAILQ_EMPTY(&order->jobs)) {
        struct fs_job *job = STAILQ_FIRST(&order->jobs);
        /* Once a job is abandoned, a worker may be reading the frame before, which must then stay. */
        bool answered = !(order->abandoned && job->shared_plan) && has_line(connection, job);
        if (!answered && connection->server->phase != FS_ABANDONING)
            break;
        STAILQ_REMOVE_HEAD(&order->jobs, link);
        if (answered)
            retire(connection, job);
        else
            abandon(connection, job);
        retired = true;
    }
    return retired;
}

void fs_reply_queue_finish(struct fs_connection *connection)
{
    struct fs_reply_queue *order = &connection->order;
    struct fs_server *server = connection->server;
    if (!order->abandoned)
        forget_frame_before(connection);
    if (!order->stream)
        return;
    /* `status` must agree by the time a watcher has the line. */
    char name[FS_MAX_NAME + 1];
    snprintf(name, sizeof name, "%s", fs_stream_name(order->stream));
    fs_registry_release(server->streams, &order->stream);
    fs_watchers_publish_end(&server->watchers, name,
                            connection->fatal_code ? connection->fatal_code : "closed");
}
