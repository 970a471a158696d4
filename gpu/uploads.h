/* The copies that take a batch to the device. Frames that are neighbours in pinned memory share one. */
#pragma once

#include "gpu/check.h"
#include "stats/engine.h"

struct fs_gpu_uploads {
    uint64_t bytes;                 /* of device memory for the frames... */
    uint64_t offsets[FS_MAX_BATCH]; /* ...and where in it each goes */

    size_t count;
    uint64_t copy_offsets[FS_MAX_BATCH];
    const void *from[FS_MAX_BATCH];
    size_t sizes[FS_MAX_BATCH];
    bool pinned[FS_MAX_BATCH];
};

/* What a lane lends its uploads. */
struct fs_gpu_link {
    cudaStream_t stream;
    const cudaEvent_t *pacing; /* NULL, or two events: a large frame then goes in pieces */
    uint8_t *bounce;           /* pinned memory, through which frames pass that are not */
    size_t bounce_bytes;
};

void fs_gpu_uploads_plan(struct fs_gpu_uploads *uploads, const struct fs_work *batch, size_t count);

/* It waits for all but the last of any pieces. */
bool fs_gpu_uploads_start(const struct fs_gpu_uploads *uploads, uint8_t *device,
                          const struct fs_gpu_link *link, struct fs_error *error);
