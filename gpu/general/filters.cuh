/* The steps that read or make a plane with excluded samples, or one of signed or 32-bit integers. */
#pragma once

#include "gpu/general/reader.cuh"

static FS_DEVICE void write(const fs_gpu_filter &step, uint32_t x, uint32_t y, uint32_t bytes, uint32_t bits,
                            bool excluded)
{
    uint8_t *row = step.to + y * step.stride;
    if (bytes == 4)
        ((uint32_t *)row)[x] = bits;
    else if (bytes == 2)
        ((uint16_t *)row)[x] = bits;
    else
        row[x] = bits;
    if (step.marks)
        step.marks[y * step.mark_stride + x] = excluded;
}

/* In the type that the step reads. */
static FS_DEVICE void write_key(const fs_gpu_filter &step, uint32_t x, uint32_t y, uint32_t key,
                                bool excluded)
{
    uint32_t bits = step.from.real ? (excluded ? NAN_BITS : __float_as_uint(fs_key_float(key)))
                                   : (excluded ? 0 : key ^ step.from.sign_bit);
    write(step, x, y, step.from.bytes, bits, excluded);
}

static FS_DEVICE void write_float(const fs_gpu_filter &step, uint32_t x, uint32_t y, double value,
                                  bool excluded)
{
    write(step, x, y, sizeof(float), excluded ? NAN_BITS : __float_as_uint((float)value), excluded);
}

static FS_DEVICE uint32_t middle_of(uint32_t a, uint32_t b, uint32_t c)
{
    return max(min(a, b), min(max(a, b), c));
}

/* Three neighbours in a row, sorted. */
struct Triple {
    uint32_t low, middle, high;
    uint32_t infinite; /* how many rank as +infinity, for which an integer has no key of its own */
    bool excluded;     /* the one in the centre */

    FS_DEVICE Triple(const fs_gpu_reader &from, uint32_t x, uint32_t y)
    {
        const Sample samples[3] = {read(from, x ? x - 1 : 0, y), read(from, x, y),
                                   read(from, min(x + 1, from.plane.width - 1), y)};
        uint32_t keys[3];
        infinite = 0;
#pragma unroll
        for (uint32_t i = 0; i < 3; i++) {
            keys[i] = samples[i].counts ? samples[i].key : from.real ? INFINITY_KEY : UINT32_MAX;
            infinite += !samples[i].counts;
        }
        low = min(min(keys[0], keys[1]), keys[2]);
        middle = middle_of(keys[0], keys[1], keys[2]);
        high = max(max(keys[0], keys[1]), keys[2]);
        excluded = samples[1].excluded;
    }
};

static FS_DEVICE void take_median(const fs_gpu_filter &step, const Column &column)
{
    Triple a(step.from, column.x, column.top ? column.top - 1 : 0), b(step.from, column.x, column.top);
    for (uint32_t y = column.top; y < column.bottom; y++) {
        Triple c(step.from, column.x, min(y + 1, step.from.plane.height - 1));
        uint32_t median = middle_of(max(max(a.low, b.low), c.low), middle_of(a.middle, b.middle, c.middle),
                                    min(min(a.high, b.high), c.high));
        bool infinite = a.infinite + b.infinite + c.infinite > 4;
        write_key(step, column.x, y, median, b.excluded || (step.excludes && infinite));
        a = b;
        b = c;
    }
}

static FS_DEVICE void correct(const fs_gpu_filter &step, const Column &column)
{
#pragma unroll 4
    for (uint32_t y = column.top; y < column.bottom; y++) {
        double dark = step.dark ? reference_at(step.from, step.dark, column.x, y) : step.dark_level;
        double flat = step.flat ? reference_at(step.from, step.flat, column.x, y) : 1;
        Sample sample = read(step.from, column.x, y);
        bool usable = isfinite(dark) && isfinite(flat) && flat > 0;
        write_float(step, column.x, y, (real_value(step.from, sample.key) - dark) * step.gain / flat,
                    sample.excluded || !usable);
    }
}

static FS_DEVICE void exclude(const fs_gpu_filter &step, const Column &column)
{
    for (uint32_t y = column.top; y < column.bottom; y++) {
        Sample sample = read(step.from, column.x, y);
        write_key(step, column.x, y, sample.key, sample.excluded);
    }
}

/* A warp takes a row. Doubles hold its sum of integers exactly. */
static FS_DEVICE void subtract_mean(const fs_gpu_filter &step, uint32_t y)
{
    const fs_gpu_reader &from = step.from;
    if (y >= from.plane.height)
        return;
    double sum = 0;
    uint32_t count = 0;
#pragma unroll 4
    for (uint32_t x = lane_index(); x < from.plane.width; x += FS_GPU_WARP) {
        Sample sample = read(from, x, y);
        sum += sample.counts ? real_value(from, sample.key) : 0;
        count += sample.counts;
    }
    count = warp_sum(count);
    double offset = step.gain * (warp_sum(sum) / count);
    for (uint32_t x = lane_index(); x < from.plane.width; x += FS_GPU_WARP) {
        Sample sample = read(from, x, y);
        write_float(step, x, y, real_value(from, sample.key) - offset, sample.excluded);
    }
}

static FS_KERNEL filter(const fs_gpu_launch launch)
{
    uint32_t tile = blockIdx.x;
    const fs_gpu_filter step = find_task(launch, tile)->filter;
    if (step.kind == FS_STEP_SUBTRACT_ROW_MEAN)
        return subtract_mean(step, tile * FS_GPU_WARPS + warp_index());
    const Column column(step.from.plane, tile);
    if (column.x >= step.from.plane.width)
        return;
    if (step.kind == FS_STEP_MEDIAN3)
        take_median(step, column);
    else if (step.kind == FS_STEP_CORRECT)
        correct(step, column);
    else
        exclude(step, column);
}
