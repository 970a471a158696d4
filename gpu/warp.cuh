/* Finding a tile's task, and sums across a warp. */
#pragma once

#include "gpu/tasks.h"

#define FS_DEVICE __device__ __forceinline__
#define FS_KERNEL __global__ void __launch_bounds__(FS_GPU_THREADS)

constexpr uint32_t ALL_LANES = 0xffffffff;

static FS_DEVICE uint32_t lane_index()
{
    return threadIdx.x % FS_GPU_WARP;
}

/* Through a shuffle, so that the compiler knows that the whole warp has one value. */
static FS_DEVICE uint32_t warp_index()
{
    return __shfl_sync(ALL_LANES, threadIdx.x / FS_GPU_WARP, 0);
}

static FS_DEVICE void prefetch(const uint8_t *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Returns NULL past the launch's end; otherwise makes `tile` count from its task's first. */
static FS_DEVICE const fs_gpu_task *find_task(const fs_gpu_launch &launch, uint32_t &tile)
{
    tile += launch.first_tile;
    if (tile >= launch.end_tile)
        return nullptr;
    /* The first guess is right when the frames are alike. */
    uint32_t low = 0, high = launch.task_count - 1;
    uint32_t guess = min((uint32_t)(((float)tile + 0.5F) * launch.tasks_per_tile), high);
    for (;; guess = (low + high) / 2) {
        const fs_gpu_task *task = launch.tasks + guess;
        uint32_t first = task->first_tile, end = task->end_tile;
        if (tile < first) {
            high = guess - 1;
        } else if (tile >= end) {
            low = guess + 1;
        } else {
            tile -= first;
            return task;
        }
    }
}

static FS_DEVICE const fs_gpu_task *find_warp_task(const fs_gpu_launch &launch, uint32_t &tile)
{
    tile = blockIdx.x * FS_GPU_WARPS + warp_index();
    return find_task(launch, tile);
}

template <class Value>
static FS_DEVICE Value warp_sum(Value value)
{
    for (int distance = FS_GPU_WARP / 2; distance; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

#if __CUDA_ARCH__ >= 800
static FS_DEVICE uint32_t warp_sum(uint32_t value)
{
    return __reduce_add_sync(ALL_LANES, value);
}
#endif

static FS_DEVICE void add_atomically(uint32_t *total, uint32_t value)
{
    atomicAdd(total, value);
}

static FS_DEVICE void add_atomically(uint64_t *total, uint64_t value)
{
    atomicAdd((unsigned long long *)total, (unsigned long long)value);
}

static FS_DEVICE void add_atomically(double *total, double value)
{
    atomicAdd(total, value);
}

static FS_DEVICE void add_atomically(fs_total *total, uint64_t value)
{
    add_atomically(&total->whole, value);
}

static FS_DEVICE void add_atomically(fs_total *total, uint32_t value)
{
    add_atomically(&total->whole, value);
}

static FS_DEVICE void add_atomically(fs_total *total, double value)
{
    add_atomically(&total->real, value);
}

/* Adds every lane's value to a total in device memory. */
template <class Total, class Value>
static FS_DEVICE void add_warp(Total *total, Value value)
{
    value = warp_sum(value);
    if (lane_index() == 0) {
        __builtin_assume(__isGlobal(total));
        add_atomically(total, value);
    }
}

template <class Value>
static FS_DEVICE Value warp_max(Value value)
{
    for (int distance = FS_GPU_WARP / 2; distance; distance /= 2)
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

template <class Value>
static FS_DEVICE void max_warp(Value *total, Value value)
{
    value = warp_max(value);
    if (lane_index() == 0)
        atomicMax(total, value);
}
