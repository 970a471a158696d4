/* Copies between the host and the card. */
#pragma once

#include "gpu/check.h"
#include "gpu/uploads.h"

/* What a lane lends its uploads. */
struct fs_gpu_link {
    cudaStream_t stream;
    const cudaEvent_t *pacing; /* NULL, or two events: a large frame then goes in pieces */
    uint8_t *bounce;           /* pinned memory, through which frames pass that are not */
    size_t bounce_bytes;
};

/* Of pinned memory, all in one direction. */
struct fs_gpu_copies {
    size_t count;
    void *to[FS_MAX_BATCH];
    const void *from[FS_MAX_BATCH];
    size_t sizes[FS_MAX_BATCH];
};

static inline void fs_gpu_add_copy(struct fs_gpu_copies *copies, void *to, const void *from, size_t bytes)
{
    copies->to[copies->count] = to;
    copies->from[copies->count] = from;
    copies->sizes[copies->count++] = bytes;
}

bool fs_gpu_copy(const struct fs_gpu_copies *copies, enum cudaMemcpyKind kind, cudaStream_t stream,
                 struct fs_error *error);

/* It waits for all but the last of any pieces. */
bool fs_gpu_upload(const struct fs_gpu_uploads *uploads, uint8_t *device, const struct fs_gpu_link *link,
                   struct fs_error *error);
