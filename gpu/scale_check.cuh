/* Looks for words above their format's full scale. */
#pragma once

#include "gpu/chunk.cuh"

static FS_KERNEL check_scale(const fs_gpu_launch launch)
{
    constexpr uint32_t N = PER_CHUNK<uint16_t>, AT_ONCE = 4;
    uint32_t tile;
    const fs_gpu_task *task = find_warp_task(launch, tile);
    if (!task)
        return;
    const fs_gpu_scale_check check = task->scale_check;
    uint32_t x = (tile % check.strips * FS_GPU_WARP + lane_index()) * N;
    uint32_t top = tile / check.strips * FS_GPU_CHECK_ROWS;
    uint32_t bottom = min(top + FS_GPU_CHECK_ROWS, check.plane.height);
    uint32_t inside = samples_inside<uint16_t>(x, check.plane.width);
    if (!inside)
        return;

    Chunk<> all = {};
    for (uint32_t y = top; y < bottom; y += AT_ONCE) {
        Chunk<> chunks[AT_ONCE];
        uint32_t shifts[AT_ONCE];
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++) { /* the last row may be read again */
            const uint8_t *address = address_of<uint16_t>(check.plane, x, min(y + i, bottom - 1));
            shifts[i] = shift_of(address);
            chunks[i].load(address, shifts[i]);
        }
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++) {
            chunks[i].align<uint16_t>(shifts[i]);
#pragma unroll
            for (uint32_t word = 0; word < all.WORDS; word++)
                all.words[word] |= chunks[i].words[word];
        }
    }
    uint32_t bits = 0;
#pragma unroll
    for (uint32_t i = 0; i < N; i++)
        bits |= i < inside ? all.at<uint16_t>(i) : 0;
    if (bits & check.excess_bits)
        *check.past_scale = 1; /* whoever else writes it writes the same */
}
