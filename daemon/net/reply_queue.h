/* Keeps a connection's answers in the order of its messages, however the pipeline finishes them. */
#pragma once

#include "daemon/batch/job.h"

struct fs_connection;

struct fs_reply_queue {
    STAILQ_HEAD(, fs_job) jobs;
    uint32_t pending;         /* those of them that are frames to measure */
    uint64_t ready_bytes;     /* the memory of those that are ready lines */
    bool abandoned;           /* the pipeline still has some of its jobs, and will never be waited for */
    struct fs_stream *stream; /* of the last frame */

    /* The last measured frame, if it had `motion`. */
    struct fs_shared_plan *recipe_before;
    struct fs_slot totals_before;
};

void fs_reply_queue_add_frame(struct fs_connection *connection, struct fs_job *job);
void fs_reply_queue_add_line(struct fs_connection *connection, const char *line, size_t bytes);

/* `label` is NULL for an error that isn't a frame's. */
void fs_reply_queue_add_error(struct fs_connection *connection, const struct fs_label *label,
                              const struct fs_error *error);

/* Passes the finished answers at the front to the output, watchers and `status`. False if there were none. */
bool fs_reply_queue_retire(struct fs_connection *connection);

/* After the last answer. */
void fs_reply_queue_finish(struct fs_connection *connection);
