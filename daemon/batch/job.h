/* One place in a connection's order of replies: a frame on its way, or a line that is ready. Its loop owns
 * it, except from fs_pipeline_submit() until `done`. */
#pragma once

#include "daemon/base/thread_pool.h"
#include "daemon/base/wakeup.h"
#include "daemon/memory/pool.h"
#include "daemon/stream/registry.h"
#include "daemon/stream/shared_plan.h"
#include "decode/jpeg.h"

/* Every frame's line has room for an error with this much of its message. */
#define FS_JOB_MESSAGE 300

/* A connection as the pipeline sees it. */
struct fs_job_source {
    struct fs_wakeup wakeup;
    struct fs_task_queue workers, engine;
};

/* Bytes that wait to be sent, at the start of the slot that holds them. */
struct fs_block {
    STAILQ_ENTRY(fs_block) link;
    struct fs_slot slot;
    char *text;
    size_t bytes, room;
    uint64_t charge; /* to the connection's account */
};

struct fs_job_jpeg {
    const uint8_t *bytes; /* NULL if the frame is no JPEG */
    size_t size;
    struct fs_slot slot; /* the bytes, or room for a copy of those in an attached buffer */
    struct fs_jpeg_shape shape;
    char warning[FS_MAX_WARNING];
};

struct fs_job {
    struct fs_block block; /* the job's slot also holds its label and its line */
    STAILQ_ENTRY(fs_job) link;
    struct fs_task task;
    struct fs_job_source *source;
    atomic_bool done;
    bool is_frame; /* it used up a `seq` */
    bool quiet;    /* its line is not for the sender */
    bool measured;
    enum fs_verdict verdict;
    uint64_t completed_at;

    struct fs_shared_plan *shared_plan; /* NULL for a ready line */
    uint64_t charge;                    /* for all but its own slot */
    struct fs_slot pixels, results;
    struct fs_job_jpeg jpeg;
    struct fs_work work;
    struct fs_report report;
    struct fs_reply reply;
};

/* The bytes of a job's own slot. `label` may be NULL. */
uint64_t fs_job_bytes(const struct fs_label *label, uint64_t line_bytes, uint64_t brief_bytes);

/* NULL if memory ran out. */
struct fs_job *fs_job_create(struct fs_pool *pool, const struct fs_label *label, uint64_t line_bytes,
                             uint64_t brief_bytes);

/* Gives back all but the job's own slot. */
void fs_job_strip(struct fs_pool *pool, struct fs_job *job);

/* Makes an error the frame's line. */
void fs_job_fail(struct fs_job *job, const struct fs_error *error);
