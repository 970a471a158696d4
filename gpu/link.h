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

/* It waits for all but the last of any pieces. */
bool fs_gpu_upload(const struct fs_gpu_uploads *uploads, uint8_t *device, const struct fs_gpu_link *link,
                   struct fs_error *error);
