/* Choosing the spots to list, by radix selection, and measuring those few in full. */
#pragma once

#include "gpu/general/spots.cuh"

/* Greater for a spot that is listed earlier. No two are equal. */
static FS_DEVICE fs_uint128 order_of(const fs_gpu_candidate &candidate)
{
    return (fs_uint128)candidate.sum_key << 32 | ~candidate.root;
}

/* The order that exactly `wanted` of more candidates than that reach. */
static FS_DEVICE fs_uint128 least_order(const fs_gpu_candidate *candidates, uint32_t count, uint32_t wanted)
{
    __shared__ uint32_t counts[FS_GPU_DIGITS];
    fs_uint128 prefix = 0;
    for (uint32_t shift = 88;; shift -= 8) {
        __syncthreads();
        if (threadIdx.x < FS_GPU_DIGITS)
            counts[threadIdx.x] = 0;
        __syncthreads();
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < count; i += FS_GPU_WINDOW_THREADS) {
            fs_uint128 order = order_of(candidates[i]) >> shift;
            if (order / FS_GPU_DIGITS == prefix)
                atomicAdd(&counts[(uint32_t)order % FS_GPU_DIGITS], 1);
        }
        __syncthreads();
        uint32_t digit = FS_GPU_DIGITS - 1;
        for (; digit && counts[digit] < wanted; digit--)
            wanted -= counts[digit];
        prefix = prefix * FS_GPU_DIGITS + digit;
        if (counts[digit] == wanted || !shift)
            return prefix << shift;
    }
}

static FS_DEVICE void start_spot(const fs_gpu_window &window, const fs_gpu_candidate &candidate,
                                 uint32_t place)
{
    const Runs runs(window);
    uint32_t y = candidate.root / runs.pairs, x = candidate.root % runs.pairs * 2;
    x += runs.at(x, y) == NO_RUN;
    fs_spot spot = {};
    spot.sum = runs.spots.sums[runs.cell(candidate.root)];
    spot.first = y * window.reader.plane.width + x;
    spot.area = candidate.area;
    spot.left = x;
    spot.top = y;
    ((fs_spot *)window.arrays[FS_SPOTS])[place] = spot;
    runs.spots.areas[runs.cell(candidate.root)] = place + 1;
}

static FS_WINDOW_KERNEL rank_spots(const fs_gpu_launch launch)
{
    __shared__ uint32_t taken;
    const fs_gpu_window *window = own_window(launch, FS_NEED_SPOTS);
    if (!window || !window->spots.capacity)
        return;
    const fs_gpu_spots spots = window->spots;
    uint32_t count = window->totals->spot_count, listed = min(count, spots.capacity);
    fs_uint128 least = count > listed ? least_order(spots.candidates, count, listed) : 0;
    if (threadIdx.x == 0)
        taken = 0;
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < count; i += FS_GPU_WINDOW_THREADS)
        if (order_of(spots.candidates[i]) >= least)
            spots.chosen[atomicAdd(&taken, 1)] = spots.candidates[i];
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < listed; i += FS_GPU_WINDOW_THREADS) {
        const fs_gpu_candidate candidate = spots.chosen[i];
        uint32_t place = 0;
        for (uint32_t other = 0; other < listed; other++)
            place += order_of(spots.chosen[other]) > order_of(candidate);
        start_spot(*window, candidate, place);
    }
}

/* What one lane's column has of a spot. */
template <bool REAL>
struct SpotPart {
    Total<REAL> weight = 0, y_moment = 0;
    uint32_t area = 0, y_sum = 0, max_key = 0, bottom = 0;

    FS_DEVICE void add(const fs_gpu_window &window, uint32_t key, uint32_t y)
    {
        Total<REAL> more;
        if constexpr (REAL)
            more = fs_key_float(key) - window.spots.base;
        else
            more = key - window.thresholds[0];
        weight += more;
        y_moment += more * y;
        area++;
        y_sum += y;
        max_key = max(max_key, key);
        bottom = y;
    }

    FS_DEVICE void store(fs_spot *spot, uint32_t x) const
    {
        add_atomically(&spot->weight, weight);
        if constexpr (REAL) {
            add_atomically(&spot->x_moment, weight * x);
            add_atomically(&spot->y_moment, y_moment);
        } else {
            add_split(&spot->x_moment, &spot->x_moment_high, weight * x);
            add_split(&spot->y_moment, &spot->y_moment_high, y_moment);
            add_atomically(&spot->x_sum, (uint64_t)area * x);
            add_atomically(&spot->y_sum, (uint64_t)y_sum);
        }
        atomicMax(&spot->max_key, max_key);
        atomicMin(&spot->left, x);
        atomicMax(&spot->right, x);
        atomicMax(&spot->bottom, bottom);
    }
};

template <bool REAL>
static FS_DEVICE void describe_column(const fs_gpu_window &window, const fs_gpu_reader &reader,
                                      const Column &column)
{
    const Runs runs(window);
    fs_spot *list = (fs_spot *)window.arrays[FS_SPOTS];
    SpotPart<REAL> part;
    uint32_t place = 0; /* from 1 */
    for (uint32_t y = column.top; y < column.bottom; y++) {
        uint32_t root = runs.lane_root(column, y),
                 next = root == NO_RUN ? 0 : runs.spots.areas[runs.cell(root)];
        if (!next)
            continue;
        if (place && next != place) {
            part.store(list + place - 1, column.x);
            part = {};
        }
        place = next;
        part.add(window, read(reader, column.x, y).key, y);
    }
    if (place)
        part.store(list + place - 1, column.x);
}

static FS_KERNEL describe_spots(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &reader, auto &column) {
        if (window.spots.capacity)
            reader.real ? describe_column<true>(window, reader, column)
                        : describe_column<false>(window, reader, column);
    });
}
