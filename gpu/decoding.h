/* The compressed frames of a batch, which codecs turn into pixels on the device. */
#pragma once

#include "gpu/codec.h"

#define FS_GPU_FIRST_CODEC (FS_UNCOMPRESSED + 1)
#define FS_GPU_CODECS (FS_BSLZ4 + 1)

/* By enum fs_compression. */
extern const struct fs_gpu_codec *const fs_gpu_codecs[FS_GPU_CODECS];

struct fs_gpu_decoding {
    void *states[FS_GPU_CODECS];
    const struct fs_work *batch;
    size_t work_count;

    size_t count;
    struct fs_gpu_coded frames[FS_MAX_BATCH]; /* sorted by codec */
    size_t starts[FS_GPU_CODECS + 1];         /* of each codec's frames */
    size_t first_works[FS_MAX_BATCH];

    /* Multiples of FS_GPU_PART_ALIGN. The spare memory holds the pixels too. */
    uint64_t table_bytes, flag_bytes, spare_bytes;
};

/* Where those parts go. The flags must be cleared before the kernels run. */
struct fs_gpu_decoding_memory {
    uint8_t *host_table, *table, *flags, *spare;
};

/* The engine's `can_decode`, but for `work`. */
bool fs_gpu_estimate_decoding(const struct fs_compressed *compressed, const struct fs_frame *frame,
                              struct fs_decoding *decoding);

/* It must be zeroed. False if memory ran out; destroy it even so. */
bool fs_gpu_decoding_init(struct fs_gpu_decoding *decoding);
void fs_gpu_decoding_destroy(struct fs_gpu_decoding *decoding);

/* Finds a batch's compressed frames, and the sizes. */
void fs_gpu_decoding_size(struct fs_gpu_decoding *decoding, const struct fs_work *batch, size_t count);

/* Writes the table. Where a work is compressed, its frame's `input` changes from the bytes to the pixels. */
void fs_gpu_decoding_write(struct fs_gpu_decoding *decoding, struct fs_gpu_frame *frames,
                           const struct fs_gpu_decoding_memory *memory);

bool fs_gpu_decoding_launch(const struct fs_gpu_decoding *decoding, cudaStream_t stream,
                            struct fs_error *error);

/* Sets `declined` from a copy of the flags. */
void fs_gpu_decoding_finish(const struct fs_gpu_decoding *decoding, const uint32_t *flags);
