#include "tests/simulated_gpu/arithmetic.cuh"

#include "tests/unit/gpu/sample_kernels.h"

static __device__ bool collectives_are_right()
{
    uint32_t lane = threadIdx.x % 32, half = lane < 16 ? 0xffff : 0xffff0000;
    bool right = __shfl_sync(~0U, lane * 0.5, 7) == 3.5;
    right &= __shfl_sync(~0U, lane, 9, 8) == lane / 8 * 8 + 1;
    right &= __shfl_up_sync(~0U, lane, 3) == (lane < 3 ? lane : lane - 3);
    right &= __shfl_down_sync(~0U, lane, 3, 16) == (lane % 16 > 12 ? lane : lane + 3);
    right &= __shfl_xor_sync(half, lane, 5) == (lane ^ 5);
    right &= __ballot_sync(half, lane % 2) == (half & 0xaaaaaaaa);
    right &= __any_sync(~0U, lane == 31) && !__all_sync(~0U, lane);
    right &= __syncthreads_count(lane == 0) == FS_GPU_WARPS;
#if __CUDA_ARCH__ >= 800
    right &= __match_any_sync(~0U, lane / 4) == 15U << lane / 4 * 4;
    right &= __reduce_add_sync(~0U, lane) == 496;
    right &= __reduce_min_sync(~0U, (int)lane - 5) == -5;
    right &= __reduce_max_sync(~0U, lane - 5) == ~0U;
#endif
    return right;
}

__global__ void fs_sample_kernel(fs_gpu_launch launch)
{
    __shared__ uint32_t shared[FS_GPU_THREADS];
    uint32_t *words = (uint32_t *)launch.tasks, index = blockIdx.x * blockDim.x + threadIdx.x;
    switch ((enum fs_sample_kernel)launch.pass) {
    case FS_COLLECTIVES:
        words[index] = collectives_are_right();
        break;
    case FS_COUNT_UNSAFELY:
        atomicExch(words, *words + 1);
        break;
    case FS_TAKE_TICKETS:
        if (index)
            words[index] = atomicAdd(words, 1);
        break;
    case FS_READ_SHARED:
        words[index] = shared[threadIdx.x];
        __syncthreads();
        shared[threadIdx.x] = 0;
        break;
    case FS_LOAD_MISALIGNED:
        *words = __ldg((const uint4 *)(words + 1)).x;
        break;
    case FS_LOAD_PAST_THE_END:
        *words = __ldg(words + index + 1);
        break;
    case FS_MISS_A_BARRIER:
        if (threadIdx.x != 77)
            __syncthreads();
        break;
    case FS_MISS_A_SHUFFLE:
        words[index] = index % 2 && __shfl_sync(~0U, index, 1);
        break;
    case FS_SPLIT_A_BARRIER:
        if (threadIdx.x < 32)
            __syncthreads();
        else
            __syncthreads();
        break;
    case FS_SPLIT_A_SHUFFLE:
        if (index % 2)
            words[index] = __shfl_sync(~0U, index, 1);
        else
            words[index] = __shfl_sync(~0U, index, 0);
        break;
    }
}
