/* From a tile's column sums to block sums. */
#pragma once

#include "gpu/scan_tile.cuh"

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
