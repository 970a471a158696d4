#include "daemon/batch/job.h"

void fs_job_source_init(struct fs_job_source *source, struct fs_pool *pool, struct fs_decoders *decoders,
                        struct fs_account *account)
{
    *source = (struct fs_job_source){
        .pool = pool, .decoders = decoders, .account = account, .wakeup = account->wakeup};
    for (unsigned i = 0; i < FS_COST_CLASSES; i++) {
        fs_task_queue_init(&source->workers[i]);
        fs_task_queue_init(&source->lanes[i]);
    }
}

uint64_t fs_job_bytes(const struct fs_label *label, uint64_t line_bytes, uint64_t brief_bytes)
{
    uint64_t label_bytes = label ? strlen(label->stream) + strlen(label->id) + 2 : 0;
    return sizeof(struct fs_job) + label_bytes + brief_bytes + line_bytes + (uint64_t)2 * FS_WRITE_SLACK;
}

struct fs_job *fs_job_create(struct fs_job_source *source, const struct fs_label *label, uint64_t line_bytes,
                             uint64_t brief_bytes)
{
    uint64_t bytes = fs_job_bytes(label, line_bytes, brief_bytes);
    struct fs_slot slot;
    if (!fs_pool_take(source->pool, FS_PARTITION_PLAIN, bytes, &slot))
        return NULL;
    struct fs_job *job = (struct fs_job *)slot.data;
    *job = (struct fs_job){
        .block = {.slot = slot, .charge = fs_slot_size(bytes)}, .source = source, .is_frame = label};
    char *at = (char *)(job + 1);
    if (label) {
        job->report.label = *label;
        job->report.label.stream = at;
        at = stpcpy(at, label->stream) + 1;
        job->report.label.id = at;
        at = stpcpy(at, label->id) + 1;
    }
    job->reply.brief = at;
    job->reply.line = at + brief_bytes + FS_WRITE_SLACK;
    return job;
}

void fs_job_strip(struct fs_job *job)
{
    fs_slot_free(&job->pixels);
    fs_slot_free(&job->results);
    fs_slot_free(&job->judging);
    fs_slot_free(&job->encoded.slot);
    if (job->work.compressed || job->encoded.compressed.declined)
        fs_decline_rate_note(&job->source->declines, job->encoded.compressed.declined);
    if (job->claims)
        fs_claims_free(job->claims);
    fs_shared_plan_unbind(job->plan);
    job->plan = NULL;
    fs_account_give(job->source->account, job->charge);
    job->source->pending--;
}

void fs_job_cancel(struct fs_job *job)
{
    fs_job_strip(job);
    fs_block_free(&job->block, job->source->account);
}

void fs_job_write_line(struct fs_job *job)
{
    fs_reply_write(&job->reply, &job->report);
    if (job->plan->judging.checks)
        fs_checks_read(job->plan->judging.checks, &job->report, (double *)job->judging.data);
}

void fs_job_fail(struct fs_job *job, const struct fs_error *error)
{
    struct fs_error shortened = *error;
    shortened.message[FS_JOB_MESSAGE] = '\0';
    job->measured = false;
    job->verdict = FS_VERDICT_ERROR;
    fs_reply_write_error(&job->reply, &job->report.label, &shortened);
}
