/* Decides whether a frame may come in, and charges for all that it will need before any of it is taken. It
 * runs on the connection's loop. */
#pragma once

#include "daemon/batch/job.h"
#include "daemon/memory/attachments.h"
#include "daemon/stream/stream.h"

/* What admission uses of a connection. */
struct fs_admitter {
    struct fs_job_source *source;
    struct fs_stream *stream;
    const struct fs_attachments *attachments;
    const struct fs_limits *limits;
    enum fs_partition partition; /* for what the engine copies */
};

enum fs_admission { FS_ADMITTED, FS_DEFERRED, FS_REFUSED };

/* With neither `pixels` nor `encoded`, the job gets a slot for bytes that are still to come. */
struct fs_admission_request {
    struct fs_label label;
    const struct fs_header *header;
    const uint8_t *pixels;
    const void *mapping;
    struct fs_encoded *encoded; /* probed */
    uint64_t held_bytes;        /* the charge for its slot, if it has one; both pass to the job */
};

enum fs_admission fs_admit(const struct fs_admitter *admitter, const struct fs_admission_request *request,
                           struct fs_job **job, struct fs_error *error);

/* Charges for more of a frame that holds `held_bytes`. With none held, it also needs a place among the
 * pending. */
enum fs_admission fs_admit_bytes(const struct fs_admitter *admitter, uint64_t bytes, uint64_t held_bytes,
                                 struct fs_error *error);
