/* The copies that take a batch to the device. Frames that are neighbours in pinned memory share one. */
#pragma once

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

void fs_gpu_uploads_plan(struct fs_gpu_uploads *uploads, const struct fs_work *batch, size_t count);
