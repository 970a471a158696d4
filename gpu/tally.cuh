/* Histograms, and the counts for percentiles. */
#pragma once

#include "gpu/chunk.cuh"
#include "gpu/selection.cuh"

/* Calls `visit` with each finite sample of the thread block's tile. */
template <class Sample, class Visit>
static FS_DEVICE void visit_tile(const fs_gpu_tally &task, uint32_t tile, Visit visit)
{
    constexpr uint32_t N = PER_CHUNK<Sample>;
    const fs_gpu_plane plane = task.plane;
    uint32_t chunks = (plane.width + N - 1) / N, bottom = min((tile + 1) * task.tile_rows, plane.height);
    uint32_t column = threadIdx.x % chunks, y = tile * task.tile_rows + threadIdx.x / chunks;
    uint32_t column_step = FS_GPU_THREADS % chunks, y_step = FS_GPU_THREADS / chunks;
    while (y < bottom) {
        Chunk<> chunk;
        chunk.read<Sample>(address_of<Sample>(plane, column * N, y));
        uint32_t inside = samples_inside<Sample>(column * N, plane.width);
        auto visit_first = [&](uint32_t count) {
#pragma unroll
            for (uint32_t i = 0; i < N; i++)
                if (i < count && is_valid(chunk.at<Sample>(i)))
                    visit(chunk.at<Sample>(i));
        };
        if (inside == N)
            visit_first(N); /* with no tests left in it */
        else
            visit_first(inside);
        column += column_step;
        y += y_step + (column >= chunks);
        column -= column >= chunks ? chunks : 0;
    }
}

/* Counts in shared memory: `slot_of` gives a sample's slot, or -1, and `add` takes each slot that was used.
 */
template <class Sample, uint32_t CAPACITY, class SlotOf, class Add>
static FS_DEVICE void count_tile(const fs_gpu_tally &task, uint32_t tile, uint32_t slots, SlotOf slot_of,
                                 Add add)
{
    __shared__ uint32_t counts[CAPACITY];
    for (uint32_t i = threadIdx.x; i < slots; i += FS_GPU_THREADS)
        counts[i] = 0;
    __syncthreads();
    visit_tile<Sample>(task, tile, [&](Value<Sample> value) {
        int32_t slot = slot_of(value);
        if (slot >= 0)
            atomicAdd(&counts[slot], 1);
    });
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < slots; i += FS_GPU_THREADS)
        if (counts[i])
            add(i, counts[i]);
}

template <class Sample>
static FS_KERNEL histogram(const fs_gpu_launch launch)
{
    constexpr uint32_t SHARED_BINS = 4096;
    uint32_t tile = blockIdx.x;
    const fs_gpu_tally &task = find_task(launch, tile)->tally;
    const fs_binning binning = task.binning;
    uint32_t *bins = task.bins;
    auto bin_of = [&](Value<Sample> value) { return (int32_t)fs_bin(&binning, value); };
    auto add = [&](uint32_t bin, uint32_t count) { atomicAdd(bins + bin, count); };

    if constexpr (sizeof(Sample) == 1) {
        /* Bytes are counted by value, and only those 256 are put in bins. */
        count_tile<Sample, 256>(
            task, tile, 256, [](int32_t value) { return value; },
            [&](uint32_t value, uint32_t count) { add(bin_of(value), count); });
    } else if (binning.bins <= SHARED_BINS) {
        count_tile<Sample, SHARED_BINS>(task, tile, binning.bins, bin_of, add);
    } else {
        /* In runs, or a flat frame would queue every thread at one address. */
        uint32_t run_bin = 0, run = 0;
        visit_tile<Sample>(task, tile, [&](Value<Sample> value) {
            uint32_t bin = bin_of(value);
            if (bin != run_bin && run)
                add(run_bin, run);
            run = bin == run_bin ? run + 1 : 1;
            run_bin = bin;
        });
        add(run_bin, run);
    }
}

template <class Sample>
static FS_KERNEL count_digits(const fs_gpu_launch launch)
{
    __shared__ uint32_t prefixes[FS_MAX_PERCENTILES];
    uint32_t tile = blockIdx.x;
    const fs_gpu_tally &task = find_task(launch, tile)->tally;
    bool first_pass = sizeof(Sample) == 1 || launch.pass == 0;
    uint32_t count = first_pass ? 1 : task.selection.percentile_count,
             shift = 8 * (sizeof(Sample) - 1 - launch.pass);
    if (threadIdx.x < count)
        prefixes[threadIdx.x] = task.selection.keys[threadIdx.x];
    uint32_t *counts = task.selection.counts;
    count_tile<Sample, (sizeof(Sample) == 1 ? 1 : FS_MAX_PERCENTILES) * FS_GPU_DIGITS>(
        task, tile, count * FS_GPU_DIGITS,
        [&](Value<Sample> value) -> int32_t {
            uint32_t key = key_of(value) >> shift;
            int32_t set = first_pass ? 0 : first_with_prefix(prefixes, count, key / FS_GPU_DIGITS);
            return set * FS_GPU_DIGITS + key % FS_GPU_DIGITS;
        },
        [&](uint32_t slot, uint32_t samples) { atomicAdd(counts + slot, samples); });
}

/* A warp for each window. */
static FS_KERNEL pick_digits(const fs_gpu_launch launch)
{
    uint32_t tile;
    const fs_gpu_task *task = find_warp_task(launch, tile);
    if (task)
        pick_digit(task->tally.selection, launch.pass);
}
