/* The rounds of stats/beam.h. The host launches all of them, and those after the last one find nothing to do.
 */
#pragma once

#include "gpu/general/reader.cuh"

/* Every thread of the block gets the sum. */
static FS_DEVICE double block_sum(double value)
{
    __shared__ double sums[FS_GPU_WINDOW_THREADS / FS_GPU_WARP];
    value = warp_sum(value);
    __syncthreads();
    if (lane_index() == 0)
        sums[threadIdx.x / FS_GPU_WARP] = value;
    __syncthreads();
    value = 0;
    for (double sum : sums)
        value += sum;
    return value;
}

/* The sum of `term` over the corners. Where they overlap, every sample comes equally often. */
template <class Term>
static FS_DEVICE double corner_sum(const fs_gpu_reader &reader, Term term)
{
    uint32_t across = fs_beam_corner(reader.plane.width), down = fs_beam_corner(reader.plane.height);
    double sum = 0;
    for (uint32_t i = threadIdx.x; i < 4 * across * down; i += FS_GPU_WINDOW_THREADS) {
        uint32_t x = i % (2 * across), y = i / (2 * across);
        Sample sample = read(reader, x < across ? x : x + reader.plane.width - 2 * across,
                             y < down ? y : y + reader.plane.height - 2 * down);
        sum += sample.counts ? term(real_value(reader, sample.key)) : 0;
    }
    return block_sum(sum);
}

static FS_WINDOW_KERNEL start_beam(const fs_gpu_launch launch)
{
    const fs_gpu_window *window = own_window(launch, FS_NEED_BEAM);
    if (!window)
        return;
    const fs_gpu_reader reader = window->reader;
    double count = corner_sum(reader, [](double) { return 1.0; });
    double mean = corner_sum(reader, [](double value) { return value; }) / count;
    double squares = corner_sum(reader, [&](double value) { return (value - mean) * (value - mean); });
    if (threadIdx.x == 0 && count > 0)
        fs_beam_start(&window->beam_rounds[0].beam, reader.plane.width, reader.plane.height, mean,
                      squares / count, window->clip);
}

/* Every thread works this out from the round before, which saves a launch between the two. */
static FS_DEVICE fs_beam beam_after(const fs_gpu_window &window, uint32_t round)
{
    fs_gpu_beam_round last = window.beam_rounds[round];
    if (last.beam.state == FS_BEAM_RUNNING)
        fs_beam_advance(&last.beam, &last.sums, window.reader.plane.width, window.reader.plane.height,
                        window.strict_beam);
    return last.beam;
}

static FS_KERNEL weigh_beam(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_BEAM, [&](auto &window, auto &reader, auto &column) {
        fs_gpu_beam_round &round = window.beam_rounds[launch.pass];
        const fs_beam beam = launch.pass ? beam_after(window, launch.pass - 1) : round.beam;
        if (launch.pass && !column.x && !column.top)
            round.beam = beam;
        if (beam.state != FS_BEAM_RUNNING)
            return;
        double sum = 0, moment = 0, second_moment = 0;
        uint32_t bottom =
            column.x >= beam.left && column.x < beam.right ? min(column.bottom, beam.bottom) : 0;
        bool weighs = false;
        for (uint32_t y = max(column.top, beam.top); y < bottom; y++) {
            Sample sample = read(reader, column.x, y);
            double value = real_value(reader, sample.key), dy = (int32_t)(y - beam.y0);
            double weight = sample.counts && value > beam.cutoff ? value - beam.background : 0;
            weighs |= weight != 0;
            sum += weight;
            moment += weight * dy;
            second_moment += weight * dy * dy;
        }
        if (!__any_sync(ALL_LANES, weighs))
            return;
        double dx = (int32_t)(column.x - beam.x0);
        add_warp(&round.sums.total, sum);
        add_warp(&round.sums.x, sum * dx);
        add_warp(&round.sums.y, moment);
        add_warp(&round.sums.xx, sum * dx * dx);
        add_warp(&round.sums.yy, second_moment);
        add_warp(&round.sums.xy, moment * dx);
    });
}

static FS_WINDOW_KERNEL finish_beam(const fs_gpu_launch launch)
{
    const fs_gpu_window *window = own_window(launch, FS_NEED_BEAM);
    if (window && threadIdx.x == 0)
        *(fs_beam *)window->arrays[FS_BEAM] = beam_after(*window, FS_BEAM_ROUNDS - 1);
}
