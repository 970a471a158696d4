#include "daemon/batch/admission.h"

#include "daemon/net/connection.h"
#include "protocol/replies/text.h"

#include <inttypes.h>

/* The sizes of what a job takes. */
struct needs {
    uint64_t line, pixels, results, jpeg_copy;
    uint64_t elsewhere; /* taken by the engine, the decoder and the plan */
    uint8_t *out;
};

enum fs_admission fs_admit_bytes(struct fs_connection *connection, uint64_t bytes, uint64_t held_bytes,
                                 struct fs_error *error)
{
    const struct fs_settings *settings = &connection->settings->values;
    if (!held_bytes && connection->order.pending >= settings->max_pending) {
        if (!settings->drop_when_busy)
            return FS_DEFERRED;
        fs_fail(error, FS_DROPPED,
                "dropped: %" PRIu32 " frames of this connection were being measured (max_pending)",
                connection->order.pending);
        return FS_REFUSED;
    }
    enum fs_grant grant = fs_budget_take(&connection->server->budget, &connection->account, bytes, held_bytes,
                                         !settings->drop_when_busy);
    if (grant == FS_GRANTED)
        return FS_ADMITTED;
    if (grant == FS_NEVER)
        fs_fail(error, FS_TOO_LARGE,
                "the frame, its totals and its reply need %" PRIu64
                " bytes, more than one connection can have of memory_bytes",
                bytes + held_bytes);
    else if (settings->drop_when_busy)
        fs_fail(error, FS_DROPPED, "dropped: other frames held the daemon's memory (memory_bytes)");
    else
        return FS_DEFERRED;
    return FS_REFUSED;
}

static bool choose_recipe(struct fs_connection *connection, const struct fs_frame *frame, struct needs *needs,
                          struct fs_error *error)
{
    struct fs_shared_plan **shared_plan = &connection->intake.shared_plan;
    if (*shared_plan && fs_shared_plan_suits(*shared_plan, frame, connection->settings))
        return true;
    /* A shared_plan that later frames may not share is charged to this one. */
    if (*shared_plan && (*shared_plan)->references > 1)
        needs->elsewhere += sizeof(struct fs_settings) + sizeof(struct fs_plan);
    fs_shared_plan_release(*shared_plan);
    *shared_plan = fs_shared_plan_create(frame, connection->settings, error);
    return *shared_plan;
}

static bool size_up(struct fs_connection *connection, const struct fs_admission_request *request,
                    struct needs *needs, struct fs_error *error)
{
    const struct fs_job_jpeg *jpeg = request->jpeg;
    if (!choose_recipe(connection, jpeg ? &jpeg->shape.frame : &request->header->frame, needs, error))
        return false;
    const struct fs_shared_plan *shared_plan = connection->intake.shared_plan;
    const struct fs_plan *plan = shared_plan->plan;
    if (request->header->out.buffer >= 0) {
        needs->out = fs_attachments_find_out(connection, request->header, plan->image_bytes, error);
        if (!needs->out)
            return false;
    }
    uint64_t reply = fs_label_bound(&request->label) + shared_plan->bounds.line +
                     (needs->out ? 0 : shared_plan->bounds.image);
    if (reply > connection->limits.reply_bytes)
        return fs_fail(error, FS_TOO_LARGE,
                       "the reply could take %" PRIu64 " bytes, over the limit of %" PRIu64
                       " (reply_bytes): ask for larger blocks, or fewer statistics, regions or bins",
                       reply, connection->limits.reply_bytes);
    /* Room for a warning beside the figures, or for an error in their place. */
    needs->line = reply + FS_ESCAPED_BYTES(FS_JOB_MESSAGE);
    needs->results = plan->totals_bytes + (needs->out ? 0 : plan->image_bytes);
    needs->elsewhere += plan->scratch_bytes;
    if (jpeg) {
        needs->pixels = fs_frame_bytes(&jpeg->shape.frame);
        needs->jpeg_copy = jpeg->slot.data ? 0 : jpeg->size;
        needs->elsewhere += jpeg->shape.decoder_bytes;
    } else if (!request->pixels) {
        needs->pixels = request->header->size;
    }
    return true;
}

static struct fs_job *take_memory(struct fs_connection *connection,
                                  const struct fs_admission_request *request, const struct needs *needs)
{
    struct fs_pool *pool = connection->server->pool;
    struct fs_job *job =
        fs_job_create(pool, &request->label, needs->line, connection->intake.shared_plan->bounds.brief);
    if (!job)
        return NULL;
    if (fs_pool_take(pool, connection->loop->partition, needs->pixels, &job->pixels) &&
        fs_pool_take(pool, FS_PARTITION_PLAIN, needs->results, &job->results) &&
        fs_pool_take(pool, FS_PARTITION_PLAIN, needs->jpeg_copy, &job->jpeg.slot))
        return job;
    fs_job_strip(pool, job);
    fs_pool_give(pool, (struct fs_slot[]){job->block.slot});
    return NULL;
}

static void describe(struct fs_job *job, struct fs_connection *connection,
                     const struct fs_admission_request *request, uint8_t *out)
{
    job->source = &connection->source;
    job->quiet = !connection->settings->values.replies;
    job->shared_plan = connection->intake.shared_plan;
    job->shared_plan->references++;
    if (request->jpeg) {
        struct fs_slot copy = job->jpeg.slot;
        job->jpeg = *request->jpeg;
        if (copy.data)
            job->jpeg.slot = copy;
    }
    const struct fs_plan *plan = job->shared_plan->plan;
    job->task.work = plan->work;
    job->work =
        (struct fs_work){.plan = plan,
                         .pixels = request->pixels ? request->pixels : job->pixels.data,
                         .mapping = request->pixels ? request->mapping : fs_slot_mapping(&job->pixels),
                         .totals = job->results.data,
                         .image = out ? out : job->results.data + plan->totals_bytes};
    job->report.plan = plan;
    job->report.totals = job->work.totals;
    job->report.image = job->work.image;
    job->report.out = request->header->out;
    job->report.skipped_bytes = request->header->skipped_bytes;
}

enum fs_admission fs_admit(struct fs_connection *connection, const struct fs_admission_request *request,
                           struct fs_job **job, struct fs_error *error)
{
    struct needs needs = {0};
    if (!size_up(connection, request, &needs, error))
        return FS_REFUSED;
    uint64_t own =
        fs_slot_size(fs_job_bytes(&request->label, needs.line, connection->intake.shared_plan->bounds.brief));
    uint64_t rest = fs_slot_size(needs.pixels) + fs_slot_size(needs.results) + fs_slot_size(needs.jpeg_copy) +
                    needs.elsewhere;
    enum fs_admission admission = fs_admit_bytes(connection, own + rest, request->held_bytes, error);
    if (admission != FS_ADMITTED)
        return admission;

    *job = take_memory(connection, request, &needs);
    if (!*job) {
        fs_budget_give(&connection->server->budget, &connection->account, own + rest);
        fs_fail(error, FS_INTERNAL, "out of memory: the system refused %" PRIu64 " bytes for this frame",
                own + rest);
        return FS_REFUSED;
    }
    (*job)->charge = rest + request->held_bytes;
    describe(*job, connection, request, needs.out);
    return FS_ADMITTED;
}

void fs_admission_cancel(struct fs_connection *connection, struct fs_job *job)
{
    fs_job_strip(connection->server->pool, job);
    fs_budget_give(&connection->server->budget, &connection->account, job->charge);
    fs_writer_free_block(connection, &job->block);
}
