#include "daemon/batch/measure.h"

/* Jobs whose works fit in one call of the engine. */
struct group {
    size_t count, works;
    bool has_taps;
    struct fs_job *jobs[FS_MAX_BATCH];
};

static uint32_t claim_count(const struct fs_job *job)
{
    return job->claims ? job->claims->count : 0;
}

static bool is_tap(const struct fs_frame_claim *claim)
{
    return claim->recording->request.has_stream;
}

static void fail(struct fs_job *job, const char *what, const struct fs_error *cause)
{
    struct fs_error error;
    fs_fail(&error, FS_INTERNAL, "%s: %s", what, cause->message);
    fs_job_fail(job, &error);
}

/* False if the job has failed. */
static bool start_recordings(const struct fs_lane *lane, struct fs_job *job)
{
    for (uint32_t i = 0; i < claim_count(job) && !lane->fault->broken; i++) {
        struct fs_frame_claim *claim = &job->claims->all[i];
        struct fs_error cause;
        claim->skipped = !fs_recording_start(claim->recording, &cause);
        if (claim->skipped && !is_tap(claim)) {
            fail(job, "the recording could not start, and has ended", &cause);
            return false;
        }
    }
    return true;
}

static size_t list_works(const struct group *group, bool with_taps, struct fs_work *works)
{
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct fs_job *job = group->jobs[i];
        struct fs_work work = job->work;
        if (fs_job_input(job)->data)
            work.mapping = fs_slot_mapping(fs_job_input(job));
        if (!work.plan->records) {
            works[count] = work;
            works[count++].totals_pinned = fs_slot_mapping(&job->results);
        }
        const struct fs_judging *judging = &job->plan->judging;
        if (judging->health) {
            works[count] = work;
            works[count].plan = judging->health;
            works[count++].totals = job->judging.data + judging->totals;
        }
        for (uint32_t k = 0; k < claim_count(job); k++) {
            struct fs_frame_claim *claim = &job->claims->all[k];
            if (!claim->skipped && (with_taps || !is_tap(claim)))
                works[count++] = (struct fs_work){.plan = claim->plan->plan,
                                                  .pixels = work.pixels,
                                                  .mapping = work.mapping,
                                                  .totals = claim->totals,
                                                  .recording = &claim->recording->totals};
        }
    }
    return count;
}

static bool run(const struct fs_lane *lane, const struct group *group, bool with_taps, struct fs_error *error)
{
    if (lane->fault->broken) {
        *error = lane->fault->cause;
        return false;
    }
    struct fs_work works[FS_MAX_BATCH];
    size_t count = list_works(group, with_taps, works);
    uint64_t scratch_bytes = 0;
    for (size_t i = 0; i < count; i++)
        scratch_bytes = FS_MAX(scratch_bytes, works[i].plan->scratch_bytes);
    /* The frames were charged for it. It is taken only now, so that the lanes reuse a few warm slots. */
    struct fs_slot scratch = {0};
    if (scratch_bytes && lane->engine->host_scratch &&
        !fs_pool_take(lane->pool, FS_PARTITION_PLAIN, scratch_bytes + FS_SCRATCH_SLACK, &scratch))
        return fs_fail(error, FS_INTERNAL, "out of memory for a frame's intermediate planes");
    for (size_t i = 0; i < count; i++)
        works[i].scratch = scratch.data;
    enum fs_outcome outcome = lane->engine->run(lane->engine, lane->index, works, count, error);
    fs_slot_free(&scratch);
    return fs_fault_check(lane->fault, outcome, error);
}

static void end_taps(const struct group *group, const struct fs_error *cause)
{
    for (size_t i = 0; i < group->count; i++) {
        for (uint32_t k = 0; k < claim_count(group->jobs[i]); k++) {
            struct fs_frame_claim *claim = &group->jobs[i]->claims->all[k];
            if (is_tap(claim)) {
                claim->skipped = true;
                fs_recording_abort(claim->recording, cause);
            }
        }
    }
}

static void look_at_health(const struct fs_job *job)
{
    const struct fs_judging *judging = &job->plan->judging;
    if (judging->health)
        fs_health_look(judging->health, job->judging.data + judging->totals,
                       fs_judging_view(judging, job->judging.data));
}

static void measure_group(const struct fs_lane *lane, struct group *group)
{
    struct fs_error cause, again;
    bool measured = run(lane, group, true, &cause);
    /* A camera must not lose a frame for the memory that a tap needs. */
    if (!measured && group->has_taps && run(lane, group, false, &again)) {
        end_taps(group, &cause);
        measured = true;
    }
    for (size_t i = 0; i < group->count; i++) {
        struct fs_job *job = group->jobs[i];
        struct fs_compressed *compressed = job->work.compressed;
        /* The host's way needs less of the engine's memory. */
        if (compressed && (measured ? compressed->declined : !lane->fault->broken)) {
            compressed->declined = true;
            job->work.compressed = NULL;
        } else if (measured) {
            job->measured = true;
            look_at_health(job);
            if (compressed)
                job->source->decoders->by_engine++;
        } else {
            fail(job, "the frame could not be measured", &cause);
        }
    }
}

unsigned fs_measure(const struct fs_lane *lane, struct fs_task **batch, size_t count)
{
    unsigned groups = 0;
    for (size_t next = 0; next < count;) {
        struct group group;
        group.count = group.works = group.has_taps = 0;
        for (; next < count; next++) {
            struct fs_job *job = FS_CONTAINER(batch[next], struct fs_job, task);
            uint32_t claims = claim_count(job), works = 1 + (job->plan->judging.health != NULL) + claims;
            if (group.works + works > FS_MAX_BATCH)
                break;
            if (!start_recordings(lane, job))
                continue;
            group.jobs[group.count++] = job;
            group.works += works;
            group.has_taps |= claims && is_tap(&job->claims->all[claims - 1]);
        }
        if (group.count)
            measure_group(lane, &group);
        groups += group.count > 0;
    }
    return groups;
}
