/* The runtime's calls that allocate and pin. A pool keeps nothing, so each allocation is fresh and exact. */
#include "tests/simulated_gpu/memory.h"
#include "tests/simulated_gpu/stream.h"

#include <stdlib.h>

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return fs_sim_allocate(devPtr, size);
}

/* As on a card, freeing and unpinning wait for all streams. */
cudaError_t cudaFree(void *devPtr)
{
    cudaDeviceSynchronize();
    fs_sim_free(devPtr);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    (void)flags;
    return fs_sim_pin(ptr, size);
}

cudaError_t cudaHostUnregister(void *ptr)
{
    cudaDeviceSynchronize();
    fs_sim_unpin(ptr);
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps)
{
    (void)poolProps;
    *memPool = malloc(1); /* for LeakSanitizer to track */
    return *memPool ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool)
{
    free(memPool);
    return cudaSuccess;
}

static cudaError_t check_pool(cudaMemPool_t pool)
{
    return pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
{
    (void)attr, (void)value;
    return check_pool(memPool);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
{
    if (attr != cudaMemPoolAttrUsedMemHigh)
        return cudaErrorNotSupported;
    *(uint64_t *)value = 0;
    return check_pool(memPool);
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep)
{
    (void)minBytesToKeep;
    return check_pool(memPool);
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool, cudaStream_t stream)
{
    (void)stream;
    return memPool ? fs_sim_allocate(ptr, size) : cudaErrorInvalidValue;
}

static void run_free(void *argument)
{
    fs_sim_free(*(void **)argument);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    void **memory = fs_sim_operation(run_free, sizeof *memory);
    *memory = devPtr;
    return fs_sim_enqueue(hStream, memory);
}
