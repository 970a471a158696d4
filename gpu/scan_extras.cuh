/* The totals that only some ask for. They are a variant of the scan, so that the usual one doesn't pay for
 * them. */
#pragma once

#include "gpu/scan_tile.cuh"

template <class Sample>
struct Extras {
    static constexpr uint32_t N = PER_CHUNK<Sample>;
    using Wide = WideSum<Sample>;

    uint32_t above[FS_MAX_THRESHOLDS] = {};
    uint32_t inverted_min_key = 0, max_key = 0;
    uint32_t pivot_key = 0, laplacian_count = 0;
    Wide squares = 0, centred_sum = 0, laplacian_sum = 0, laplacian_squares = 0;
    Sum<Sample> column_weights[N] = {};

    struct Row {
        Value<Sample> values[N];
        bool counts[N];
    };

    FS_DEVICE void add_above(const Tile<Sample> &tile, const Row &row)
    {
#pragma unroll
        for (uint32_t t = 1; t < FS_MAX_THRESHOLDS; t++) {
            if (t >= tile.task.threshold_count)
                break;
            Value<Sample> threshold = tile.task.thresholds[t];
#pragma unroll
            for (uint32_t i = 0; i < N; i++)
                above[t] += row.counts[i] && row.values[i] > threshold;
        }
    }

    /* The first finite sample that any warp of the window offers is the pivot of all. */
    FS_DEVICE void agree_on_pivot(const Tile<Sample> &tile, const Row &row)
    {
        uint32_t key = 0;
#pragma unroll
        for (uint32_t i = 0; i < N; i++)
            key = row.counts[i] ? key_of(row.values[i]) : key;
        uint32_t offers = __ballot_sync(ALL_LANES, key != 0);
        if (!offers)
            return;
        uint32_t first = __ffs(offers) - 1;
        uint32_t earlier = lane_index() == first ? atomicCAS(&tile.totals()->pivot_key, 0, key) : 0;
        pivot_key = __shfl_sync(ALL_LANES, earlier ? earlier : key, first);
    }

    FS_DEVICE void add_squares(const Tile<Sample> &tile, const Row &row)
    {
        if (is_float<Sample> && !pivot_key)
            agree_on_pivot(tile, row);
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            if constexpr (is_float<Sample>) {
                double centred = row.counts[i] ? (double)row.values[i] - fs_key_float(pivot_key) : 0;
                centred_sum += centred;
                squares += centred * centred;
            } else {
                squares += (uint32_t)row.values[i] * (uint32_t)row.values[i];
            }
        }
    }

    FS_DEVICE void add_extremes(const Row &row)
    {
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            max_key = max(max_key, row.counts[i] ? key_of(row.values[i]) : 0);
            inverted_min_key = max(inverted_min_key, row.counts[i] ? ~key_of(row.values[i]) : 0);
        }
    }

    FS_DEVICE void add_weights(const Tile<Sample> &tile, const Row &row, uint32_t y)
    {
        Value<Sample> threshold = tile.task.thresholds[0];
        Sum<Sample> row_weight = 0;
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            Sum<Sample> weight = row.counts[i] && row.values[i] > threshold ? row.values[i] : 0;
            column_weights[i] += weight;
            row_weight += weight;
        }
        add_warp(tile.template array<Sum<Sample>>(FS_ROW_WEIGHTS) + y, row_weight);
    }

    /* The neighbours come from the cache. `chunk` is as loaded, so it goes on past the tile's edge. */
    FS_DEVICE void add_laplacian(const Tile<Sample> &tile, const Chunk<> &chunk, const uint8_t *address)
    {
        using Term = std::conditional_t<is_float<Sample>, double, int32_t>;
        const fs_gpu_plane &plane = tile.task.plane;
        Chunk<> up, down;
        up.read<Sample>(address - plane.stride);
        down.read<Sample>(address + plane.stride);
        Value<Sample> left = read_sample<Sample>(address - (tile.x ? sizeof(Sample) : 0));
        Value<Sample> right = read_sample<Sample>(address + FS_GPU_CHUNK);
        uint32_t end = min(tile.inside, plane.width - 1 - tile.x);
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            Term value = (Term)up.at<Sample>(i) + down.at<Sample>(i) + (i ? chunk.at<Sample>(i - 1) : left) +
                         (i + 1 < N ? chunk.at<Sample>(i + 1) : right) - 4 * (Term)chunk.at<Sample>(i);
            bool counts = i < end && (i || tile.x);
            if constexpr (is_float<Sample>)
                counts = counts && isfinite(value);
            Wide wide = counts ? value : 0; /* a negative integer wraps, and its square wraps back */
            laplacian_count += counts;
            laplacian_sum += wide;
            laplacian_squares += wide * wide;
        }
    }

    FS_DEVICE void add_row(const Tile<Sample> &tile, const Chunk<> &chunk, const uint8_t *address, uint32_t y)
    {
        Row row;
#pragma unroll
        for (uint32_t i = 0; i < N; i++) {
            row.counts[i] = i < tile.inside && is_valid(chunk.at<Sample>(i));
            row.values[i] = row.counts[i] ? chunk.at<Sample>(i) : 0;
        }
        if (tile.needs & FS_NEED_ABOVE)
            add_above(tile, row);
        if (tile.needs & FS_NEED_SQUARES)
            add_squares(tile, row);
        if (tile.needs & FS_NEED_EXTREMES)
            add_extremes(row);
        if (tile.needs & FS_NEED_WEIGHTS)
            add_weights(tile, row, y);
        if (tile.needs & FS_NEED_LAPLACIAN && tile.inside && y && y + 1 < tile.task.plane.height)
            add_laplacian(tile, chunk, address);
    }

    FS_DEVICE void finish(const Tile<Sample> &tile)
    {
        fs_totals *totals = tile.totals();
#pragma unroll
        for (uint32_t t = 1; t < FS_MAX_THRESHOLDS; t++)
            if (t < tile.task.threshold_count)
                add_warp(&totals->above[t], above[t]);
        add_warp(&totals->squares, squares);
        max_warp(&totals->max_key, max_key);
        max_warp(&totals->inverted_min_key, inverted_min_key);
        if (tile.needs & FS_NEED_WEIGHTS)
            tile.add_columns(FS_COLUMN_WEIGHTS, 0, column_weights);
        add_warp(&totals->laplacian_sum, laplacian_sum);
        if constexpr (is_float<Sample>) {
            add_warp(&totals->centred_sum, centred_sum);
            add_warp(&totals->laplacian_count, laplacian_count);
            add_warp(&totals->laplacian_squares, laplacian_squares);
        } else {
            add_warp(&totals->laplacian_squares, laplacian_squares & UINT32_MAX);
            add_warp(&totals->laplacian_squares_high, laplacian_squares >> 32);
        }
    }
};
