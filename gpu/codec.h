/* What a decoder of compressed frames gives the CUDA engine. Its kernels run after a batch's upload, and
 * before those that measure. */
#pragma once

#include "gpu/check.h"
#include "gpu/frame.h"
#include "stats/engine.h"

/* One compressed frame of a batch. The device's addresses are NULL while the batch is being sized. */
struct fs_gpu_coded {
    struct fs_compressed *compressed; /* `declined` is false at first, and the host may set it too */
    const struct fs_frame *frame;
    const uint8_t *bytes; /* aligned to FS_GPU_CHUNK; FS_GPU_OVERREAD more can be read */
    /* Aligned to FS_GPU_PART_ALIGN. A declined frame's may stay unwritten, but its client can see what is
     * written, so that must not come from what other frames left in memory. */
    uint8_t *pixels;
    uint32_t *declined; /* 0 until a kernel sets it */
};

struct fs_gpu_codec_memory {
    struct fs_gpu_arena table; /* what the host tells the kernels... */
    uint8_t *host_table;       /* ...is written here, at the same offsets; NULL while sizing */
    struct fs_gpu_arena spare; /* the kernels' own, not cleared */
};

struct fs_gpu_codec {
    /* As the engine's `can_decode`, but it sets only the kernels' `cost`, and the `bytes` of table and spare
     * memory. */
    bool (*estimate)(const struct fs_compressed *compressed, const struct fs_frame *frame,
                     struct fs_decoding *decoding);

    size_t state_bytes; /* each lane keeps this much for the next two */

    /* Called twice for a batch: to size it, and then to write its table. It takes the same memory both times,
     * although a client may have changed its bytes. `count` is not 0. */
    void (*describe)(void *state, const struct fs_gpu_coded *frames, size_t count,
                     struct fs_gpu_codec_memory *memory);

    bool (*launch)(const void *state, cudaStream_t stream, struct fs_error *error);

    const void *const *kernels; /* to load at the start; NULL ends them */
};

extern const struct fs_gpu_codec fs_gpu_jpeg_codec, fs_gpu_bslz4_codec;
