/* One kernel finds each chunk's blocks, and the next decodes them all at once. */
#include "gpu/bslz4/tasks.h"
#include "gpu/warp.cuh"

#define FS_EACH_LANE(statement)                                                                              \
    do {                                                                                                     \
        uint32_t lane = lane_index();                                                                        \
        statement;                                                                                           \
        __syncwarp();                                                                                        \
    } while (0)
#include "gpu/bslz4/lz4.h"

constexpr uint32_t WINDOW_BYTES = 16384, WINDOW_LOADS = WINDOW_BYTES / sizeof(uint4) + 1;
constexpr uint32_t LOADERS = FS_BSLZ4_FINDING_THREADS - FS_GPU_WARP;

/* A window has 16 bytes of the next, so that a length that starts in it is whole. */
static FS_DEVICE void load_window(uint4 *window, const fs_bslz4_task &chunk, uint32_t start)
{
    constexpr uint32_t EACH = (WINDOW_LOADS + LOADERS - 1) / LOADERS;
    uint4 loaded[EACH];
#pragma unroll
    for (uint32_t k = 0, i = threadIdx.x - FS_GPU_WARP; k < EACH; k++, i += LOADERS) {
        bool inside = i < WINDOW_LOADS && start + i * sizeof(uint4) < chunk.size;
        loaded[k] = inside ? __ldg((const uint4 *)(chunk.bytes + start) + i) : uint4{};
    }
#pragma unroll
    for (uint32_t k = 0, i = threadIdx.x - FS_GPU_WARP; k < EACH; k++, i += LOADERS)
        if (i < WINDOW_LOADS)
            window[i] = loaded[k];
}

/* Each length leads to the next, thousands of times. From device memory, or on the host, each step would be a
 * cache miss. So one thread follows them through shared memory, while the other warps fetch the next window.
 * It reads only the low half of a length, and decode_blocks() checks the rest. */
static __global__ void __launch_bounds__(FS_BSLZ4_FINDING_THREADS) find_blocks(const fs_gpu_launch launch)
{
    __shared__ uint4 windows[2][WINDOW_LOADS];
    const fs_bslz4_task chunk = *(const fs_bslz4_task *)launch.tasks[blockIdx.x].coded;
    uint32_t at = FS_BSLZ4_HEADER_BYTES, block = 0;
    for (uint32_t step = 0, end = 0; end < chunk.size + WINDOW_BYTES; step++, end += WINDOW_BYTES) {
        if (threadIdx.x >= FS_GPU_WARP) {
            load_window(windows[step % 2], chunk, end);
        } else if (threadIdx.x == 0) {
            const uint8_t *window = (const uint8_t *)windows[(step + 1) % 2];
            for (; at < end && block < chunk.layout.blocks; block++) {
                const uint8_t *length = window + at % WINDOW_BYTES;
                chunk.starts[block] = at;
                at += FS_BSLZ4_LENGTH_BYTES + length[2] * 256 + length[3];
            }
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        bool whole = block == chunk.layout.blocks && at + chunk.layout.plain_bytes == chunk.size;
        chunk.starts[chunk.layout.blocks] = whole ? at : 0;
        *chunk.declined = !whole;
    }
}

/* One byte of each of a group's 8 samples, from that byte's 8 planes. */
static FS_DEVICE uint2 transpose_group(const uint8_t *planes, uint32_t plane_bytes)
{
    uint32_t halves[2] = {};
#pragma unroll
    for (uint32_t bit = 0; bit < 8; bit++)
        halves[bit / 4] |= (uint32_t)planes[bit * plane_bytes] << bit % 4 * 8;
#pragma unroll
    for (uint32_t &half : halves) {
        uint32_t different = (half ^ half >> 7) & 0x00AA00AA;
        half ^= different ^ different << 7;
        different = (half ^ half >> 14) & 0x0000CCCC;
        half ^= different ^ different << 14;
    }
    return {(halves[0] & 0x0F0F0F0F) | (halves[1] << 4 & 0xF0F0F0F0),
            (halves[0] >> 4 & 0x0F0F0F0F) | (halves[1] & 0xF0F0F0F0)};
}

static FS_DEVICE uint4 interleave_bytes(uint2 low, uint2 high)
{
    return {__byte_perm(low.x, high.x, 0x5140), __byte_perm(low.x, high.x, 0x7362),
            __byte_perm(low.y, high.y, 0x5140), __byte_perm(low.y, high.y, 0x7362)};
}

static FS_DEVICE uint4 interleave_words(uint2 low, uint2 high)
{
    return {__byte_perm(low.x, high.x, 0x5410), __byte_perm(low.x, high.x, 0x7632),
            __byte_perm(low.y, high.y, 0x5410), __byte_perm(low.y, high.y, 0x7632)};
}

/* A lane takes a group of 8 samples at a time, which is one byte of each plane. */
static FS_DEVICE void unshuffle(const uint8_t *planes, uint32_t bytes, uint32_t sample_bytes, uint8_t *pixels)
{
    uint32_t groups = bytes / 8 / sample_bytes;
    for (uint32_t group = lane_index(); group < groups; group += FS_GPU_WARP) {
        auto byte = [&](uint32_t which) {
            return transpose_group(planes + which * 8 * groups + group, groups);
        };
        if (sample_bytes == 1) {
            ((uint2 *)pixels)[group] = byte(0);
        } else if (sample_bytes == 2) {
            ((uint4 *)pixels)[group] = interleave_bytes(byte(0), byte(1));
        } else {
            uint4 low = interleave_bytes(byte(0), byte(1)), high = interleave_bytes(byte(2), byte(3));
            ((uint4 *)pixels)[2 * group] = interleave_words({low.x, low.y}, {high.x, high.y});
            ((uint4 *)pixels)[2 * group + 1] = interleave_words({low.z, low.w}, {high.z, high.w});
        }
    }
}

static FS_KERNEL decode_blocks(const fs_gpu_launch launch)
{
    __shared__ uint4 memory[FS_BSLZ4_TILE_BYTES / sizeof(uint4)];
    uint32_t tile = blockIdx.x;
    const fs_bslz4_task chunk = *(const fs_bslz4_task *)find_task(launch, tile)->coded;
    const fs_bslz4_layout &layout = chunk.layout;
    uint32_t warp = warp_index(), block = tile * chunk.blocks_in_tile + warp;
    if (warp >= chunk.blocks_in_tile || block >= layout.blocks || !chunk.starts[layout.blocks])
        return;

    uint32_t start = chunk.starts[block] + FS_BSLZ4_LENGTH_BYTES, end = chunk.starts[block + 1];
    uint32_t wanted = fs_bslz4_block_bytes(&layout, block);
    const uint8_t *packed = chunk.bytes + start;
    uint8_t *planes = (uint8_t *)memory + warp * layout.block_bytes;
    if (__ldg(packed - 4) | __ldg(packed - 3) || end - start > fs_bslz4_most_packed(wanted) ||
        !fs_lz4_decode(packed, end - start, planes, wanted)) {
        *chunk.declined = 1;
        return;
    }
    uint8_t *pixels = chunk.pixels + (uint64_t)block * layout.block_bytes;
    unshuffle(planes, wanted, layout.sample_bytes, pixels);
    if (block == layout.blocks - 1)
        fs_lz4_copy_bytes(pixels + wanted, chunk.bytes + end, layout.plain_bytes, lane_index());
}

const void *const fs_bslz4_kernels[FS_BSLZ4_KERNELS + 1] = {(const void *)find_blocks,
                                                            (const void *)decode_blocks, nullptr};
