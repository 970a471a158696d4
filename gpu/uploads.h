/* The copies that take a batch to the device. Frames that are neighbours in pinned memory share one. */
#pragma once

#include "gpu/check.h"
#include "stats/engine.h"

struct fs_gpu_uploads {
    uint64_t bytes;                 /* of device memory for the frames... */
    uint64_t offsets[FS_MAX_BATCH]; /* ...and where in it each goes */

    size_t count;
    uint64_t copy_offsets[FS_MAX_BATCH];
    void *to[FS_MAX_BATCH + 1];
    const void *from[FS_MAX_BATCH + 1];
    size_t sizes[FS_MAX_BATCH + 1];
};

/* In this order. There is room to add one copy. */
void fs_gpu_uploads_plan(struct fs_gpu_uploads *uploads, const struct fs_work *batch, size_t count);
void fs_gpu_uploads_place(struct fs_gpu_uploads *uploads, uint8_t *device);
void fs_gpu_uploads_add(struct fs_gpu_uploads *uploads, void *to, const void *from, size_t bytes);
bool fs_gpu_uploads_start(struct fs_gpu_uploads *uploads, cudaStream_t stream, struct fs_error *error);
