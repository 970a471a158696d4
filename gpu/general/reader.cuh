/* A thread's place in a tile, and reading one sample. */
#pragma once

#include "gpu/warp.cuh"

#include <type_traits>

#define FS_WINDOW_KERNEL __global__ void __launch_bounds__(FS_GPU_WINDOW_THREADS)

constexpr uint32_t INFINITY_KEY = 0xff800000, MINUS_INFINITY_KEY = ~INFINITY_KEY, ZERO_KEY = 0x80000000;
constexpr uint32_t NAN_BITS = 0x7fc00000;

/* Integers add up in two's complement. */
template <bool REAL>
using Total = std::conditional_t<REAL, double, uint64_t>;

struct Sample {
    uint32_t key;
    bool excluded, outside, counts;
};

/* An atomic addition needn't be waited for, once the compiler knows that it isn't to shared memory. */
template <class Type>
static FS_DEVICE Type *global(Type *address)
{
    __builtin_assume(__isGlobal(address));
    return address;
}

static FS_DEVICE uint32_t words_in_row(const fs_gpu_plane &plane)
{
    return (plane.width + FS_GPU_WARP - 1) / FS_GPU_WARP;
}

static FS_DEVICE float reference_at(const fs_gpu_reader &reader, const float *reference, uint32_t x,
                                    uint32_t y)
{
    return __ldg(reference + fs_reference_index(&reader.positions, reader.frame_width, x, y));
}

static FS_DEVICE Sample sample_of(const fs_gpu_reader &reader, uint32_t bits, uint32_t x, uint32_t y)
{
    float mask = reader.mask ? reference_at(reader, reader.mask, x, y) : 0;
    uint32_t mark =
        reader.marks ? __ldg(reader.marks + y * reader.mark_stride + (size_t)x * reader.mark_pitch) : 0;
    uint32_t inside =
        reader.inside ? __ldg(reader.inside + y * words_in_row(reader.plane) + x / FS_GPU_WARP) : ALL_LANES;

    Sample sample;
    sample.key = reader.real ? fs_float_key(__uint_as_float(bits)) : bits ^ reader.sign_bit;
    bool number = !reader.real || (sample.key >= MINUS_INFINITY_KEY && sample.key <= INFINITY_KEY);
    bool finite = !reader.real || (sample.key > MINUS_INFINITY_KEY && sample.key < INFINITY_KEY);
    sample.excluded =
        (number && (sample.key < reader.low_key || sample.key > reader.high_key)) || mask != 0 || mark;
    sample.outside = !(inside >> x % FS_GPU_WARP & 1);
    sample.counts = finite && !sample.excluded && !sample.outside;
    return sample;
}

/* Past the plane's right edge there is a sample that is nothing: it neither counts nor is left out. */
static FS_DEVICE Sample read(const fs_gpu_reader &reader, uint32_t x, uint32_t y)
{
    if (x >= reader.plane.width)
        return {};
    const uint8_t *row = reader.plane.data + y * reader.plane.stride;
    uint32_t bits = reader.bytes == 4   ? __ldg((const uint32_t *)row + x)
                    : reader.bytes == 2 ? __ldg((const uint16_t *)row + x)
                                        : __ldg(row + x);
    return sample_of(reader, bits, x, y);
}

static FS_DEVICE double real_value(const fs_gpu_reader &reader, uint32_t key)
{
    return reader.real ? fs_key_float(key) : (double)key - reader.sign_bit;
}

/* What a sample adds to a sum. */
template <bool REAL>
static FS_DEVICE Total<REAL> addend(const fs_gpu_reader &reader, const Sample &sample)
{
    if constexpr (REAL)
        return sample.counts ? fs_key_float(sample.key) : 0;
    else
        return sample.counts ? (uint64_t)sample.key - reader.sign_bit : 0;
}

template <bool REAL>
static FS_DEVICE Total<REAL> &total_in(fs_total &total)
{
    if constexpr (REAL)
        return total.real;
    else
        return total.whole;
}

/* A sum of integers that may pass 64 bits goes into two totals. */
static FS_DEVICE void add_split(fs_total *low, uint64_t *high, uint64_t value)
{
    add_atomically(low, value & UINT32_MAX);
    add_atomically(high, value >> 32);
}

/* A thread's column of a tile. Its warp has a strip of 32 columns. */
struct Column {
    uint32_t x, left, strip, band, top, bottom;

    FS_DEVICE Column(const fs_gpu_plane &plane, uint32_t tile)
    {
        uint32_t across = (plane.width + FS_GPU_THREADS - 1) / FS_GPU_THREADS;
        strip = tile % across * FS_GPU_WARPS + warp_index();
        left = strip * FS_GPU_WARP;
        x = left + lane_index();
        band = tile / across;
        top = band * FS_GPU_TILE_ROWS;
        bottom = min(top + FS_GPU_TILE_ROWS, plane.height);
    }
};

/* Calls `visit(window, reader, column)` in all of a thread block, if the window has any of `needs`. The
 * reader is a copy, which stays in registers across stores. */
template <class Visit>
static FS_DEVICE void visit_block(const fs_gpu_launch &launch, uint32_t needs, Visit visit)
{
    uint32_t tile = blockIdx.x;
    const fs_gpu_window &window = *find_task(launch, tile)->window;
    if (!(window.needs & needs))
        return;
    const fs_gpu_reader reader = window.reader;
    const Column column(reader.plane, tile);
    visit(window, reader, column);
}

/* The same, but only in the warps that have samples. */
template <class Visit>
static FS_DEVICE void visit_warps(const fs_gpu_launch &launch, uint32_t needs, Visit visit)
{
    visit_block(launch, needs,
                [&](const fs_gpu_window &window, const fs_gpu_reader &reader, const Column &column) {
                    if (column.left < reader.plane.width)
                        visit(window, reader, column);
                });
}

/* For a kernel with a thread block for each window. NULL if this one has none of `needs`. */
static FS_DEVICE const fs_gpu_window *own_window(const fs_gpu_launch &launch, uint32_t needs)
{
    const fs_gpu_window *window = launch.tasks[blockIdx.x].window;
    return window->needs & needs ? window : nullptr;
}

/* A lane takes one row of its warp's strip. */
static FS_KERNEL draw_outline(const fs_gpu_launch launch)
{
    static_assert(FS_GPU_TILE_ROWS == FS_GPU_WARP, "a lane for each row");
    visit_warps(launch, FS_GPU_NEED_OUTLINE, [&](auto &window, auto &reader, auto &column) {
        const fs_positions &at = reader.positions;
        uint32_t y = column.top + lane_index(), inside = 0;
        if (y >= column.bottom)
            return;
        for (uint32_t edge = 0; edge < fs_outline_edges(&window.outline); edge++) {
            int64_t cut = fs_outline_cut(&window.outline, edge, at.y + y * at.step_y);
            uint32_t before = fs_samples_before(cut, at.x + column.left * at.step_x, at.step_x, FS_GPU_WARP);
            inside ^= (uint32_t)(((uint64_t)1 << before) - 1);
        }
        reader.inside[y * words_in_row(reader.plane) + column.strip] = inside;
    });
}
