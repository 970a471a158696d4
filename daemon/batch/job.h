/* One place in a connection's order of replies: a frame on its way, or a line that is ready. Its loop owns
 * it, except while the pipeline has it, which ends when `done` is set. */
#pragma once

#include "daemon/base/thread_pool.h"
#include "daemon/batch/decoding.h"
#include "daemon/memory/block.h"
#include "daemon/stream/stream.h"

/* Every frame's line has room for an error with this much of its message. */
#define FS_JOB_MESSAGE 300

/* A connection as its jobs see it. Other threads use only the pool, the decoders, the wakeup and the task
 * queues. */
struct fs_job_source {
    struct fs_pool *pool;
    struct fs_decoders *decoders;
    struct fs_account *account;
    struct fs_wakeup *wakeup;
    uint32_t pending; /* frames that were admitted and are not answered yet */
    struct fs_decline_rate declines;
    struct fs_task_queue workers[FS_COST_CLASSES], lanes[FS_COST_CLASSES];
};

/* What a worker does with a job. */
enum fs_job_step { FS_JOB_DECODE, FS_JOB_WRITE_LINE, FS_JOB_COPY_LINE };

struct fs_job {
    struct fs_block block; /* the job's slot also holds its label and its line */
    STAILQ_ENTRY(fs_job) link;
    struct fs_task task;
    struct fs_job_source *source;
    enum fs_job_step step;
    atomic_bool done;
    bool is_frame; /* it used up a `seq` */
    bool quiet;    /* its line is not for the sender */
    bool measured, judged;
    bool failed;      /* a check of a measured frame */
    bool has_history; /* its report has had the stream's, if it needs any */
    enum fs_verdict verdict;
    uint64_t completed_at;

    struct fs_shared_plan *plan; /* bound; NULL for a ready line */
    struct fs_claims *claims;    /* NULL unless it goes to a recording */
    uint64_t charge;             /* for all but its own slot */
    struct fs_slot pixels, results, judging;
    uint64_t results_bytes;
    struct fs_encoded encoded;
    struct fs_work work; /* it has `compressed` while the engine is to decode it */
    struct fs_report report;
    struct fs_reply reply;
    struct fs_applied_set set;    /* that a ready line answers */
    struct fs_watched_line *copy; /* of a long line, made off the loop */
};

void fs_job_source_init(struct fs_job_source *source, struct fs_pool *pool, struct fs_decoders *decoders,
                        struct fs_account *account);

/* Whether a worker must decode it before a lane can have it. */
static inline bool fs_job_awaits_decoding(const struct fs_job *job)
{
    return !job->work.pixels && !job->work.compressed;
}

/* The slot that the engine will read. It is empty if the frame is read in an attached buffer. */
static inline const struct fs_slot *fs_job_input(const struct fs_job *job)
{
    return job->work.compressed ? &job->encoded.slot : &job->pixels;
}

/* The bytes of a job's own slot. `label` may be NULL. */
uint64_t fs_job_bytes(const struct fs_label *label, uint64_t line_bytes, uint64_t brief_bytes);

/* The caller charges for it. NULL if memory ran out. */
struct fs_job *fs_job_create(struct fs_job_source *source, const struct fs_label *label, uint64_t line_bytes,
                             uint64_t brief_bytes);

/* Gives back all of an admitted frame but its block, and its place among the pending. */
void fs_job_strip(struct fs_job *job);

/* Gives back all of an admitted frame that was never submitted. */
void fs_job_cancel(struct fs_job *job);

/* Writes a measured frame's line, and reads its checks' figures. */
void fs_job_write_line(struct fs_job *job);

/* Makes an error the frame's line. */
void fs_job_fail(struct fs_job *job, const struct fs_error *error);
