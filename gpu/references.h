/* References and recordings, which stay on the card between batches. Any thread may call these. */
#pragma once

#include "gpu/scratch.h"
#include "gpu/tasks.h"
#include "stats/engine.h"

struct fs_gpu_references {
    cudaStream_t stream;
    struct fs_gpu_scratch memory; /* apart from the batches', which they would keep from being trimmed */
};

bool fs_gpu_references_init(struct fs_gpu_references *references, struct fs_error *error);
void fs_gpu_references_destroy(struct fs_gpu_references *references);

/* A reference's `resident` is its values on the card. */
enum fs_outcome fs_gpu_hold(struct fs_gpu_references *references, struct fs_reference *reference,
                            struct fs_error *error);

enum fs_outcome fs_gpu_start_recording(struct fs_gpu_references *references, struct fs_recording *recording,
                                       struct fs_error *error);
enum fs_outcome fs_gpu_finish_recording(struct fs_gpu_references *references,
                                        const struct fs_recording *recording, float *values,
                                        struct fs_error *error);

/* Takes a `resident` or a recording's `totals`. */
void fs_gpu_release(struct fs_gpu_references *references, void *memory);

struct fs_gpu_recording fs_gpu_recording_of(const struct fs_recording *recording);
