/* Vectors as wide as the instruction set that this file is compiled for: AVX2 or AVX-512. Arithmetic is
 * written with the compiler's vector operators, and the rest with the few functions here. */
#pragma once

#include "cpu/vector_kernels.h"

#include <immintrin.h>

#define VECTOR_INLINE static inline __attribute__((always_inline))

#ifdef __AVX512BW__
#define VECTOR_BYTES ((size_t)64)
#define INTRINSIC(name) _mm512_##name
#define FOR_THIS_SET(avx2, avx512) avx512
typedef __m512i vector;
typedef __m256i half_vector;
typedef __m256 half_floats;
#else
#define VECTOR_BYTES ((size_t)32)
#define INTRINSIC(name) _mm256_##name
#define FOR_THIS_SET(avx2, avx512) avx2
typedef __m256i vector;
typedef __m128i half_vector;
typedef __m128 half_floats;
#endif

/* The expression for a constant sample type. A type that has none must be left to the scalar kernels. */
#define FOR_NARROW(sample, bytes, words)                                                                     \
    (fs_sample_bytes(sample) == 1   ? (bytes)                                                                \
     : fs_sample_bytes(sample) == 2 ? (words)                                                                \
                                    : (__builtin_trap(), (words)))
#define FOR_SIZE(sample, bytes, words, wide)                                                                 \
    (fs_sample_bytes(sample) == 4 ? (wide) : FOR_NARROW(sample, bytes, words))

#define LANES ((uint32_t)VECTOR_BYTES / 4) /* of 32 bits */

typedef uint8_t u8v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16v __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t i32v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32v __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64v __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32v __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64v __attribute__((vector_size(VECTOR_BYTES)));

VECTOR_INLINE vector load(const void *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE half_vector load_half(const void *from)
{
    half_vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE __m128i load_16(const void *from)
{
    return _mm_loadu_si128(from);
}

VECTOR_INLINE void store(void *to, vector v)
{
    memcpy(to, &v, sizeof v);
}

/* Stores no more than a row's padding allows. */
VECTOR_INLINE void store_up_to(void *to, vector v, size_t bytes)
{
    if (bytes > FS_ROW_ALIGN)
        store(to, v);
    else
        memcpy(to, &v, FS_ROW_ALIGN);
}

/* The vector at byte `at` of a row, while the one ahead is fetched. */
VECTOR_INLINE vector stream(const struct fs_row *row, size_t at)
{
    fs_prefetch(row->ahead + at);
    return load(row->samples + at);
}

/* A mask of a vector's first `count` bytes, or of all. */
VECTOR_INLINE vector first_bytes(size_t count)
{
    static const _Alignas(64) int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return load((const uint8_t *)edge + 64 - FS_MIN(count, 64));
}

/* Runs the statement for each vector of a row of `bytes`, with `at` its offset and `keep` a mask of the bytes
 * that belong to the row. The mask is a constant in all but the last, so it costs nothing there. */
#define EACH_VECTOR(at, keep, bytes, ...)                                                                    \
    do {                                                                                                     \
        size_t at = 0;                                                                                       \
        for (const vector keep = ~(vector){0}; (at) + VECTOR_BYTES <= (bytes); (at) += VECTOR_BYTES)         \
            __VA_ARGS__;                                                                                     \
        if ((at) < (bytes)) {                                                                                \
            const vector keep = first_bytes((bytes) - (at));                                                 \
            __VA_ARGS__;                                                                                     \
        }                                                                                                    \
    } while (0)

VECTOR_INLINE half_vector low_half(vector v)
{
    return FOR_THIS_SET(_mm256_castsi256_si128(v), _mm512_castsi512_si256(v));
}

VECTOR_INLINE half_vector high_half(vector v)
{
    return FOR_THIS_SET(_mm256_extracti128_si256(v, 1), _mm512_extracti64x4_epi64(v, 1));
}

/* Integer samples in lanes of twice their size. */
VECTOR_INLINE vector widen(enum fs_sample sample, half_vector v)
{
    if (fs_samples[sample].is_signed)
        return FOR_SIZE(sample, INTRINSIC(cvtepi8_epi16)(v), INTRINSIC(cvtepi16_epi32)(v),
                        INTRINSIC(cvtepi32_epi64)(v));
    return FOR_SIZE(sample, INTRINSIC(cvtepu8_epi16)(v), INTRINSIC(cvtepu16_epi32)(v),
                    INTRINSIC(cvtepu32_epi64)(v));
}

VECTOR_INLINE vector join_halves(half_vector low, half_vector high)
{
    return FOR_THIS_SET(_mm256_set_m128i(high, low),
                        _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1));
}

VECTOR_INLINE f64v widen_floats(half_vector v)
{
    return (f64v)INTRINSIC(cvtps_pd)((half_floats)v);
}

/* Half as many samples as there are lanes. */
VECTOR_INLINE f64v doubles_from(enum fs_sample sample, const uint8_t *from)
{
    switch (sample) {
    case FS_U8:
        return INTRINSIC(cvtepi32_pd)(FOR_THIS_SET(_mm_cvtepu8_epi32, _mm256_cvtepu8_epi32)(load_16(from)));
    case FS_U16:
        return INTRINSIC(cvtepi32_pd)(FOR_THIS_SET(_mm_cvtepu16_epi32, _mm256_cvtepu16_epi32)(load_16(from)));
    case FS_S16:
        return INTRINSIC(cvtepi32_pd)(FOR_THIS_SET(_mm_cvtepi16_epi32, _mm256_cvtepi16_epi32)(load_16(from)));
    case FS_U32: /* AVX2 converts only signed numbers */
        return FOR_THIS_SET(_mm256_cvtepi32_pd(load_half(from) ^ _mm_set1_epi32(INT32_MIN)) + 0x1p31,
                            _mm512_cvtepu32_pd(load_half(from)));
    case FS_S32:
        return INTRINSIC(cvtepi32_pd)(load_half(from));
    case FS_F32:
        return widen_floats(load_half(from));
    }
    __builtin_unreachable();
}

#define DEFINE_EXTREME(name, operation)                                                                      \
    VECTOR_INLINE vector name(enum fs_sample sample, vector a, vector b)                                     \
    {                                                                                                        \
        if (fs_sample_is_float(sample))                                                                      \
            return (vector)INTRINSIC(operation##_ps)((f32v)a, (f32v)b);                                      \
        if (fs_samples[sample].is_signed)                                                                    \
            return FOR_SIZE(sample, INTRINSIC(operation##_epi8)(a, b), INTRINSIC(operation##_epi16)(a, b),   \
                            INTRINSIC(operation##_epi32)(a, b));                                             \
        return FOR_SIZE(sample, INTRINSIC(operation##_epu8)(a, b), INTRINSIC(operation##_epu16)(a, b),       \
                        INTRINSIC(operation##_epu32)(a, b));                                                 \
    }
DEFINE_EXTREME(lesser, min)
DEFINE_EXTREME(greater, max)

VECTOR_INLINE vector splat(enum fs_sample sample, uint32_t bits)
{
    return FOR_SIZE(sample, INTRINSIC(set1_epi8)((char)bits), INTRINSIC(set1_epi16)((short)bits),
                    INTRINSIC(set1_epi32)((int)bits));
}

/* The type of a sample's key. */
VECTOR_INLINE enum fs_sample key_type(enum fs_sample sample)
{
    return FOR_SIZE(sample, FS_U8, FS_U16, FS_U32);
}

VECTOR_INLINE vector keys_of(enum fs_sample sample, vector v)
{
    if (fs_sample_is_float(sample))
        return v ^ (vector)((u32v)((i32v)v >> 31) | 0x80000000U);
    return v ^ splat(sample, fs_zero_key(sample));
}

/* A mask of the samples that are left out, for the vector at byte `at` of a row. */
VECTOR_INLINE vector left_out_lanes(enum fs_sample sample, const uint8_t *left_out, size_t at)
{
    return FOR_SIZE(sample, load(left_out + at), INTRINSIC(cvtepi8_epi16)(load_half(left_out + at / 2)),
                    INTRINSIC(cvtepi8_epi32)(load_16(left_out + at / 4)));
}

/* The others; all if `left_out` is NULL. */
VECTOR_INLINE vector kept_lanes(enum fs_sample sample, const uint8_t *left_out, size_t at)
{
    if (!left_out)
        return ~(vector){0};
    return ~left_out_lanes(sample, left_out, at);
}

/* A bit for each byte of a mask. */
VECTOR_INLINE uint64_t byte_bits(vector mask)
{
    return FOR_THIS_SET((uint32_t)_mm256_movemask_epi8(mask), _mm512_movepi8_mask(mask));
}

#ifdef __AVX512BW__

/* A bit for each key that is greater than the limit. */
VECTOR_INLINE uint64_t above_bits(enum fs_sample sample, vector keys, vector limit)
{
    return FOR_SIZE(sample, _mm512_cmpgt_epu8_mask(keys, limit), _mm512_cmpgt_epu16_mask(keys, limit),
                    _mm512_cmpgt_epu32_mask(keys, limit));
}

VECTOR_INLINE uint64_t count_above(enum fs_sample sample, vector keys, vector limit)
{
    return __builtin_popcountll(above_bits(sample, keys, limit));
}

VECTOR_INLINE vector keep_above(enum fs_sample sample, vector v, vector limit)
{
    uint64_t bits = above_bits(sample, keys_of(sample, v), limit);
    return FOR_SIZE(sample, _mm512_maskz_mov_epi8(bits, v), _mm512_maskz_mov_epi16(bits, v),
                    _mm512_maskz_mov_epi32(bits, v));
}

#else

/* AVX2 compares only signed numbers. */
VECTOR_INLINE vector above_lanes(enum fs_sample sample, vector keys, vector limit)
{
    vector sign = splat(sample, 1U << (8 * fs_sample_bytes(sample) - 1));
    return FOR_SIZE(sample, _mm256_cmpgt_epi8(keys ^ sign, limit ^ sign),
                    _mm256_cmpgt_epi16(keys ^ sign, limit ^ sign),
                    _mm256_cmpgt_epi32(keys ^ sign, limit ^ sign));
}

VECTOR_INLINE uint64_t count_above(enum fs_sample sample, vector keys, vector limit)
{
    return (uint32_t)__builtin_popcount(byte_bits(above_lanes(sample, keys, limit))) /
           fs_sample_bytes(sample);
}

VECTOR_INLINE vector keep_above(enum fs_sample sample, vector v, vector limit)
{
    return v & above_lanes(sample, keys_of(sample, v), limit);
}

#endif

/* No key fits the threshold below every sample, so the callers see to that one. */
VECTOR_INLINE vector limit_of(enum fs_sample sample, int64_t threshold)
{
    return splat(sample, threshold < 0 ? 0 : (uint32_t)threshold);
}

VECTOR_INLINE vector choose(vector mask, vector set, vector clear)
{
    return (set & mask) | (clear & ~mask);
}

/* A mask of the floats that are finite. */
VECTOR_INLINE vector finite_lanes(vector floats)
{
    return (vector)(((i32v)floats & 0x7fffffff) < 0x7f800000);
}

VECTOR_INLINE u64v add_pairs(u32v v)
{
    return ((u64v)v & UINT32_MAX) + ((u64v)v >> 32);
}

/* Combines a vector's 128-bit quarters or halves with an intrinsic such as `add_epi64`. */
#define FOLD(operation, v)                                                                                   \
    __extension__({                                                                                          \
        __m256i folded =                                                                                     \
            FOR_THIS_SET((vector)(v), _mm256_##operation(low_half((vector)(v)), high_half((vector)(v))));    \
        _mm_##operation(_mm256_castsi256_si128(folded), _mm256_extracti128_si256(folded, 1));                \
    })

VECTOR_INLINE uint64_t total_u64(u64v v)
{
    __m128i pair = FOLD(add_epi64, v);
    return _mm_cvtsi128_si64(_mm_add_epi64(pair, _mm_unpackhi_epi64(pair, pair)));
}

VECTOR_INLINE uint64_t total_u32(u32v v)
{
    return total_u64(add_pairs(v));
}

/* Offsetting each lane makes it unsigned. */
VECTOR_INLINE int64_t total_i32(u32v v)
{
    return (int64_t)total_u32(v ^ 0x80000000U) - ((int64_t)LANES << 31);
}

VECTOR_INLINE double total_f64(f64v v)
{
#ifdef __AVX512BW__
    return _mm512_reduce_add_pd(v);
#else
    return (v[0] + v[2]) + (v[1] + v[3]);
#endif
}
