/* Counting samples into bins, digits of keys, and labels. */
#pragma once

#include "gpu/general/reader.cuh"
#include "gpu/selection.cuh"

constexpr uint32_t TALLY_SLOTS = 512;

/* A tile meets few of what may be 65,536 entries, so shared memory caches them: the first entry to want a
 * slot gets it, and any other goes straight to device memory. */
struct TallyCache {
    uint32_t owners[TALLY_SLOTS]; /* 1 + the entry, or 0 */
    uint32_t counts[TALLY_SLOTS];
    fs_total sums[TALLY_SLOTS];
};

/* `entry_of` gives a sample's entry, or -1. `sums` is NULL to count only. */
template <bool REAL, class EntryOf>
static FS_DEVICE void tally(const fs_gpu_reader &reader, const Column &column, uint32_t *counts,
                            fs_total *sums, EntryOf entry_of)
{
    __shared__ TallyCache cache;
    for (uint32_t i = threadIdx.x; i < TALLY_SLOTS; i += FS_GPU_THREADS) {
        cache.owners[i] = cache.counts[i] = 0;
        cache.sums[i].whole = 0;
    }
    __syncthreads();

    /* In runs, or a flat frame would queue every thread at one address. */
    uint32_t entry = 0, count = 0;
    Total<REAL> sum = 0;
    auto end_run = [&] {
        /* Percentiles' entries lie a multiple of 256 apart. */
        uint32_t slot = (entry + entry / TALLY_SLOTS * 37) % TALLY_SLOTS,
                 owner = atomicCAS(&cache.owners[slot], 0, entry + 1);
        if (owner && owner != entry + 1) {
            atomicAdd(global(counts + entry), count);
            if (sums)
                add_atomically(global(sums + entry), sum);
        } else {
            atomicAdd(&cache.counts[slot], count);
            if (sums)
                add_atomically(&cache.sums[slot], sum);
        }
        sum = count = 0;
    };
    for (uint32_t y = column.top; y < column.bottom && column.x < reader.plane.width; y++) {
        Sample sample = read(reader, column.x, y);
        int32_t next = entry_of(sample, y);
        if (!sample.counts || next < 0)
            continue;
        if (count && (uint32_t)next != entry)
            end_run();
        entry = next;
        count++;
        sum += addend<REAL>(reader, sample);
    }
    if (count)
        end_run();
    __syncthreads();

    for (uint32_t i = threadIdx.x; i < TALLY_SLOTS; i += FS_GPU_THREADS) {
        if (!cache.owners[i])
            continue;
        atomicAdd(global(counts + cache.owners[i] - 1), cache.counts[i]);
        if (sums)
            add_atomically(global(sums + cache.owners[i] - 1), total_in<REAL>(cache.sums[i]));
    }
}

static FS_KERNEL count_bins(const fs_gpu_launch launch)
{
    visit_block(launch, FS_NEED_BINS, [&](auto &window, auto &reader, auto &column) {
        const fs_binning binning = window.binning;
        tally<false>(reader, column, (uint32_t *)window.arrays[FS_BINS], nullptr,
                     [&](const Sample &sample, uint32_t) {
                         return (int32_t)fs_bin(&binning, real_value(reader, sample.key));
                     });
    });
}

static FS_KERNEL count_keys(const fs_gpu_launch launch)
{
    visit_block(launch, FS_NEED_RANKS, [&](auto &window, auto &reader, auto &column) {
        const fs_gpu_selection &selection = window.selection;
        if (launch.pass >= reader.bytes)
            return;
        uint32_t shift = 8 * (reader.bytes - 1 - launch.pass);
        tally<false>(reader, column, selection.counts, nullptr, [&](const Sample &sample, uint32_t) {
            uint32_t key = sample.key >> shift;
            int32_t set = first_with_prefix(selection.keys, selection.percentile_count, key / FS_GPU_DIGITS);
            return set * FS_GPU_DIGITS + (int32_t)(key % FS_GPU_DIGITS);
        });
    });
}

static FS_WINDOW_KERNEL pick_keys(const fs_gpu_launch launch)
{
    const fs_gpu_window *window = own_window(launch, FS_NEED_RANKS);
    if (window && launch.pass < window->reader.bytes && threadIdx.x < FS_GPU_WARP)
        pick_digit(window->selection, launch.pass);
}

static FS_KERNEL total_labels(const fs_gpu_launch launch)
{
    visit_block(launch, FS_NEED_LABELS, [&](auto &window, auto &reader, auto &column) {
        const float *labels = window.labels;
        uint32_t *counts = (uint32_t *)window.arrays[FS_LABEL_COUNTS];
        fs_total *sums = (fs_total *)window.arrays[FS_LABEL_SUMS];
        auto label = [&](const Sample &, uint32_t y) {
            return fs_label_of(reference_at(reader, labels, column.x, y));
        };
        reader.real ? tally<true>(reader, column, counts, sums, label)
                    : tally<false>(reader, column, counts, sums, label);
    });
}
