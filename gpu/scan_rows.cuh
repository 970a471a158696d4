/* Adding a lane's chunk of one row to its sums. */
#pragma once

#include "gpu/scan_tile.cuh"

/* One lane's sums of one channel. */
template <class Sample>
struct Sums {
    static constexpr uint32_t N = PER_CHUNK<Sample>;
    Sum<Sample> columns[N] = {}, total = 0;
    uint32_t above = 0, invalid = 0;
};

/* `sum` plus the products of the four pairs of bytes. The P100 has no instruction for it. */
static FS_DEVICE uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum)
{
#if __CUDA_ARCH__ >= 610
    return __dp4a(a, b, sum);
#else
#pragma unroll
    for (uint32_t shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
#endif
}

/* Adds rows of integers a word at a time. Samples outside the tile are masked to 0, which adds nothing. */
template <class Sample>
struct RowAdder {
    static_assert(is_byte_or_word<Sample>, "this sample type needs a RowAdder of its own");
    uint32_t masks[4];
    uint32_t threshold, successor;

    FS_DEVICE RowAdder(const Tile<Sample> &tile)
    {
#pragma unroll
        for (int32_t i = 0; i < 4; i++)
            masks[i] = __funnelshift_lc(~0U, 0, max((int32_t)(tile.inside * sizeof(Sample) * 8) - 32 * i, 0));
        /* Thresholds that every sample passes, or none, are settled in count(). */
        threshold = min(max((int32_t)tile.task.thresholds[0], 0), (int32_t)(Sample)~0U - 1);
        successor = (threshold + 1) * 0x01010101;
        if (sizeof(Sample) == 1)
            threshold *= 0x01010101;
    }

    FS_DEVICE uint32_t add(const Tile<Sample> &, const Chunk<> &chunk, uint32_t, uint32_t,
                           Sums<Sample> &sums) const
    {
        uint32_t row = 0, from_threshold = 0, from_successor = 0;
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t word = chunk.words[i] & masks[i];
            if constexpr (sizeof(Sample) == 1) {
#pragma unroll
                for (uint32_t byte = 0; byte < 4; byte++)
                    sums.columns[4 * i + byte] = dot_bytes(word, 1U << 8 * byte, sums.columns[4 * i + byte]);
                row = dot_bytes(word, 0x01010101U, row);
                from_threshold += __vsadu4(word, threshold);
                from_successor += __vsadu4(word, successor);
            } else {
                uint32_t low = word & 0xffff, high = word >> 16;
                sums.columns[2 * i] += low;
                sums.columns[2 * i + 1] += high;
                row += low + high;
                sums.above += (low > threshold) + (high > threshold);
            }
        }
        /* |v - t| - |v - (t + 1)| is 1 for a byte above t, and -1 for any other. */
        if (sizeof(Sample) == 1)
            sums.above += from_threshold - from_successor;
        return row;
    }

    FS_DEVICE uint32_t count(const Tile<Sample> &tile, const Sums<Sample> &sums) const
    {
        uint32_t rows = tile.bottom - tile.top;
        if (tile.task.thresholds[0] < 0)
            return rows * tile.inside;
        if (tile.task.thresholds[0] >= (Sample)~0U)
            return 0;
        return sizeof(Sample) == 1 ? (sums.above + rows * FS_GPU_CHUNK) / 2 : sums.above;
    }
};

/* `which` has a bit for each of the lane's samples that isn't finite. Rare, so kept out of line. */
static __device__ __noinline__ void note_invalid(const fs_gpu_scan *task, uint32_t channel, uint32_t x,
                                                 uint32_t y, uint32_t which)
{
    auto counts = [&](fs_array array) {
        return (uint32_t *)(task->arrays[array] + channel * task->channel_totals);
    };
    if (task->needs & FS_NEED_ROWS)
        atomicAdd(counts(FS_ROW_INVALID) + y, __popc(which));
    for (; which; which >>= 1, x++) {
        if (which & 1 && task->needs & FS_NEED_COLUMNS)
            atomicAdd(counts(FS_COLUMN_INVALID) + x, 1);
        if (which & 1 && task->needs & FS_NEED_BLOCK_INVALID)
            atomicAdd(counts(FS_BLOCK_INVALID) + (size_t)(y / task->block_height) * task->blocks_x +
                          x / task->block_width,
                      1);
    }
}

template <>
struct RowAdder<float> {
    static constexpr uint32_t N = PER_CHUNK<float>;
    float threshold;

    FS_DEVICE RowAdder(const Tile<float> &tile) : threshold(tile.task.thresholds[0])
    {
    }

    /* Samples that are outside the tile, or aren't finite, become 0. count() allows for them. */
    template <uint32_t CHANNELS>
    FS_DEVICE double add(const Tile<float> &tile, const Chunk<CHANNELS> &chunk, uint32_t channel, uint32_t y,
                         Sums<float> &sums) const
    {
        float values[N];
#pragma unroll
        for (uint32_t i = 0; i < N; i++)
            values[i] = i < tile.inside ? chunk.template at<float>(i * CHANNELS + channel) : 0;
        /* One test for all four. Large finite samples can fail it too, which costs only time. */
        if (!is_valid(values[0] + values[1] + values[2] + values[3])) {
            uint32_t invalid = 0;
#pragma unroll
            for (uint32_t i = 0; i < N; i++) {
                invalid |= !is_valid(values[i]) << i;
                values[i] = is_valid(values[i]) ? values[i] : 0;
            }
            sums.invalid += __popc(invalid);
            note_invalid(&tile.task, channel, tile.x, y, invalid);
        }
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            sums.columns[i] += values[i];
            sums.above += values[i] > threshold;
        }
        return (double)values[0] + values[1] + values[2] + values[3];
    }

    FS_DEVICE uint32_t count(const Tile<float> &tile, const Sums<float> &sums) const
    {
        uint32_t zeroed = (tile.bottom - tile.top) * (N - tile.inside) + sums.invalid;
        return sums.above - (threshold < 0 ? zeroed : 0);
    }
};
