/* Memory on the card for batches that don't fit a lane's own. All lanes share it, and hold it only for a
 * batch. Unlike cudaFree(), giving it back doesn't wait for the other lanes' kernels. Any lane's thread may
 * call these. */
#pragma once

#include "gpu/check.h"

#include <stdatomic.h>

struct fs_gpu_scratch {
    cudaMemPool_t pool;            /* NULL on a virtual GPU that has no pools */
    atomic_uint_fast64_t trim_due; /* 0 while the pool keeps nothing */
};

bool fs_gpu_scratch_init(struct fs_gpu_scratch *scratch, struct fs_error *error);
void fs_gpu_scratch_destroy(struct fs_gpu_scratch *scratch);

cudaError_t fs_gpu_scratch_take(struct fs_gpu_scratch *scratch, void **memory, size_t bytes,
                                cudaStream_t stream);

/* Once the stream is idle. */
void fs_gpu_scratch_give(struct fs_gpu_scratch *scratch, void *memory, cudaStream_t stream);

/* Every few seconds, returns to the driver what was not needed since the time before. Call it often. */
void fs_gpu_scratch_trim(struct fs_gpu_scratch *scratch);

/* Returns all that no batch holds now. */
void fs_gpu_scratch_release(struct fs_gpu_scratch *scratch);
