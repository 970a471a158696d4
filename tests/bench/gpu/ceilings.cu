#include <stddef.h>
#include <stdint.h>

/* A plain read: four 16-byte loads for each thread, and a store that noise never makes. */
static __global__ void read_memory(const uint4 *memory, uint32_t *sink)
{
    uint32_t mixed = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint4 chunk = memory[((size_t)blockIdx.x * 4 + i) * blockDim.x + threadIdx.x];
        mixed |= chunk.x ^ chunk.y ^ chunk.z ^ chunk.w;
    }
    if (mixed == 1)
        *sink = mixed;
}

extern "C" const void *const bench_read_kernel = (const void *)read_memory;
