#include "gpu/scratch.h"

#include "stats/clock.h"

#define TRIM_EVERY (5 * FS_SECOND)

bool fs_gpu_scratch_init(struct fs_gpu_scratch *scratch, struct fs_error *error)
{
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location.type = cudaMemLocationTypeDevice};
    int supported = 0;
    if (!FS_CUDA(error, cudaGetDevice, &properties.location.id) ||
        !FS_CUDA(error, cudaDeviceGetAttribute, &supported, cudaDevAttrMemoryPoolsSupported,
                 properties.location.id))
        return false;
    /* The pool keeps what is freed until it is trimmed, and never makes one lane wait for another. */
    return !supported || (FS_CUDA(error, cudaMemPoolCreate, &scratch->pool, &properties) &&
                          FS_CUDA(error, cudaMemPoolSetAttribute, scratch->pool,
                                  cudaMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}) &&
                          FS_CUDA(error, cudaMemPoolSetAttribute, scratch->pool,
                                  cudaMemPoolReuseAllowInternalDependencies, &(int){0}));
}

void fs_gpu_scratch_destroy(struct fs_gpu_scratch *scratch)
{
    if (scratch->pool)
        cudaMemPoolDestroy(scratch->pool);
}

cudaError_t fs_gpu_scratch_take(struct fs_gpu_scratch *scratch, void **memory, size_t bytes,
                                cudaStream_t stream)
{
    if (!scratch->pool)
        return cudaMalloc(memory, bytes);
    return cudaMallocFromPoolAsync(memory, bytes, scratch->pool, stream);
}

void fs_gpu_scratch_give(struct fs_gpu_scratch *scratch, void *memory, cudaStream_t stream)
{
    if (!scratch->pool) {
        cudaFree(memory);
        return;
    }
    /* The pool trims only what the host has seen to be free. */
    cudaFreeAsync(memory, stream);
    cudaStreamSynchronize(stream);
    atomic_compare_exchange_strong(&scratch->trim_due, &(uint_fast64_t){0}, fs_now() + TRIM_EVERY);
}

void fs_gpu_scratch_trim(struct fs_gpu_scratch *scratch)
{
    uint_fast64_t due = scratch->trim_due;
    if (!due || fs_now() < due || !atomic_compare_exchange_strong(&scratch->trim_due, &due, 0))
        return;
    uint64_t needed = 0;
    cudaMemPoolGetAttribute(scratch->pool, cudaMemPoolAttrUsedMemHigh, &needed);
    cudaMemPoolSetAttribute(scratch->pool, cudaMemPoolAttrUsedMemHigh, &(uint64_t){0});
    cudaMemPoolTrimTo(scratch->pool, needed);
    if (needed)
        scratch->trim_due = fs_now() + TRIM_EVERY;
}

void fs_gpu_scratch_release(struct fs_gpu_scratch *scratch)
{
    if (scratch->pool)
        cudaMemPoolTrimTo(scratch->pool, 0);
}
