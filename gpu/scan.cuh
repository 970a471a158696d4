/* The scan reads each sample once for all the sums. A lane keeps a sum for each of its columns, and the warp
 * turns those into block sums at the foot of each row of blocks, so the block's size hardly matters. */
#pragma once

#include "gpu/scan_extras.cuh"

/* One lane's sums of one channel. */
template <class Sample>
struct Sums {
    static constexpr uint32_t N = PER_CHUNK<Sample>;
    Sum<Sample> columns[N] = {}, total = 0;
    uint32_t above = 0, invalid = 0;
};

/* Adds rows of integers a word at a time. Samples outside the tile are masked to 0, which adds nothing. */
template <class Sample>
struct RowAdder {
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
                    sums.columns[4 * i + byte] = __dp4a(word, 1U << 8 * byte, sums.columns[4 * i + byte]);
                row = __dp4a(word, 0x01010101U, row);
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

/* A gap after every 128 bytes keeps lanes that write their chunks, or read their blocks, in different banks.
 */
template <class Sample>
static constexpr FS_DEVICE uint32_t padded(uint32_t column)
{
    return column + column / (128 / sizeof(Sum<Sample>));
}

template <class Sample>
static FS_DEVICE void store_blocks(const Tile<Sample> &tile, uint32_t channel, uint32_t block_y,
                                   const Sum<Sample> *columns)
{
    constexpr uint32_t N = PER_CHUNK<Sample>;
    __shared__ Sum<Sample> all_strips[FS_GPU_WARPS][padded<Sample>(FS_GPU_WARP * N)];
    Sum<Sample> *strip = all_strips[threadIdx.x / FS_GPU_WARP];
    __syncwarp();
#pragma unroll
    for (uint32_t i = 0; i < N; i++)
        strip[padded<Sample>(lane_index() * N) + i] = columns[i];
    __syncwarp();

    const fs_gpu_scan &task = tile.task;
    Sum<Sample> *row =
        (Sum<Sample> *)((task.pieces ? task.pieces : task.arrays[FS_BLOCKS]) + channel * task.channel_sums);
    row += task.pieces ? (size_t)(block_y + tile.band) * task.piece_pitch + tile.strip
                       : (size_t)block_y * task.blocks_x;
    __builtin_assume(__isGlobal(row));
    uint32_t width = task.block_width;
    for (uint32_t block = tile.left / width + lane_index(); block * width < tile.right;
         block += FS_GPU_WARP) {
        uint32_t end = min((block + 1) * width, tile.right) - tile.left;
        Sum<Sample> sum = 0;
        for (uint32_t column = max(block * width, tile.left) - tile.left; column < end; column++)
            sum += strip[padded<Sample>(column)];
        row[block] = sum;
    }
}

template <class Sample, uint32_t CHANNELS, uint32_t ROWS_AT_ONCE, bool ALIGNED, bool EXTRAS>
struct Scan {
    static constexpr uint32_t ROWS_AHEAD = 2 * ROWS_AT_ONCE;

    const Tile<Sample> &tile;
    const RowAdder<Sample> adder;
    const uint64_t stride;
    const uint8_t *address;
    uint32_t low_address; /* of the strip's row, so the compiler knows that all lanes shift alike */
    Sums<Sample> sums[CHANNELS];
    Extras<Sample> extras;

    /* Lanes past the tile's edge, and rows past a group's end, load something again: that is cheaper than a
     * test. */
    FS_DEVICE Scan(const Tile<Sample> &of)
        : tile(of), adder(of), stride(of.task.plane.stride),
          address(address_of<Sample>(of.task.plane, (of.inside ? of.x : of.left) * CHANNELS, of.top)),
          low_address((uintptr_t)address_of<Sample>(of.task.plane, of.left * CHANNELS, of.top))
    {
    }

    FS_DEVICE uint32_t shift(uint32_t row) const
    {
        return ALIGNED ? 0 : (low_address + row * (uint32_t)stride) % FS_GPU_CHUNK;
    }

    /* Lane i is left with the sum of the group's row i. */
    FS_DEVICE void add_row(Chunk<CHANNELS> &chunk, uint32_t y, uint32_t i, Sum<Sample> *row_sums)
    {
        chunk.template align<Sample>(shift(i));
        if constexpr (EXTRAS)
            extras.add_row(tile, chunk, address + i * stride, y + i);
#pragma unroll
        for (uint32_t channel = 0; channel < CHANNELS; channel++) {
            Sum<Sample> row = adder.add(tile, chunk, channel, y + i, sums[channel]);
            if (!is_float<Sample> || tile.needs & FS_NEED_ROWS) {
                row = warp_sum(row);
                row_sums[channel] = lane_index() == i ? row : row_sums[channel];
            }
        }
    }

    FS_DEVICE void add_group(uint32_t y, uint32_t count)
    {
        Chunk<CHANNELS> chunks[ROWS_AT_ONCE];
        Sum<Sample> row_sums[CHANNELS] = {};
#pragma unroll
        for (uint32_t i = 0; i < ROWS_AT_ONCE; i++)
            chunks[i].load(address + min(i, count - 1) * stride, shift(min(i, count - 1)));
            /* Later rows start on their way to the cache, which needs no registers and goes on across a
             * block's foot. */
#pragma unroll
        for (uint32_t i = 0; i < ROWS_AT_ONCE && !ALIGNED; i++)
            if (i < count && y + ROWS_AHEAD + i < tile.bottom)
                prefetch(address + (ROWS_AHEAD + i) * stride);
#pragma unroll
        for (uint32_t i = 0; i < ROWS_AT_ONCE; i++)
            if (i < count)
                add_row(chunks[i], y, i, row_sums);
        address += count * stride;
        low_address += count * (uint32_t)stride;
#pragma unroll
        for (uint32_t channel = 0; channel < CHANNELS; channel++)
            if (tile.needs & FS_NEED_ROWS && lane_index() < count)
                add_atomically(tile.template array<Sum<Sample>>(FS_ROWS, channel) + y + lane_index(),
                               row_sums[channel]);
    }

    FS_DEVICE void add_rows(uint32_t y, uint32_t bottom)
    {
        for (; y + ROWS_AT_ONCE <= bottom; y += ROWS_AT_ONCE)
            add_group(y, ROWS_AT_ONCE);
        if (ROWS_AT_ONCE > 1 && y < bottom)
            add_group(y, bottom - y);
    }

    FS_DEVICE void store_columns(uint32_t block_y)
    {
#pragma unroll
        for (uint32_t channel = 0; channel < CHANNELS; channel++) {
            Sum<Sample> *columns = sums[channel].columns;
            if (tile.needs & FS_NEED_BLOCKS)
                store_blocks(tile, channel, block_y, columns);
            if (tile.needs & FS_NEED_COLUMNS)
                tile.add_columns(FS_COLUMNS, channel, columns);
#pragma unroll
            for (uint32_t i = 0; i < PER_CHUNK<Sample>; i++) {
                sums[channel].total += columns[i];
                columns[i] = 0;
            }
        }
    }

    FS_DEVICE void run()
    {
        uint32_t block_height = tile.task.block_height;
        for (uint32_t y = tile.top, block_y = y / block_height; y < tile.bottom; block_y++) {
            uint32_t end = min((block_y + 1) * block_height, tile.bottom);
            add_rows(y, end);
            store_columns(block_y);
            y = end;
        }
#pragma unroll
        for (uint32_t channel = 0; channel < CHANNELS; channel++) {
            fs_totals *totals = tile.totals(channel);
            if (tile.needs & FS_NEED_ABOVE)
                add_warp(&totals->above[0], adder.count(tile, sums[channel]));
            if (tile.needs & FS_NEED_SUM)
                add_warp(&totals->sum, sums[channel].total);
            if (is_float<Sample> && __any_sync(ALL_LANES, sums[channel].invalid))
                add_warp(&totals->invalid, sums[channel].invalid);
        }
        if constexpr (EXTRAS)
            extras.finish(tile);
    }
};

template <class Sample, uint32_t CHANNELS, uint32_t ROWS_AT_ONCE, bool EXTRAS>
static FS_DEVICE void scan_tile(const fs_gpu_launch &launch)
{
    uint32_t index;
    const fs_gpu_task *task = find_warp_task(launch, index);
    if (!task)
        return;
    const Tile<Sample> tile(task->scan, index);
    /* Bytes leave the fewest instructions to spare, so their usual case has a loop of its own. */
    if constexpr (sizeof(Sample) == 1 && !EXTRAS) {
        if (((uintptr_t)task->scan.plane.data | task->scan.plane.stride | tile.left) % FS_GPU_CHUNK == 0)
            return Scan<Sample, CHANNELS, 8, true, EXTRAS>(tile).run();
    }
    Scan<Sample, CHANNELS, ROWS_AT_ONCE, false, EXTRAS>(tile).run();
}

/* The rows at once, and the thread blocks for each multiprocessor, are the best found on an H100. */
template <class Sample>
static __global__ void __launch_bounds__(FS_GPU_THREADS, sizeof(Sample) == 1 ? 5 : 8)
    scan(const fs_gpu_launch launch)
{
    scan_tile<Sample, 1, sizeof(Sample) == 1 ? 3 : 2, false>(launch);
}

static __global__ void __launch_bounds__(FS_GPU_THREADS, 5) scan_interleaved(const fs_gpu_launch launch)
{
    scan_tile<float, 3, 1, false>(launch);
}

template <class Sample>
static FS_KERNEL scan_all(const fs_gpu_launch launch)
{
    scan_tile<Sample, 1, 1, true>(launch);
}

/* Adds up each block's pieces, one block for each lane. */
template <class Sample>
static FS_KERNEL fold(const fs_gpu_launch launch)
{
    uint32_t tile;
    const fs_gpu_task *found = find_warp_task(launch, tile);
    if (!found)
        return;
    const fs_gpu_scan &task = found->scan;
    uint32_t index = tile * FS_GPU_WARP + lane_index(), x = index % task.blocks_x, y = index / task.blocks_x;
    if (y >= task.blocks_y)
        return;
    uint32_t first_strip = x * task.block_width / task.strip_width,
             first_band = y * task.block_height / task.band_height;
    uint32_t last_strip = (min((x + 1) * task.block_width, task.plane.width) - 1) / task.strip_width;
    uint32_t last_band = (min((y + 1) * task.block_height, task.plane.height) - 1) / task.band_height;
    const Sum<Sample> *pieces = (const Sum<Sample> *)task.pieces + (size_t)y * task.piece_pitch + x;
    WideSum<Sample> sum = 0;
    for (uint32_t band = first_band; band <= last_band; band++)
        for (uint32_t strip = first_strip; strip <= last_strip; strip++)
            sum += pieces[(size_t)band * task.piece_pitch + strip];
    if (task.block_cell == FS_CELL_U32)
        ((uint32_t *)task.arrays[FS_BLOCKS])[index] = sum;
    else
        ((WideSum<Sample> *)task.arrays[FS_BLOCKS])[index] = sum;
}
