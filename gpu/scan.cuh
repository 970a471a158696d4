/* The scan reads each sample once for all the sums. A lane keeps a sum for each of its columns, and the warp
 * turns those into block sums at the foot of each row of blocks, so the block's size hardly matters. */
#pragma once

#include "gpu/scan_blocks.cuh"
#include "gpu/scan_extras.cuh"
#include "gpu/scan_rows.cuh"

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
