/* The sums, counts and extremes of a window. A lane keeps those of its column. */
#pragma once

#include "gpu/general/reader.cuh"

template <class Sum>
static FS_DEVICE void add_to_cell(uint8_t *cells, fs_cell cell, size_t index, Sum sum)
{
    if (fs_cell_bytes(cell) == sizeof(uint32_t))
        add_atomically(global((uint32_t *)cells + index), (uint32_t)sum);
    else
        add_atomically(global((Sum *)cells + index), sum);
}

/* Each lane gets the sum from itself up to lane `end`, in a fixed order. */
template <class Value>
static FS_DEVICE Value sum_until(Value value, uint32_t end)
{
    for (uint32_t distance = 1; distance < FS_GPU_WARP; distance *= 2) {
        Value later = __shfl_down_sync(ALL_LANES, value, distance);
        value += lane_index() + distance < end ? later : 0;
    }
    return value;
}

/* The halves of integer samples add up in 32 bits, which newer cards do in one instruction. */
static FS_DEVICE uint64_t sum_of_samples(uint64_t value)
{
    int32_t high = (int32_t)warp_sum((uint32_t)(value >> 16));
    return ((uint64_t)high << 16) + warp_sum((uint32_t)value & UINT16_MAX);
}

static FS_DEVICE double sum_of_samples(double value)
{
    return warp_sum(value);
}

using Tile = uint32_t[FS_GPU_TILE_ROWS][FS_GPU_THREADS];

template <class Bits>
static FS_DEVICE void load_column(const fs_gpu_plane &plane, const Column &column, Tile &tile)
{
    const uint8_t *at =
        plane.data + column.top * plane.stride + min(column.x, plane.width - 1) * sizeof(Bits);
#pragma unroll 16
    for (uint32_t row = 0; row < column.bottom - column.top; row++, at += plane.stride)
        tile[row][threadIdx.x] = __ldg((const Bits *)at);
}

template <bool REAL>
struct Totaller {
    using Sum = Total<REAL>;

    const fs_gpu_window &window;
    const fs_gpu_reader &reader;
    const Column &column;
    const Tile &tile;
    const uint32_t needs, threshold_count;
    const int64_t first_threshold = window.thresholds[0];

    Sum sum = 0, block_sum = 0, weights = 0, border_sum = 0;
    uint32_t invalid = 0, outside = 0, block_invalid = 0, border_count = 0;
    uint32_t above[FS_MAX_THRESHOLDS] = {};
    uint32_t max_key = 0, inverted_min_key = 0, pivot_key = 0;
    uint64_t peak = 0, squares_high = 0;
    Sum squares = 0, centred_sum = 0;
    /* A lane also keeps the warp's totals of one row, so that they are stored all at once. */
    Sum row_sum = 0, row_weights = 0;
    uint32_t row_left_out = 0; /* a bit for each lane */

    /* The first sample that any warp of the window offers is the pivot of all. */
    FS_DEVICE void agree_on_pivot(const Sample &sample)
    {
        uint32_t offers = __ballot_sync(ALL_LANES, sample.counts);
        if (!offers)
            return;
        uint32_t first = __ffs(offers) - 1;
        uint32_t earlier =
            lane_index() == first ? atomicCAS(global(&window.totals->pivot_key), 0, sample.key) : 0;
        pivot_key = __shfl_sync(ALL_LANES, earlier ? earlier : sample.key, first);
    }

    FS_DEVICE void add_square(const Sample &sample, Sum value)
    {
        if constexpr (REAL) {
            if (!pivot_key)
                agree_on_pivot(sample);
            double centred = sample.counts ? value - fs_key_float(pivot_key) : 0;
            centred_sum += centred;
            squares += centred * centred;
        } else {
            uint64_t square = value * value; /* a negative integer wraps, and its square wraps back */
            squares += square & UINT32_MAX;
            squares_high += square >> 32;
        }
    }

    FS_DEVICE void add_counted(const Sample &sample, Sum value, uint32_t y)
    {
#pragma unroll
        for (uint32_t i = 0; i < FS_MAX_THRESHOLDS && needs & FS_NEED_ABOVE; i++) {
            if (i >= threshold_count)
                break;
            above[i] += sample.key > (i ? window.thresholds[i] : first_threshold);
        }
        max_key = max(max_key, sample.key);
        inverted_min_key = max(inverted_min_key, ~sample.key);
        uint32_t peak_key = REAL && value == 0 ? ZERO_KEY : sample.key;
        uint64_t code = fs_peak_code(peak_key, column.x, y, reader.plane.width);
        peak = code > peak ? code : peak;
        if (needs & FS_NEED_BORDER && min(min(column.x, reader.plane.width - 1 - column.x),
                                          min(y, reader.plane.height - 1 - y)) < window.border) {
            border_sum += value;
            border_count++;
        }
    }

    FS_DEVICE void add_row(uint32_t y)
    {
        uint32_t bits = tile[y - column.top][threadIdx.x];
        Sample sample = column.x < reader.plane.width ? sample_of(reader, bits, column.x, y) : Sample{};
        Sum value = addend<REAL>(reader, sample);
        bool left_out = column.x < reader.plane.width && !sample.counts;
        block_sum += value;
        block_invalid += left_out;
        outside += sample.outside;
        if (sample.counts)
            add_counted(sample, value, y);
        if (needs & FS_NEED_SQUARES)
            add_square(sample, value);
        bool own_row = y == column.top + lane_index();
        if (needs & FS_NEED_ROWS) {
            Sum all = sum_of_samples(value);
            uint32_t lanes = __ballot_sync(ALL_LANES, left_out);
            row_sum = own_row ? all : row_sum;
            row_left_out = own_row ? lanes : row_left_out;
        }
        if (needs & FS_NEED_WEIGHTS) {
            Sum weight = sample.key > first_threshold ? value : 0, all = sum_of_samples(weight);
            weights += weight;
            row_weights = own_row ? all : row_weights;
        }
    }

    /* A block's first lane in the strip stores the warp's part of it. */
    FS_DEVICE void store_pieces(uint32_t block_y) const
    {
        uint32_t block_x = column.x / window.block_width, start = block_x * window.block_width;
        uint32_t end = min(start + window.block_width - column.left, (uint32_t)FS_GPU_WARP);
        bool first = column.x == max(start, column.left) && column.x < reader.plane.width;
        Sum piece = sum_until(block_sum, end);
        if (first)
            total_in<REAL>(window.pieces[(size_t)(block_y + column.band) * window.piece_pitch + block_x +
                                         column.strip]) = piece;
        if (!(needs & FS_NEED_BLOCK_INVALID))
            return;
        uint32_t count = sum_until(block_invalid, end);
        if (first && count)
            atomicAdd(global((uint32_t *)window.arrays[FS_BLOCK_INVALID] + (size_t)block_y * window.blocks_x +
                             block_x),
                      count);
    }

    FS_DEVICE void store_row(uint32_t y) const
    {
        static_assert(FS_GPU_TILE_ROWS <= FS_GPU_WARP, "a lane for each row");
        if (needs & FS_NEED_ROWS)
            add_to_cell(window.arrays[FS_ROWS], window.line_cell, y, row_sum);
        if (row_left_out)
            atomicAdd(global((uint32_t *)window.arrays[FS_ROW_INVALID] + y), __popc(row_left_out));
        if (needs & FS_NEED_WEIGHTS)
            add_to_cell(window.arrays[FS_ROW_WEIGHTS], window.line_cell, y, row_weights);
    }

    FS_DEVICE void store_column() const
    {
        if (needs & FS_NEED_COLUMNS)
            add_to_cell(window.arrays[FS_COLUMNS], window.line_cell, column.x, sum);
        if (needs & FS_NEED_COLUMNS && invalid)
            atomicAdd(global((uint32_t *)window.arrays[FS_COLUMN_INVALID] + column.x), invalid);
        if (needs & FS_NEED_WEIGHTS)
            add_to_cell(window.arrays[FS_COLUMN_WEIGHTS], window.line_cell, column.x, weights);
    }

    /* Only what is needed, because the scan of a plain plane may have added the rest. */
    FS_DEVICE void store_totals() const
    {
        fs_totals *totals = window.totals;
#pragma unroll
        for (uint32_t i = 0; i < FS_MAX_THRESHOLDS; i++)
            if (needs & FS_NEED_ABOVE && i < threshold_count)
                add_warp(&totals->above[i], above[i]);
        if (needs & FS_GPU_NEED_INVALID && __any_sync(ALL_LANES, invalid)) {
            add_warp(&totals->invalid, invalid - outside);
            add_warp(&totals->outside, outside);
        }
        if (needs & FS_NEED_SUM)
            add_warp(&totals->sum, sum);
        if (needs & FS_NEED_SQUARES) {
            add_warp(&totals->squares, squares);
            if constexpr (REAL)
                add_warp(&totals->centred_sum, centred_sum);
            else
                add_warp(&totals->squares_high, squares_high);
        }
        if (needs & FS_NEED_EXTREMES) {
            max_warp(global(&totals->max_key), max_key);
            max_warp(global(&totals->inverted_min_key), inverted_min_key);
        }
        if (needs & FS_NEED_PEAK)
            max_warp(global((unsigned long long *)&totals->peak), (unsigned long long)peak);
        if (needs & FS_NEED_BORDER && __any_sync(ALL_LANES, border_count)) {
            add_warp(&totals->border_sum, border_sum);
            add_warp(&totals->border_count, border_count);
        }
    }

    FS_DEVICE void run()
    {
        uint32_t block_height = needs & FS_NEED_BLOCKS ? window.block_height : FS_MAX_SIDE;
        for (uint32_t y = column.top, block_y = y / block_height; y < column.bottom; block_y++) {
            for (uint32_t end = min((block_y + 1) * block_height, column.bottom); y < end; y++)
                add_row(y);
            if (needs & FS_NEED_BLOCKS)
                store_pieces(block_y);
            sum += block_sum;
            invalid += block_invalid;
            block_sum = block_invalid = 0;
        }
        if (column.top + lane_index() < column.bottom)
            store_row(column.top + lane_index());
        if (column.x < reader.plane.width)
            store_column();
        store_totals();
    }
};

/* Decoded chunks come several times faster than the link, so the usual job on integers has its own copy of
 * the loop. It is told what is absent as constants, and keeps a third of the instructions. */
static FS_DEVICE bool total_if_usual(const fs_gpu_window &window, fs_gpu_reader reader, const Column &column,
                                     const Tile &tile)
{
    constexpr uint32_t RARE =
        FS_NEED_SQUARES | FS_NEED_EXTREMES | FS_NEED_WEIGHTS | FS_NEED_PEAK | FS_NEED_BORDER;
    const uint32_t needs = window.needs, threshold_count = window.threshold_count;
    if (reader.real || reader.mask || reader.marks || reader.inside || needs & RARE || threshold_count > 1)
        return false;
    reader.real = false;
    reader.mask = nullptr;
    reader.marks = nullptr;
    reader.inside = nullptr;
    Totaller<false>{window, reader, column, tile, needs & ~RARE, threshold_count & 1}.run();
    return true;
}

static FS_KERNEL total(const fs_gpu_launch launch)
{
    /* A thread loads its whole column first. Row by row, it would wait for the card's memory each time. */
    __shared__ Tile tile;
    visit_warps(launch, FS_GPU_TOTAL_NEEDS, [&](auto &window, auto &reader, auto &column) {
        if (reader.bytes == 4)
            load_column<uint32_t>(reader.plane, column, tile);
        else if (reader.bytes == 2)
            load_column<uint16_t>(reader.plane, column, tile);
        else
            load_column<uint8_t>(reader.plane, column, tile);
        if (reader.real)
            Totaller<true>{window, reader, column, tile, window.needs, window.threshold_count}.run();
        else if (!total_if_usual(window, reader, column, tile))
            Totaller<false>{window, reader, column, tile, window.needs, window.threshold_count}.run();
    });
}

template <bool REAL>
static FS_DEVICE void join_block(const fs_gpu_window &window, uint32_t x, uint32_t y)
{
    const fs_gpu_plane &plane = window.reader.plane;
    uint32_t right = min((x + 1) * window.block_width, plane.width);
    uint32_t bottom = min((y + 1) * window.block_height, plane.height);
    Total<REAL> sum = 0;
    for (uint32_t band = y * window.block_height / FS_GPU_TILE_ROWS; band * FS_GPU_TILE_ROWS < bottom; band++)
        for (uint32_t strip = x * window.block_width / FS_GPU_WARP; strip * FS_GPU_WARP < right; strip++)
            sum += total_in<REAL>(window.pieces[(size_t)(y + band) * window.piece_pitch + x + strip]);
    size_t index = (size_t)y * window.blocks_x + x;
    if (fs_cell_bytes(window.block_cell) == sizeof(uint32_t))
        ((uint32_t *)window.arrays[FS_BLOCKS])[index] = (uint32_t)sum;
    else
        ((Total<REAL> *)window.arrays[FS_BLOCKS])[index] = sum;
}

/* A thread adds up the blocks that start in its column, in a fixed order. */
static FS_KERNEL join_pieces(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_BLOCKS, [&](auto &window, auto &reader, auto &column) {
        uint32_t height = window.block_height, x = column.x / window.block_width;
        if (column.x >= reader.plane.width || column.x % window.block_width)
            return;
        for (uint32_t y = (column.top + height - 1) / height; y * height < column.bottom; y++)
            reader.real ? join_block<true>(window, x, y) : join_block<false>(window, x, y);
    });
}

template <bool REAL>
static FS_DEVICE void add_laplacians(fs_totals *totals, const fs_gpu_reader &reader, const Column &column)
{
    std::conditional_t<REAL, double, fs_uint128> squares = 0;
    Total<REAL> sum = 0;
    uint32_t count = 0, x = column.x;
    for (uint32_t y = max(column.top, 1U); x && y < min(column.bottom, reader.plane.height - 1); y++) {
        const Sample up = read(reader, x, y - 1), down = read(reader, x, y + 1), centre = read(reader, x, y);
        const Sample left = read(reader, x - 1, y), right = read(reader, x + 1, y);
        if (!(up.counts && down.counts && left.counts && right.counts && centre.counts))
            continue;
        auto of = [&](const Sample &sample) { return addend<REAL>(reader, sample); };
        Total<REAL> value = (of(up) + of(down)) + (of(left) + of(right)) - 4 * of(centre);
        count++;
        sum += value;
        if constexpr (REAL)
            squares += value * value;
        else
            squares += (fs_int128)(int64_t)value * (int64_t)value;
    }
    add_warp(&totals->laplacian_count, count);
    add_warp(&totals->laplacian_sum, sum);
    if constexpr (REAL) {
        add_warp(&totals->laplacian_squares, squares);
    } else {
        add_warp(&totals->laplacian_squares, (uint64_t)squares & UINT32_MAX);
        add_warp(&totals->laplacian_squares_high, (uint64_t)squares >> 32);
        add_warp(&totals->laplacian_squares_top, (uint64_t)(squares >> 64));
    }
}

static FS_KERNEL laplacian(const fs_gpu_launch launch)
{
    visit_warps(launch, FS_NEED_LAPLACIAN, [&](auto &window, auto &reader, auto &column) {
        reader.real ? add_laplacians<true>(window.totals, reader, column)
                    : add_laplacians<false>(window.totals, reader, column);
    });
}
