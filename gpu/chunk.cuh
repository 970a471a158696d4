/* A thread's share of a row: 16-byte loads, whatever the row's address. */
#pragma once

#include "gpu/warp.cuh"

#include <type_traits>

template <class Sample>
constexpr bool is_float = std::is_same<Sample, float>::value;

/* For code that has one way for each of these. */
template <class Sample>
constexpr bool is_byte_or_word =
    std::is_same<Sample, uint8_t>::value || std::is_same<Sample, uint16_t>::value;

/* A row of the table in stats/sample.h. */
template <class Sample>
struct SampleType;
#define SAMPLE_TYPE(name, Type, kind, Column, Line, ...)                                                     \
    template <>                                                                                              \
    struct SampleType<Type> {                                                                                \
        using Sum = Line;                                                                                    \
    };
FS_SAMPLES(SAMPLE_TYPE)

/* Samples in a chunk. */
template <class Sample>
constexpr uint32_t PER_CHUNK = FS_GPU_CHUNK / sizeof(Sample);

/* What a sample is read as, and what the samples of a tile add up in. */
template <class Sample>
using Value = std::conditional_t<is_float<Sample>, float, int32_t>;
template <class Sample>
using Sum = typename SampleType<Sample>::Sum;
template <class Sample>
using WideSum = std::conditional_t<is_float<Sample>, double, uint64_t>;

static FS_DEVICE uint32_t shift_of(const uint8_t *address)
{
    return (uintptr_t)address % FS_GPU_CHUNK;
}

/* Loading and aligning are apart, so that several loads can be in flight before the first is used. */
template <uint32_t CHUNKS = 1>
struct Chunk {
    static constexpr uint32_t WORDS = 4 * CHUNKS;
    uint32_t words[WORDS + 4];

    /* `shift` is shift_of(address). */
    FS_DEVICE void load(const uint8_t *address, uint32_t shift, bool wanted = true)
    {
        const uint4 *first = (const uint4 *)(address - shift);
#pragma unroll
        for (uint32_t i = 0; i <= CHUNKS; i++) {
            uint4 part = wanted && (i < CHUNKS || shift) ? __ldg(first + i) : uint4{};
            words[4 * i] = part.x;
            words[4 * i + 1] = part.y;
            words[4 * i + 2] = part.z;
            words[4 * i + 3] = part.w;
        }
    }

    template <class Sample>
    FS_DEVICE void align(uint32_t shift)
    {
        if (!shift)
            return;
#pragma unroll
        for (uint32_t i = 0; i < WORDS + 2; i++)
            words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
        for (uint32_t i = 0; i < WORDS + 1; i++)
            words[i] = shift & 4 ? words[i + 1] : words[i];
#pragma unroll
        for (uint32_t i = 0; i < WORDS && !is_float<Sample>; i++)
            words[i] = __funnelshift_r(words[i], words[i + 1], shift * 8);
    }

    template <class Sample>
    FS_DEVICE void read(const uint8_t *address)
    {
        load(address, shift_of(address));
        align<Sample>(shift_of(address));
    }

    template <class Sample>
    FS_DEVICE Value<Sample> at(uint32_t index) const
    {
        if constexpr (is_float<Sample>) {
            return __uint_as_float(words[index]);
        } else {
            static_assert(is_byte_or_word<Sample>, "a Value must hold the sample, and be its key");
            constexpr uint32_t per_word = 4 / sizeof(Sample);
            return (Sample)(words[index / per_word] >> index % per_word * 8 * sizeof(Sample));
        }
    }
};

static FS_DEVICE bool is_valid(float value)
{
    return fabsf(value) < __uint_as_float(0x7f800000);
}

static FS_DEVICE bool is_valid(int32_t)
{
    return true;
}

static FS_DEVICE uint32_t key_of(float value)
{
    return fs_float_key(value);
}

static FS_DEVICE uint32_t key_of(int32_t value)
{
    return value;
}

/* How many of the chunk that starts at `x` lie before `end`. */
template <class Sample>
static FS_DEVICE uint32_t samples_inside(uint32_t x, uint32_t end)
{
    return x < end ? min(end - x, PER_CHUNK<Sample>) : 0;
}

template <class Sample>
static FS_DEVICE uint8_t *address_of(const fs_gpu_plane &plane, uint32_t x, uint32_t y)
{
    uint8_t *address = plane.data + y * plane.stride + x * sizeof(Sample);
    __builtin_assume(__isGlobal(address));
    return address;
}

template <class Sample>
static FS_DEVICE Value<Sample> read_sample(const uint8_t *address)
{
    return __ldg((const Sample *)address);
}
