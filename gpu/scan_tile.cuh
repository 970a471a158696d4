/* Where a warp's tile lies, and where its totals go. */
#pragma once

#include "gpu/chunk.cuh"

template <class Sample>
struct Tile {
    const fs_gpu_scan &task;
    uint32_t needs;
    uint32_t strip, band;
    uint32_t left, right, top, bottom;
    uint32_t x, inside; /* this lane's first column, and how many of its chunk's are in the tile */

    FS_DEVICE Tile(const fs_gpu_scan &scan, uint32_t index)
        : task(scan), needs(scan.needs), strip(index % scan.strips), band(index / scan.strips)
    {
        left = strip * task.strip_width;
        right = min(left + task.strip_width, task.plane.width);
        top = band * task.band_height;
        bottom = min(top + task.band_height, task.plane.height);
        x = left + lane_index() * PER_CHUNK<Sample>;
        inside = samples_inside<Sample>(x, right);
    }

    template <class Cell>
    FS_DEVICE Cell *array(fs_array which, uint32_t channel = 0) const
    {
        Cell *cells = (Cell *)(task.arrays[which] + (channel ? channel * task.channel_totals : 0));
        __builtin_assume(__isGlobal(cells));
        return cells;
    }

    FS_DEVICE fs_totals *totals(uint32_t channel = 0) const
    {
        return (fs_totals *)((uint8_t *)task.totals + channel * task.channel_totals);
    }

    /* Adds a sum for each of this lane's columns to an array. */
    FS_DEVICE void add_columns(fs_array which, uint32_t channel, const Sum<Sample> *sums) const
    {
        Sum<Sample> *columns = array<Sum<Sample>>(which, channel) + x;
#pragma unroll
        for (uint32_t i = 0; i < PER_CHUNK<Sample>; i++)
            if (i < inside)
                add_atomically(columns + i, sums[i]);
    }
};
