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
#define FOR_WHOLE(sample, u8, u16)                                                                           \
    ((sample) == FS_U8 ? (u8) : (sample) == FS_U16 ? (u16) : (__builtin_trap(), (u16)))
#define FOR_SAMPLE(sample, u8, u16, f32) ((sample) == FS_F32 ? (f32) : FOR_WHOLE(sample, u8, u16))

#define LANES ((uint32_t)VECTOR_BYTES / 4) /* of 32 bits */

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
    return FOR_WHOLE(sample, INTRINSIC(cvtepu8_epi16)(v), INTRINSIC(cvtepu16_epi32)(v));
}

VECTOR_INLINE f64v widen_floats(half_vector v)
{
    return (f64v)INTRINSIC(cvtps_pd)((half_floats)v);
}

VECTOR_INLINE vector lesser(enum fs_sample sample, vector a, vector b)
{
    return FOR_SAMPLE(sample, INTRINSIC(min_epu8)(a, b), INTRINSIC(min_epu16)(a, b),
                      (vector)INTRINSIC(min_ps)((f32v)a, (f32v)b));
}

VECTOR_INLINE vector greater(enum fs_sample sample, vector a, vector b)
{
    return FOR_SAMPLE(sample, INTRINSIC(max_epu8)(a, b), INTRINSIC(max_epu16)(a, b),
                      (vector)INTRINSIC(max_ps)((f32v)a, (f32v)b));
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

VECTOR_INLINE double total_f64(f64v v)
{
#ifdef __AVX512BW__
    return _mm512_reduce_add_pd(v);
#else
    return (v[0] + v[2]) + (v[1] + v[3]);
#endif
}
