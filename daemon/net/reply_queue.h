/* Keeps a connection's answers in the order of its messages, however the pipeline finishes them. Each frame's
 * answer passes the stream's in-order hook on its way out. */
#pragma once

#include "daemon/batch/pipeline.h"
#include "daemon/stream/stream.h"

struct fs_reply_queue {
    struct fs_job_source *source;
    struct fs_stream *stream;
    struct fs_pipeline *pipeline;
    STAILQ_HEAD(, fs_job) jobs;
    uint32_t frames;      /* those of them that went to the pipeline */
    uint64_t ready_bytes; /* the memory of the others, which are ready lines */
    uint32_t abandoned;   /* jobs that the pipeline still has, and that will never be waited for */
    bool truncated;       /* the last frame proved so when it was decoded */
    bool out_of_memory;   /* a line could not be made, so no later one is */
};

void fs_reply_queue_init(struct fs_reply_queue *queue, struct fs_job_source *source, struct fs_stream *stream,
                         struct fs_pipeline *pipeline);

static inline bool fs_reply_queue_empty(const struct fs_reply_queue *queue)
{
    return STAILQ_EMPTY(&queue->jobs);
}

void fs_reply_queue_add_frame(struct fs_reply_queue *queue, struct fs_job *job);

/* Takes over the settings of `set`, which is all zeros unless the line answers one. */
void fs_reply_queue_add_line(struct fs_reply_queue *queue, const char *line,
                             const struct fs_applied_set *set);

/* Takes over a job that holds a finished line, and is charged. */
void fs_reply_queue_add_ready(struct fs_reply_queue *queue, struct fs_job *job);

/* `label` is NULL for an error that isn't a frame's. */
void fs_reply_queue_add_error(struct fs_reply_queue *queue, const struct fs_label *label,
                              const struct fs_error *error);

/* The first answer, or NULL if it isn't finished. The block is empty if the sender gets no replies. */
struct fs_block *fs_reply_queue_pop(struct fs_reply_queue *queue);

/* The same, but an unfinished frame gets `internal` with this cause. NULL if the queue is empty. */
struct fs_block *fs_reply_queue_abandon(struct fs_reply_queue *queue, const char *cause);
