/* Finding spots: runs are joined in a union-find forest, whose links always lead to a lower number. Hooking
 * by compare-and-swap with path halving follows Jaiganesh and Burtscher's ECL-CC. */
#pragma once

#include "gpu/general/reader.cuh"

constexpr uint32_t NO_RUN = UINT32_MAX;

struct Runs {
    const fs_gpu_spots spots;
    const uint32_t words, pairs; /* in a row */

    FS_DEVICE Runs(const fs_gpu_window &window)
        : spots(window.spots), words(words_in_row(window.reader.plane)), pairs(words * FS_GPU_WARP / 2)
    {
    }

    /* 0 beside the plane. */
    FS_DEVICE uint32_t word(uint32_t strip, uint32_t y) const
    {
        return strip < words ? __ldg(spots.above + y * words + strip) : 0;
    }

    /* Where the run starts that holds this bit of a word. */
    static FS_DEVICE uint32_t start(uint32_t word, uint32_t bit)
    {
        return FS_GPU_WARP - __clz(~word & ((1U << bit) - 1));
    }

    FS_DEVICE uint32_t number(uint32_t x, uint32_t y) const
    {
        return y * pairs + x / 2;
    }

    /* The run that holds a sample, or NO_RUN. `x` may be one beside the plane. */
    FS_DEVICE uint32_t at(uint32_t x, uint32_t y) const
    {
        uint32_t bits = word(x / FS_GPU_WARP, y), bit = x % FS_GPU_WARP;
        return bits >> bit & 1 ? number(x - bit + start(bits, bit), y) : NO_RUN;
    }

    FS_DEVICE uint32_t cell(uint32_t run) const
    {
        return run / pairs / 2 * pairs + run % pairs;
    }

    FS_DEVICE uint32_t root(uint32_t run) const
    {
        volatile uint32_t *parents = spots.parents;
        uint32_t parent = parents[run];
        for (uint32_t next; parent > (next = parents[parent]); run = parent, parent = next)
            parents[run] = next;
        return parent;
    }

    FS_DEVICE void join(uint32_t a, uint32_t b) const
    {
        for (a = root(a), b = root(b); a != b;) {
            uint32_t high = max(a, b), low = min(a, b),
                     parent = atomicCAS(global(spots.parents + high), high, low);
            if (parent == high)
                return;
            a = root(parent);
            b = low;
        }
    }

    /* The root of each lane's sample in one row of a strip, or NO_RUN. */
    FS_DEVICE uint32_t lane_root(const Column &column, uint32_t y) const
    {
        uint32_t bits = word(column.strip, y), lane = lane_index(), first = start(bits, lane);
        if (!bits)
            return NO_RUN;
        bool above = bits >> lane & 1;
        uint32_t found =
            __shfl_sync(ALL_LANES, above && first == lane ? root(number(column.x, y)) : 0, first);
        return above ? found : NO_RUN;
    }
};

static FS_DEVICE bool starts_run(uint32_t word)
{
    return (word & ~(word << 1)) >> lane_index() & 1;
}

static FS_KERNEL find_runs(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &reader, auto &column) {
        const Runs runs(window);
        const int64_t threshold = window.thresholds[0];
#pragma unroll 4
        for (uint32_t y = column.top; y < column.bottom; y++) {
            Sample sample = read(reader, column.x, y);
            uint32_t word = __ballot_sync(ALL_LANES, sample.counts && sample.key > threshold);
            if (lane_index() == 0)
                runs.spots.above[y * runs.words + column.strip] = word;
            if (starts_run(word)) {
                uint32_t run = runs.number(column.x, y);
                runs.spots.parents[run] = run;
                runs.spots.areas[runs.cell(run)] = 0;
                runs.spots.sums[runs.cell(run)].whole = 0;
            }
        }
    });
}

/* A run's first sample joins what lies to its left, above it and above to the left. Any sample joins a run
 * that begins above to its right. */
static FS_KERNEL join_runs(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &, auto &column) {
        const Runs runs(window);
        for (uint32_t y = column.top, x = column.x; y < column.bottom; y++) {
            uint32_t run = runs.at(x, y);
            if (run == NO_RUN)
                continue;
            auto join = [&](uint32_t other) {
                if (other != NO_RUN)
                    runs.join(run, other);
            };
            bool first = starts_run(runs.word(column.strip, y));
            if (lane_index() == 0)
                join(runs.at(x - 1, y));
            if (!y)
                continue;
            uint32_t up = runs.at(x, y - 1);
            if (first)
                join(up != NO_RUN ? up : runs.at(x - 1, y - 1));
            if (up == NO_RUN)
                join(runs.at(x + 1, y - 1));
        }
    });
}

/* Whether this lane has the same key, other than `none`, as the first lane that has one. Such lanes add up
 * what they have, and the first stores it: in a large spot, every warp would else queue at one address. */
struct Group {
    bool member, first;

    FS_DEVICE Group(uint32_t key, uint32_t none)
    {
        uint32_t lanes = __ballot_sync(ALL_LANES, key != none), leader = lanes ? __ffs(lanes) - 1 : 0;
        member = __shfl_sync(ALL_LANES, key, leader) == key;
        first = lane_index() == leader;
    }

    template <class Value>
    FS_DEVICE void add(Value &value) const
    {
        Value sum = warp_sum(member ? value : 0);
        value = member ? sum : value;
    }

    FS_DEVICE void keep_greatest(uint32_t &value) const
    {
        uint32_t greatest = warp_max(member ? value : 0);
        value = member ? greatest : value;
    }

    FS_DEVICE bool stores() const
    {
        return first || !member;
    }
};

/* A lane adds up its column while it stays in one spot, so that a large spot takes few atomic additions. */
template <bool REAL>
static FS_DEVICE void add_to_spots(const Runs &runs, const fs_gpu_reader &reader, const Column &column)
{
    uint32_t root = NO_RUN, area = 0;
    Total<REAL> sum = 0;
    auto leave = [&] {
        if (!area)
            return;
        atomicAdd(global(runs.spots.areas + runs.cell(root)), area);
        add_atomically(global(runs.spots.sums + runs.cell(root)), sum);
        sum = area = 0;
    };
    for (uint32_t y = column.top; y < column.bottom; y++) {
        uint32_t next = runs.lane_root(column, y);
        if (next == NO_RUN)
            continue;
        if (next != root)
            leave();
        root = next;
        area++;
        sum += addend<REAL>(reader, read(reader, column.x, y));
    }
    if (!__any_sync(ALL_LANES, area))
        return;
    const Group group(root, NO_RUN);
    group.add(area);
    group.add(sum);
    if (group.stores())
        leave();
}

static FS_KERNEL total_spots(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &reader, auto &column) {
        reader.real ? add_to_spots<true>(Runs(window), reader, column)
                    : add_to_spots<false>(Runs(window), reader, column);
    });
}

static FS_DEVICE uint64_t sum_key(const fs_gpu_reader &reader, uint64_t bits)
{
    constexpr uint64_t SIGN = (uint64_t)1 << 63;
    if (reader.real && bits & SIGN)
        return ~bits;
    return reader.real || reader.sign_bit ? bits ^ SIGN : bits;
}

static FS_KERNEL list_spots(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_SPOTS, [&](auto &window, auto &reader, auto &column) {
        const Runs runs(window);
        const fs_gpu_spots &spots = runs.spots;
        for (uint32_t y = column.top; y < column.bottom; y++) {
            uint32_t word = runs.word(column.strip, y), run = runs.number(column.x, y), area = 0;
            if (!word)
                continue;
            if (starts_run(word) && spots.parents[run] == run) {
                area = spots.areas[runs.cell(run)];
                spots.areas[runs.cell(run)] = 0;
            }
            uint32_t lanes = __ballot_sync(ALL_LANES, area >= spots.min_area);
            if (!lanes)
                continue;
            uint32_t place = lane_index() ? 0 : atomicAdd(global(&window.totals->spot_count), __popc(lanes));
            place = __shfl_sync(ALL_LANES, place, 0) + __popc(lanes & ((1U << lane_index()) - 1));
            if (area >= spots.min_area)
                spots.candidates[place] = {sum_key(reader, spots.sums[runs.cell(run)].whole), run, area};
        }
    });
}
