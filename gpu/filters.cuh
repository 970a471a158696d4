/* Gathering (which unpacks, splits channels and subsamples) and subtracting row means. */
#pragma once

#include "gpu/chunk.cuh"

/* Aligned floats need no decoding, so a lane can have many loads in flight. */
static FS_DEVICE void gather_plain_floats(const fs_gpu_step &step, uint32_t x, uint32_t top, uint32_t bottom)
{
    constexpr uint32_t AT_ONCE = 8;
    const fs_gpu_plane to = step.to;
    int64_t stride = step.source.stride_bits / 8;
    const uint8_t *column =
        step.from.data + step.source.start_bit / 8 + (step.source.first + (size_t)x * step.source.pitch) * 4;
    for (uint32_t y = top; y < bottom; y += AT_ONCE) {
        float values[AT_ONCE];
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++)
            values[i] = y + i < bottom ? read_sample<float>(column + (y + i) * stride) : 0;
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++)
            if (y + i < bottom)
                *(float *)address_of<float>(to, x, y + i) = values[i];
    }
}

/* Whether gather<Sample> is the kernel for a coding. */
template <class Sample>
static FS_DEVICE bool gathers(fs_coding coding)
{
    fs_sample sample = fs_coding_sample(coding);
    if (is_float<Sample>)
        return sample == FS_F32;
    return sizeof(Sample) == 1   ? sample == FS_U8
           : sizeof(Sample) == 2 ? sample == FS_U16 || sample == FS_S16
                                 : sample == FS_U32 || sample == FS_S32;
}

template <class Sample>
static FS_DEVICE void gather_column(const fs_gpu_step &step, fs_coding coding, uint32_t x, uint32_t top,
                                    uint32_t bottom)
{
    using Stored = std::conditional_t<is_float<Sample>, uint32_t, Sample>;
    fs_source source = step.source;
    source.coding = coding;
    /* The other packings are grey, and their loops need fewer registers for knowing it. */
    source.luma &= !fs_coding_is_packed(coding) || fs_coding_is_565(coding);
    const uint8_t *base = step.from.data;
    __builtin_assume(__isGlobal(base));
    uint8_t *to = address_of<Sample>(step.to, x, top);
    const uint32_t stride = step.to.stride; /* of scratch, so it fits */
    fs_source_skip_rows(&source, top);
#pragma unroll 1
    for (uint32_t left = bottom - top; left; left--, to += stride) {
        *(Stored *)to = fs_source_sample(&source, base, x, 0);
        fs_source_skip_rows(&source, 1);
    }
}

/* A tile is 32 columns, one for each lane. A lane has few loads in flight, so it needs many blocks beside it.
 */
template <class Sample>
static __global__ void __launch_bounds__(FS_GPU_THREADS, is_float<Sample>      ? 10
                                                         : sizeof(Sample) == 2 ? 12
                                                                               : 16)
    gather(const fs_gpu_launch launch)
{
    uint32_t tile;
    const fs_gpu_task *task = find_warp_task(launch, tile);
    if (!task)
        return;
    const fs_gpu_plane to = task->step.to;
    const fs_source source = task->step.source;
    uint32_t strips = (to.width + FS_GPU_WARP - 1) / FS_GPU_WARP;
    uint32_t x = tile % strips * FS_GPU_WARP + lane_index();
    uint32_t top = tile / strips * FS_GPU_GATHER_ROWS, bottom = min(top + FS_GPU_GATHER_ROWS, to.height);
    if (x >= to.width)
        return;
    if (is_float<Sample> && source.coding == FS_CODING_F32 && !source.luma &&
        (source.start_bit | source.stride_bits) % 32 == 0)
        return gather_plain_floats(task->step, x, top, bottom);

        /* Unrolled, so that each coding has a loop of its own and pays nothing for the others. */
#pragma unroll
    for (int coding = 0; coding < FS_CODINGS; coding++)
        if (gathers<Sample>((fs_coding)coding) && coding == source.coding)
            return gather_column<Sample>(task->step, (fs_coding)coding, x, top, bottom);
}

template <class Sample>
static FS_DEVICE double row_mean(const fs_gpu_plane &plane, uint32_t y)
{
    constexpr uint32_t N = PER_CHUNK<Sample>, AT_ONCE = 4;
    Sum<Sample> sum = 0;
    uint32_t count = 0, shift = shift_of(address_of<Sample>(plane, 0, y));
    for (uint32_t x = lane_index() * N; x < plane.width; x += AT_ONCE * FS_GPU_WARP * N) {
        Chunk<> chunks[AT_ONCE];
#pragma unroll
        for (uint32_t c = 0; c < AT_ONCE; c++)
            chunks[c].load(address_of<Sample>(plane, x + c * FS_GPU_WARP * N, y), shift,
                           x + c * FS_GPU_WARP * N < plane.width);
#pragma unroll
        for (uint32_t c = 0; c < AT_ONCE; c++) {
            chunks[c].template align<Sample>(shift);
            uint32_t inside = samples_inside<Sample>(x + c * FS_GPU_WARP * N, plane.width);
#pragma unroll
            for (uint32_t i = 0; i < N; i++) {
                Value<Sample> value = chunks[c].template at<Sample>(i);
                bool counts = i < inside && is_valid(value);
                sum += counts ? value : 0;
                count += counts;
            }
        }
    }
    count = warp_sum(count);
    return (double)warp_sum(sum) / count;
}

/* A warp reads a row twice, the second time from the cache. */
template <class Sample>
static FS_KERNEL subtract_row_mean(const fs_gpu_launch launch)
{
    constexpr uint32_t N = PER_CHUNK<Sample>;
    uint32_t tile;
    const fs_gpu_task *task = find_warp_task(launch, tile);
    if (!task)
        return;
    const fs_gpu_plane from = task->step.from, to = task->step.to;
    const double gain = task->step.gain;
    uint32_t top = tile * FS_GPU_SUBTRACT_ROWS;
    for (uint32_t y = top; y < min(top + FS_GPU_SUBTRACT_ROWS, from.height); y++) {
        double offset = gain * row_mean<Sample>(from, y);
        for (uint32_t x = lane_index() * N; x < from.width; x += FS_GPU_WARP * N) {
            Chunk<> chunk;
            chunk.read<Sample>(address_of<Sample>(from, x, y));
            auto result = [&](uint32_t i) { return (float)(chunk.at<Sample>(i) - offset); };
#pragma unroll
            for (uint32_t i = 0; i < N; i += 4)
                if (x + i < from.width)
                    *(float4 *)address_of<float>(to, x + i, y) = {result(i), result(i + 1), result(i + 2),
                                                                  result(i + 3)};
        }
    }
}
