/* Two kernels find each chunk's blocks, and the third decodes them all at once. */
#include "gpu/bslz4/tasks.h"
#include "gpu/warp.cuh"

#define FS_EACH_LANE(statement)                                                                              \
    do {                                                                                                     \
        uint32_t lane = lane_index();                                                                        \
        statement;                                                                                           \
        __syncwarp();                                                                                        \
    } while (0)
#include "gpu/bslz4/lz4.h"

/* Each length leads to the next, thousands of times, and each step waits for memory. So a chunk is cut into
 * segments, which are followed all at once from a guess at their first length. */
struct Chain {
    const uint8_t *bytes;
    uint32_t limit; /* where the blocks must end */
    uint32_t block_bytes, blocks, segment_bytes;

    FS_DEVICE explicit Chain(const fs_bslz4_task &chunk)
        : bytes(chunk.bytes), limit(chunk.size - chunk.layout.plain_bytes),
          block_bytes(chunk.layout.block_bytes), blocks(chunk.layout.blocks),
          segment_bytes(limit / FS_BSLZ4_SEGMENTS + 1)
    {
    }

    FS_DEVICE uint32_t start_of(uint32_t segment) const
    {
        return min(FS_BSLZ4_HEADER_BYTES + segment * segment_bytes, limit);
    }

    /* It reads only the low half of a length, and decode_blocks() checks the rest. */
    FS_DEVICE uint32_t after(uint32_t at) const
    {
        return at + FS_BSLZ4_LENGTH_BYTES + __ldg(bytes + at + 2) * 256 + __ldg(bytes + at + 3);
    }

    /* Whether a likely length lies here, and leads to more of them. */
    FS_DEVICE bool is_likely(uint32_t at) const
    {
        for (uint32_t link = 0; link < FS_BSLZ4_LIKELY_LINKS && at < limit; link++) {
            uint32_t next = after(at), length = next - at - FS_BSLZ4_LENGTH_BYTES;
            if (__ldg(bytes + at) | __ldg(bytes + at + 1) || length > fs_bslz4_most_packed(block_bytes) ||
                (length <= block_bytes / 255 && next != limit))
                return false;
            at = next;
        }
        return at <= limit;
    }

    /* A warp looks for it no further than a block can reach. */
    FS_DEVICE uint32_t guess_entry(uint32_t start, uint32_t end) const
    {
        uint32_t reach = min(end, start + FS_BSLZ4_LENGTH_BYTES + fs_bslz4_most_packed(block_bytes));
        for (uint32_t at = start; at < reach; at += FS_GPU_WARP)
            if (uint32_t votes = __ballot_sync(ALL_LANES, is_likely(at + lane_index())))
                return at + __ffs(votes) - 1;
        return end;
    }

    /* It stops early only if the chunk has too many blocks. */
    FS_DEVICE fs_bslz4_segment follow(uint32_t entry, uint32_t end, uint32_t blocks_before) const
    {
        fs_bslz4_segment segment = {entry, entry, 0};
        for (; segment.exit < end && blocks_before + segment.blocks <= blocks; segment.blocks++)
            segment.exit = after(segment.exit);
        return segment;
    }
};

/* A warp for each segment. */
static FS_KERNEL guess_blocks(const fs_gpu_launch launch)
{
    uint32_t warp = blockIdx.x * FS_GPU_WARPS + warp_index(), segment = warp % FS_BSLZ4_SEGMENTS;
    const fs_bslz4_task chunk = *(const fs_bslz4_task *)launch.tasks[warp / FS_BSLZ4_SEGMENTS].coded;
    const Chain chain(chunk);
    uint32_t end = chain.start_of(segment + 1), entry = chain.guess_entry(chain.start_of(segment), end);
    if (lane_index() == 0)
        chunk.segments[segment] = chain.follow(entry, end, 0);
}

/* A thread block for each chunk. One thread joins the segments, and follows again those whose guess was
 * wrong. Then a thread for each notes its blocks. */
static __global__ void __launch_bounds__(FS_BSLZ4_SEGMENTS) find_blocks(const fs_gpu_launch launch)
{
    __shared__ fs_bslz4_segment segments[FS_BSLZ4_SEGMENTS];
    __shared__ uint32_t first_blocks[FS_BSLZ4_SEGMENTS];
    const fs_bslz4_task chunk = *(const fs_bslz4_task *)launch.tasks[blockIdx.x].coded;
    const Chain chain(chunk);
    segments[threadIdx.x] = chunk.segments[threadIdx.x];
    __syncthreads();
    bool whole = false;
    if (threadIdx.x == 0) {
        uint32_t at = FS_BSLZ4_HEADER_BYTES, block = 0;
        for (uint32_t i = 0; i < FS_BSLZ4_SEGMENTS; i++) {
            fs_bslz4_segment segment = segments[i];
            if (segment.entry != at)
                segments[i] = segment = chain.follow(at, chain.start_of(i + 1), block);
            first_blocks[i] = block;
            block += segment.blocks;
            at = segment.exit;
        }
        whole = block == chain.blocks && at == chain.limit;
        chunk.starts[chain.blocks] = whole ? at : 0;
        *chunk.declined = !whole;
    }
    if (!__syncthreads_or(whole))
        return;
    const fs_bslz4_segment own = segments[threadIdx.x];
    uint32_t *starts = chunk.starts + first_blocks[threadIdx.x];
    for (uint32_t i = 0, at = own.entry; i < own.blocks; i++, at = chain.after(at))
        starts[i] = at;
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

const void *const fs_bslz4_kernels[FS_BSLZ4_KERNELS + 1] = {
    (const void *)guess_blocks, (const void *)find_blocks, (const void *)decode_blocks, nullptr};
