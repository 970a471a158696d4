/* Adding frames to a recording. Every change is atomic, because several lanes add to one at once. */
#pragma once

#include "gpu/general/reader.cuh"

/* No finite float has the key 0, and a pivot never changes once it is set, so the `key` that was read
 * from it is either 0 or right. */
static FS_DEVICE double pivot_of(uint32_t *pivot, uint32_t key, double value)
{
    if (!key) {
        uint32_t own = fs_float_key((float)value);
        key = atomicCAS(global(pivot), 0, own);
        key = key ? key : own;
    }
    return fs_key_float(key);
}

static FS_DEVICE void record_sample(const fs_gpu_recording &recording, size_t pixel, uint32_t pivot_key,
                                    double value)
{
    if (recording.keep == FS_KEEP_MIN || recording.keep == FS_KEEP_MAX) {
        uint32_t key = fs_float_key((float)value);
        atomicMax(global(recording.words + pixel), recording.keep == FS_KEEP_MAX ? key : ~key);
        return;
    }
    if (recording.keep == FS_KEEP_VARIANCE) {
        value -= pivot_of(recording.pivots + pixel, pivot_key, value);
        atomicAdd(global(recording.squares + pixel), value * value);
    }
    atomicAdd(global(recording.sums + pixel), value);
    atomicAdd(global(recording.words + pixel), 1);
}

static FS_KERNEL record(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_GPU_NEED_RECORDING, [&](auto &window, auto &reader, auto &column) {
        const fs_gpu_recording recording = window.recording;
        const bool has_pivots = recording.keep == FS_KEEP_VARIANCE && column.x < reader.plane.width;
        for (uint32_t y = column.top; y < column.bottom; y++) {
            size_t pixel = (size_t)y * reader.plane.width + column.x;
            uint32_t pivot_key = has_pivots ? *(volatile uint32_t *)global(recording.pivots + pixel) : 0;
            Sample sample = read(reader, column.x, y);
            if (sample.counts)
                record_sample(recording, pixel, pivot_key, real_value(reader, sample.key));
        }
    });
}

static FS_DEVICE float recorded_value(const fs_gpu_recording &recording, size_t pixel, uint32_t word)
{
    if (recording.keep == FS_KEEP_MIN || recording.keep == FS_KEEP_MAX)
        return fs_key_float(recording.keep == FS_KEEP_MAX ? word : ~word);
    double sum = recording.sums[pixel], mean = sum / word;
    if (recording.keep == FS_KEEP_VARIANCE)
        return (float)fmax((recording.squares[pixel] - sum * mean) / word, 0.0);
    return (float)(recording.keep == FS_KEEP_SUM ? sum : mean);
}

static FS_KERNEL finish_recording(const fs_gpu_launch launch)
{
    const fs_gpu_recording &recording = launch.tasks->recording;
    size_t pixel = (size_t)(launch.first_tile + blockIdx.x) * FS_GPU_THREADS + threadIdx.x;
    if (pixel >= recording.pixels)
        return;
    uint32_t word = recording.words[pixel];
    recording.words[pixel] = word ? __float_as_uint(recorded_value(recording, pixel, word)) : NAN_BITS;
}
