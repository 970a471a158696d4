/* The 3×3 median. A thread walks down one chunk's columns. It sorts each row's triples once; the median is
 * then that of the largest low, the middle middle and the smallest high of three rows. */
#pragma once

#include "gpu/chunk.cuh"

/* A word holds two integer samples, or one float's key. */
template <class Sample>
struct MedianWords {
    static_assert(is_float<Sample> || is_byte_or_word<Sample>,
                  "integers are sorted as pairs of unsigned words");
    static constexpr uint32_t COUNT = sizeof(Sample) == 1 ? 8 : 4;
    uint32_t low[COUNT], middle[COUNT], high[COUNT];
};

template <class Sample>
static FS_DEVICE uint32_t least(uint32_t a, uint32_t b, uint32_t c)
{
    return is_float<Sample> ? __vimin3_u32(a, b, c) : __vimin3_u16x2(a, b, c);
}

template <class Sample>
static FS_DEVICE uint32_t greatest(uint32_t a, uint32_t b, uint32_t c)
{
    return is_float<Sample> ? __vimax3_u32(a, b, c) : __vimax3_u16x2(a, b, c);
}

template <class Sample>
static FS_DEVICE uint32_t middlemost(uint32_t a, uint32_t b, uint32_t c)
{
    return a ^ b ^ c ^ least<Sample>(a, b, c) ^ greatest<Sample>(a, b, c);
}

static FS_DEVICE uint32_t median_key(float value)
{
    return is_valid(value) ? fs_float_key(value) : 0xff800000; /* +infinity's */
}

template <class Sample>
struct MedianRow {
    Chunk<> chunk;
    Value<Sample> left, right;
    uint32_t shift;

    FS_DEVICE void load(const fs_gpu_plane &plane, uint32_t x, uint32_t y)
    {
        const uint8_t *address = address_of<Sample>(plane, x, y);
        shift = shift_of(address);
        chunk.load(address, shift);
        left = read_sample<Sample>(address - (x ? sizeof(Sample) : 0));
        right = read_sample<Sample>(address + min(PER_CHUNK<Sample>, plane.width - 1 - x) * sizeof(Sample));
    }

    FS_DEVICE MedianWords<Sample> sort(uint32_t inside)
    {
        constexpr uint32_t COUNT = MedianWords<Sample>::COUNT;
        uint32_t centre[COUNT], before[COUNT], after[COUNT];
        chunk.align<Sample>(shift);
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++) {
            if constexpr (is_float<Sample>)
                centre[i] = median_key(chunk.at<float>(i));
            else
                centre[i] = sizeof(Sample) == 2 ? chunk.words[i]
                                                : __byte_perm(chunk.words[i / 2], 0, i % 2 ? 0x4342 : 0x4140);
        }
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++) {
            if constexpr (is_float<Sample>) {
                before[i] = i ? centre[i - 1] : median_key(left);
                after[i] = i + 1 < COUNT ? centre[i + 1] : median_key(right);
            } else {
                before[i] = i ? after[i - 1] : __byte_perm(left, centre[0], 0x5410);
                after[i] = __byte_perm(centre[i], i + 1 < COUNT ? centre[i + 1] : right, 0x5432);
            }
        }
        /* Where the row ends inside the chunk, its last sample is its own right-hand neighbour. */
        if (inside < PER_CHUNK<Sample>) {
            uint32_t word = is_float<Sample> ? inside - 1 : (inside - 1) / 2;
            uint32_t selector = !is_float<Sample> && inside % 2 ? 0x3254 : is_float<Sample> ? 0x7654 : 0x7610;
#pragma unroll
            for (uint32_t i = 0; i < COUNT; i++)
                after[i] = __byte_perm(after[i], centre[i], i == word ? selector : 0x3210);
        }
        MedianWords<Sample> sorted;
#pragma unroll
        for (uint32_t i = 0; i < COUNT; i++) {
            sorted.low[i] = least<Sample>(before[i], centre[i], after[i]);
            sorted.high[i] = greatest<Sample>(before[i], centre[i], after[i]);
            sorted.middle[i] = middlemost<Sample>(before[i], centre[i], after[i]);
        }
        return sorted;
    }
};

template <class Sample>
static FS_DEVICE uint4 median_chunk(const MedianWords<Sample> &a, const MedianWords<Sample> &b,
                                    const MedianWords<Sample> &c)
{
    auto median = [&](uint32_t i) {
        return middlemost<Sample>(greatest<Sample>(a.low[i], b.low[i], c.low[i]),
                                  middlemost<Sample>(a.middle[i], b.middle[i], c.middle[i]),
                                  least<Sample>(a.high[i], b.high[i], c.high[i]));
    };
    auto word = [&](uint32_t i) -> uint32_t {
        if constexpr (sizeof(Sample) == 1)
            return __byte_perm(median(2 * i), median(2 * i + 1), 0x6420);
        else
            return is_float<Sample> ? __float_as_uint(fs_key_float(median(i))) : median(i);
    };
    return {word(0), word(1), word(2), word(3)};
}

template <class Sample>
static FS_KERNEL median3(const fs_gpu_launch launch)
{
    constexpr uint32_t N = PER_CHUNK<Sample>;
    uint32_t tile;
    const fs_gpu_task *task = find_warp_task(launch, tile);
    if (!task)
        return;
    const fs_gpu_plane from = task->step.from, to = task->step.to;
    uint32_t chunks = (from.width + N - 1) / N, thread = tile * FS_GPU_WARP + lane_index();
    uint32_t x = thread % chunks * N, top = thread / chunks * FS_GPU_MEDIAN_ROWS;
    if (top >= from.height)
        return;
    uint32_t bottom = min(top + FS_GPU_MEDIAN_ROWS, from.height), last = min(bottom, from.height - 1);
    uint32_t inside = samples_inside<Sample>(x, from.width);

    /* Each row is asked for while the one above it is worked on. */
    MedianRow<Sample> next;
    MedianWords<Sample> rows[3];
    next.load(from, x, top ? top - 1 : 0);
    auto advance = [&](uint32_t y) {
        MedianRow<Sample> row = next;
        next.load(from, x, min(y, last));
        return row.sort(inside);
    };
    rows[0] = advance(top);
    rows[1] = advance(top + 1);
    for (uint32_t y = top; y < bottom; y += 3) {
#pragma unroll
        for (uint32_t i = 0; i < 3; i++) {
            rows[(i + 2) % 3] = advance(y + i + 2);
            if (y + i < bottom)
                *(uint4 *)address_of<Sample>(to, x, y + i) = median_chunk(rows[0], rows[1], rows[2]);
        }
    }
}
