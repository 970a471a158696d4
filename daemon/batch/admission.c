#include "daemon/batch/admission.h"

#include "daemon/memory/outputs.h"
#include "protocol/replies/text.h"

#include <inttypes.h>

#define LEAST_PINNED_BLOCKS (64 * FS_KIB)
#define MOST_PINNED_RESULTS (4 * FS_MIB)

/* The sizes of what a job takes. */
struct needs {
    struct fs_shared_plan *plan, *recording_plan; /* bound, until the job takes them over */
    uint64_t line, pixels, results;
    uint64_t elsewhere; /* taken by the engine, the decoder and the plan */
    bool engine_decodes;
    struct fs_outputs outputs;
};

enum fs_admission fs_admit_bytes(const struct fs_admitter *admitter, uint64_t bytes, uint64_t held_bytes,
                                 struct fs_error *error)
{
    const struct fs_settings *settings = fs_stream_settings(admitter->stream);
    const struct fs_job_source *source = admitter->source;
    /* If an upload were dropped, the next frame would be recorded in its place. */
    bool drops = settings->drop_when_busy && !fs_recorder_uploading(&admitter->stream->recorder);
    /* A camera must not lose frames while another client's recording of it sets up. */
    if (!held_bytes && source->pending >= settings->max_pending &&
        !(drops && fs_recorder_held_up(&admitter->stream->recorder))) {
        if (!drops)
            return FS_DEFERRED;
        fs_fail(error, FS_DROPPED,
                "dropped: %" PRIu32 " frames of this connection were being measured (max_pending)",
                source->pending);
        return FS_REFUSED;
    }
    enum fs_grant grant = fs_account_take(source->account, bytes, held_bytes, !drops);
    if (grant == FS_GRANTED)
        return FS_ADMITTED;
    if (grant == FS_NEVER)
        fs_fail(error, FS_TOO_LARGE,
                "the frame, its totals and its reply need %" PRIu64
                " bytes, more than one connection can have of memory_bytes",
                bytes + held_bytes);
    else if (drops)
        fs_fail(error, FS_DROPPED, "dropped: other frames held the daemon's memory (memory_bytes)");
    else
        return FS_DEFERRED;
    return FS_REFUSED;
}

static bool bind_plans(struct fs_stream *stream, const struct fs_frame *frame, struct needs *needs,
                       struct fs_error *error)
{
    struct fs_recorder *recorder = &stream->recorder;
    needs->plan = fs_recorder_uploading(recorder) ? fs_recorder_plan(recorder, frame, NULL, error)
                                                  : fs_stream_plan(stream, frame, error);
    if (!needs->plan || !recorder->own)
        return needs->plan;
    needs->recording_plan = fs_recorder_plan(recorder, frame, stream->settings, error);
    return needs->recording_plan;
}

/* The engine may decline any frame, so the charge covers the host's way too. No frame is too large merely
 * because the engine would need more for it. */
static void choose_decoder(const struct fs_admitter *admitter, const struct fs_admission_request *request,
                           struct needs *needs)
{
    struct fs_encoded *encoded = request->encoded;
    struct fs_job_source *source = admitter->source;
    uint64_t others = request->held_bytes + needs->line + needs->results + needs->elsewhere;
    needs->engine_decodes = !needs->recording_plan &&
                            fs_encoded_offer(encoded, source->decoders, &source->declines) &&
                            others + encoded->decoding.bytes <= admitter->limits->memory_bytes / 4;
    needs->elsewhere += FS_MAX(encoded->host_bytes, needs->engine_decodes ? encoded->decoding.bytes : 0);
}

static bool find_outputs(const struct fs_admitter *admitter, const struct fs_header *header,
                         struct needs *needs, struct fs_error *error)
{
    if (header->out.buffer < 0 && header->arrays.buffer < 0)
        return true;
    if (header->arrays.buffer >= 0 && !fs_stream_settings(admitter->stream)->replies)
        return fs_fail(error, FS_BAD_MESSAGE,
                       "\"arrays\" needs \"replies\": true, because a reply tells where they lie");
    const struct fs_array_sizes *arrays = &needs->plan->bounds.arrays;
    uint64_t padding = arrays->count ? -header->arrays.offset % FS_ARRAY_ALIGN : 0;
    return fs_outputs_find(&needs->outputs, admitter->attachments, header, needs->plan->plan->image_bytes,
                           padding + arrays->bytes, error);
}

static bool size_up(const struct fs_admitter *admitter, const struct fs_admission_request *request,
                    struct needs *needs, struct fs_error *error)
{
    struct fs_encoded *encoded = request->encoded;
    if (!bind_plans(admitter->stream, encoded ? &encoded->frame : &request->header->frame, needs, error))
        return false;
    const struct fs_shared_plan *shared = needs->plan;
    const struct fs_plan *plan = shared->plan;
    if (!find_outputs(admitter, request->header, needs, error))
        return false;
    bool arrays = needs->outputs.arrays_buffer;
    uint64_t reply = fs_label_bound(&request->label) +
                     (arrays ? fs_line_bound_with_arrays(&shared->bounds) : shared->bounds.line) +
                     (needs->outputs.image ? 0 : shared->bounds.image);
    if (reply > admitter->limits->reply_bytes)
        return fs_fail(error, FS_TOO_LARGE,
                       "the reply could take %" PRIu64 " bytes, over the limit of %" PRIu64
                       " (reply_bytes): ask for larger blocks, or fewer statistics, regions or bins",
                       reply, admitter->limits->reply_bytes);
    /* Room for a warning beside the figures, or for an error in their place. */
    needs->line = reply + FS_ESCAPED_BYTES(FS_JOB_MESSAGE);
    needs->results = plan->totals_bytes + (needs->outputs.image ? 0 : plan->image_bytes);
    needs->elsewhere = shared->scratch_bytes;
    if (arrays) /* for the line that watchers get */
        needs->elsewhere += FS_MIN(shared->bounds.arrays.text, admitter->limits->watcher_total_bytes);
    /* Frames in flight may each hold a plan of their own: one that only the stream holds too. */
    if (shared->holders == 2 && admitter->source->pending)
        needs->elsewhere += fs_shared_plan_bytes(shared);
    if (needs->recording_plan) {
        uint64_t scratch_bytes = needs->recording_plan->plan->scratch_bytes;
        bool shares_scratch =
            plan->records || admitter->stream->streams->references->store.engine->host_scratch;
        needs->elsewhere += fs_shared_plan_bytes(needs->recording_plan) + scratch_bytes -
                            (shares_scratch ? FS_MIN(scratch_bytes, plan->scratch_bytes) : 0);
    }
    if (encoded)
        choose_decoder(admitter, request, needs);
    else if (!request->pixels)
        needs->pixels = request->header->size;
    return true;
}

/* A GPU writes long block sums in place, which saves its lane a copy. Not totals that become a history, which
 * could keep a whole pinned chunk. */
static enum fs_partition results_partition(const struct fs_admitter *admitter, const struct needs *needs)
{
    const struct fs_plan *plan = needs->plan->plan;
    bool pays = !plan->needs_history && fs_plan_block_bytes(plan) >= LEAST_PINNED_BLOCKS &&
                needs->results <= MOST_PINNED_RESULTS;
    return pays ? admitter->partition : FS_PARTITION_PLAIN;
}

static struct fs_job *take_memory(const struct fs_admitter *admitter, const struct fs_label *label,
                                  const struct needs *needs)
{
    struct fs_pool *pool = admitter->source->pool;
    struct fs_job *job = fs_job_create(admitter->source, label, needs->line, needs->plan->bounds.brief);
    if (!job)
        return NULL;
    admitter->source->pending++;
    if (fs_pool_take(pool, admitter->partition, needs->pixels, &job->pixels) &&
        fs_pool_take(pool, results_partition(admitter, needs), needs->results, &job->results) &&
        fs_pool_take(pool, FS_PARTITION_PLAIN, needs->plan->judging.bytes, &job->judging))
        return job;
    job->block.charge = 0; /* the caller gives the whole charge back */
    fs_job_cancel(job);
    return NULL;
}

static void describe(struct fs_job *job, const struct fs_admission_request *request,
                     const struct needs *needs)
{
    const struct fs_plan *plan = needs->plan->plan;
    job->plan = needs->plan;
    job->results_bytes = fs_slot_size(needs->results);
    if (request->encoded)
        job->encoded = *request->encoded;
    job->work = (struct fs_work){.plan = plan,
                                 .pixels = request->pixels ? request->pixels : job->pixels.data,
                                 .compressed = needs->engine_decodes ? &job->encoded.compressed : NULL,
                                 .mapping = request->mapping,
                                 .totals = job->results.data,
                                 .image = needs->outputs.image ? needs->outputs.image
                                                               : job->results.data + plan->totals_bytes};
    job->report.plan = plan;
    job->report.totals = job->work.totals;
    job->report.image = job->work.image;
    job->report.out = request->header->out;
    job->report.arrays = (struct fs_arrays){needs->outputs.arrays_buffer, request->header->arrays.offset,
                                            needs->plan->bounds.arrays.text};
    job->report.skipped_bytes = request->header->skipped_bytes;
}

static enum fs_admission charge_and_take(const struct fs_admitter *admitter,
                                         const struct fs_admission_request *request,
                                         const struct needs *needs, struct fs_job **job,
                                         struct fs_error *error)
{
    uint64_t own = fs_slot_size(fs_job_bytes(&request->label, needs->line, needs->plan->bounds.brief));
    uint64_t rest = fs_slot_size(needs->pixels) + fs_slot_size(needs->results) +
                    fs_slot_size(needs->plan->judging.bytes) + needs->elsewhere;
    enum fs_admission admission = fs_admit_bytes(admitter, own + rest, request->held_bytes, error);
    if (admission != FS_ADMITTED)
        return admission;

    *job = take_memory(admitter, &request->label, needs);
    if (!*job) {
        fs_account_give(admitter->source->account, own + rest);
        fs_fail(error, FS_INTERNAL, "out of memory: the system refused %" PRIu64 " bytes for this frame",
                own + rest);
        return FS_REFUSED;
    }
    (*job)->charge = rest;
    return FS_ADMITTED;
}

/* Takes over the recording's plan. A job that finds no place is cancelled. */
static bool claim_place(const struct fs_admitter *admitter, struct needs *needs, struct fs_job **job,
                        struct fs_error *error)
{
    (*job)->claims = fs_recorder_claim(&admitter->stream->recorder, needs->recording_plan, error);
    needs->recording_plan = NULL;
    if ((*job)->claims)
        return true;
    fs_job_cancel(*job);
    *job = NULL;
    return false;
}

enum fs_admission fs_admit(const struct fs_admitter *admitter, const struct fs_admission_request *request,
                           struct fs_job **job, struct fs_error *error)
{
    struct needs needs = {0};
    enum fs_admission admission = size_up(admitter, request, &needs, error)
                                      ? charge_and_take(admitter, request, &needs, job, error)
                                      : FS_REFUSED;
    if (admission == FS_ADMITTED && needs.recording_plan && !claim_place(admitter, &needs, job, error))
        admission = FS_REFUSED;
    if (admission != FS_ADMITTED) {
        fs_shared_plan_unbind(needs.plan);
        fs_shared_plan_unbind(needs.recording_plan);
        return admission;
    }
    (*job)->charge += request->held_bytes;
    (*job)->quiet = !fs_stream_settings(admitter->stream)->replies;
    describe(*job, request, &needs);
    return FS_ADMITTED;
}
