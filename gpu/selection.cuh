/* Exact percentiles by radix selection: each pass counts one more byte of the keys that still matter, and
 * picks the value of that byte. */
#pragma once

#include "gpu/warp.cuh"

/* Percentiles whose keys agree so far share the counts of the first of them. */
static FS_DEVICE int32_t first_with_prefix(const uint32_t *prefixes, uint32_t count, uint32_t prefix)
{
    for (uint32_t i = 0; i < count; i++)
        if (prefixes[i] == prefix)
            return i;
    return -1;
}

/* For a whole warp, with a lane for each percentile. */
static FS_DEVICE void pick_digit(const fs_gpu_selection &task, uint32_t pass)
{
    uint32_t lane = lane_index();
    uint32_t count = task.percentile_count, key = 0, rank = 0;
    if (lane < count) {
        key = task.keys[lane];
        const uint32_t *counts = task.counts + first_with_prefix(task.keys, count, key) * FS_GPU_DIGITS;
        uint32_t samples = 0, digit = 0, below = 0;
        for (uint32_t i = 0; i < FS_GPU_DIGITS && pass == 0; i++)
            samples += counts[i];
        rank = pass ? task.ranks[lane] : fs_rank(task.percentiles[lane], samples);
        samples = 0;
        for (uint32_t i = 0; i < FS_GPU_DIGITS - 1; i++) {
            samples += counts[i];
            digit += samples < rank;
            below = samples < rank ? samples : below;
        }
        key = key * FS_GPU_DIGITS + digit;
        rank -= below;
    }
    __syncwarp();
    if (lane < count) {
        task.keys[lane] = key;
        task.ranks[lane] = rank;
    }
    for (uint32_t i = lane; i < count * FS_GPU_DIGITS; i += FS_GPU_WARP)
        task.counts[i] = 0;
}
