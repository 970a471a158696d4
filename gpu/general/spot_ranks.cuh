/* Choosing the spots to list, by radix selection, and measuring those few in full. */
#pragma once

#include "gpu/general/spots.cuh"

/* Greater for a spot that is listed earlier. No two are equal. */
static FS_DEVICE fs_uint128 order_of(const fs_gpu_candidate &candidate)
{
    return (fs_uint128)candidate.sum_key << 32 | ~candidate.root;
}

/* Calls `visit` with this thread's share of the candidates, which it loads several at a time. */
template <class Visit>
static FS_DEVICE void visit_candidates(const fs_gpu_candidate *candidates, uint32_t count, Visit visit)
{
    constexpr uint32_t AT_ONCE = 4;
    for (uint32_t first = threadIdx.x; first < count; first += AT_ONCE * blockDim.x) {
        fs_gpu_candidate loaded[AT_ONCE];
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++)
            loaded[i] = global(candidates)[min(first + i * blockDim.x, count - 1)];
#pragma unroll
        for (uint32_t i = 0; i < AT_ONCE; i++)
            if (first + i * blockDim.x < count)
                visit(loaded[i]);
    }
}

/* The order that exactly `wanted` of more candidates than that reach. */
static FS_DEVICE fs_uint128 least_order(const fs_gpu_candidate *candidates, uint32_t count, uint32_t wanted)
{
    __shared__ uint32_t counts[FS_GPU_DIGITS];
    fs_uint128 prefix = 0;
    for (uint32_t shift = 88;; shift -= 8) {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < FS_GPU_DIGITS; i += blockDim.x)
            counts[i] = 0;
        __syncthreads();
        visit_candidates(candidates, count, [&](const fs_gpu_candidate &candidate) {
            fs_uint128 order = order_of(candidate) >> shift;
            if (order / FS_GPU_DIGITS == prefix)
                atomicAdd(&counts[(uint32_t)order % FS_GPU_DIGITS], 1);
        });
        __syncthreads();
        uint32_t digit = FS_GPU_DIGITS - 1;
        for (; digit && counts[digit] < wanted; digit--)
            wanted -= counts[digit];
        prefix = prefix * FS_GPU_DIGITS + digit;
        if (counts[digit] == wanted || !shift)
            return prefix << shift;
    }
}

/* A thread block copies the `wanted` first of the candidates, in any order. */
static FS_DEVICE void choose(const fs_gpu_candidate *candidates, uint32_t count, uint32_t wanted,
                             fs_gpu_candidate *chosen)
{
    __shared__ uint32_t taken;
    fs_uint128 least = count > wanted ? least_order(candidates, count, wanted) : 0;
    if (threadIdx.x == 0)
        taken = 0;
    __syncthreads();
    visit_candidates(candidates, count, [&](const fs_gpu_candidate &candidate) {
        if (order_of(candidate) >= least)
            chosen[atomicAdd(&taken, 1)] = candidate;
    });
    __syncthreads();
}

/* The thread blocks of the first tiles each take an equal share of the candidates. */
static FS_KERNEL shortlist_spots(const fs_gpu_launch launch)
{
    uint32_t tile = blockIdx.x;
    const fs_gpu_window &window = *find_task(launch, tile)->window;
    if (!(window.needs & FS_NEED_SPOTS))
        return;
    const fs_gpu_spots &spots = window.spots;
    uint64_t count = window.totals->spot_count, lists = fs_gpu_shortlists(count, spots.capacity);
    if (tile >= lists)
        return;
    uint32_t first = count * tile / lists, end = count * (tile + 1) / lists;
    choose(spots.candidates + first, end - first, spots.capacity, spots.shortlists + tile * spots.capacity);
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
    const fs_gpu_window *window = own_window(launch, FS_NEED_SPOTS);
    if (!window || !window->spots.capacity)
        return;
    const fs_gpu_spots spots = window->spots;
    uint32_t count = window->totals->spot_count, listed = min(count, spots.capacity);
    uint32_t lists = fs_gpu_shortlists(count, spots.capacity);
    choose(lists ? spots.shortlists : spots.candidates, lists ? lists * spots.capacity : count, listed,
           spots.chosen);
    for (uint32_t i = threadIdx.x; i < listed; i += FS_GPU_WINDOW_THREADS) {
        const fs_gpu_candidate candidate = spots.chosen[i];
        uint32_t place = 0;
        for (uint32_t other = 0; other < listed; other++)
            place += order_of(spots.chosen[other]) > order_of(candidate);
        start_spot(*window, candidate, place);
    }
}

/* What a lane, or a warp, has of a spot. */
template <bool REAL>
struct SpotPart {
    Total<REAL> weight = 0, x_moment = 0, y_moment = 0;
    uint32_t x_sum = 0, y_sum = 0, max_key = 0, inverted_left = 0, right = 0, bottom = 0;

    FS_DEVICE void add(const fs_gpu_window &window, uint32_t key, uint32_t x, uint32_t y)
    {
        Total<REAL> more;
        if constexpr (REAL)
            more = fs_key_float(key) - window.spots.base;
        else
            more = key - window.thresholds[0];
        weight += more;
        x_moment += more * x;
        y_moment += more * y;
        x_sum += x;
        y_sum += y;
        max_key = max(max_key, key);
        inverted_left = ~x;
        right = x;
        bottom = y;
    }

    FS_DEVICE void join(const Group &group)
    {
        group.add(weight);
        group.add(x_moment);
        group.add(y_moment);
        group.add(x_sum);
        group.add(y_sum);
        group.keep_greatest(max_key);
        group.keep_greatest(inverted_left);
        group.keep_greatest(right);
        group.keep_greatest(bottom);
    }

    FS_DEVICE void store(fs_spot *spot) const
    {
        add_atomically(&spot->weight, weight);
        if constexpr (REAL) {
            add_atomically(&spot->x_moment, x_moment);
            add_atomically(&spot->y_moment, y_moment);
        } else {
            add_split(&spot->x_moment, &spot->x_moment_high, x_moment);
            add_split(&spot->y_moment, &spot->y_moment_high, y_moment);
            add_atomically(&spot->x_sum, (uint64_t)x_sum);
            add_atomically(&spot->y_sum, (uint64_t)y_sum);
        }
        atomicMax(&spot->max_key, max_key);
        atomicMin(&spot->left, ~inverted_left);
        atomicMax(&spot->right, right);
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
            part.store(global(list + place - 1));
            part = {};
        }
        place = next;
        part.add(window, read(reader, column.x, y).key, column.x, y);
    }
    if (!__any_sync(ALL_LANES, place))
        return;
    const Group group(place, 0);
    part.join(group);
    if (place && group.stores())
        part.store(global(list + place - 1));
}

static FS_KERNEL describe_spots(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &reader, auto &column) {
        if (window.spots.capacity)
            reader.real ? describe_column<true>(window, reader, column)
                        : describe_column<false>(window, reader, column);
    });
}
