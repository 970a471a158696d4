/* Built once for each instruction set. A group is 8 samples, and so one byte of each plane. */
#include "decode/bslz4/unshuffle.h"

#include "decode/bslz4/layout.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define MOST_PLANES 32
#define LANE 16 /* bytes are interleaved within so many */

#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif

#ifdef FS_AVX2
#include <immintrin.h>

#define UNSHUFFLE fs_unshuffle_avx2
typedef uint64_t vector __attribute__((vector_size(2 * LANE)));

ALWAYS_INLINE void interleave(vector a, vector b, vector *to)
{
    to[0] = (vector)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
    to[1] = (vector)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b);
}

/* Two neighbouring vectors' first lanes belong at `to`, and their second lanes `apart` from there. */
ALWAYS_INLINE void store_pair(const vector *pair, uint8_t *to, size_t apart)
{
    __m256i a = (__m256i)pair[0], b = (__m256i)pair[1];
    _mm256_storeu_si256((__m256i *)to, _mm256_permute2x128_si256(a, b, 0x20));
    _mm256_storeu_si256((__m256i *)(to + apart), _mm256_permute2x128_si256(a, b, 0x31));
}
#else
#define UNSHUFFLE fs_unshuffle_plain
typedef uint64_t vector __attribute__((vector_size(LANE)));
typedef uint8_t byte_vector __attribute__((vector_size(LANE)));

#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (byte_vector){__VA_ARGS__})
#endif

/* Each half is one instruction, with SSE2 and with NEON. */
ALWAYS_INLINE void interleave(vector first, vector second, vector *to)
{
    byte_vector a = (byte_vector)first, b = (byte_vector)second;
    to[0] = (vector)PICK(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    to[1] = (vector)PICK(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}

ALWAYS_INLINE void store_pair(const vector *pair, uint8_t *to, size_t apart __attribute__((unused)))
{
    memcpy(to, pair, 2 * sizeof *pair);
}
#endif

#define GROUPS_AT_ONCE sizeof(vector)

/* In each byte's place, swaps bit j of rows[i] with bit i of rows[j]. */
ALWAYS_INLINE void transpose_bits(vector rows[8])
{
    static const uint64_t masks[3] = {0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F};
    UNROLLED
    for (unsigned round = 0; round < 3; round++) {
        unsigned step = 1U << round;
        UNROLLED
        for (unsigned i = 0; i < 8; i++) {
            if (i & step)
                continue;
            vector different = (rows[i] >> step ^ rows[i + step]) & masks[round];
            rows[i + step] ^= different;
            rows[i] ^= different << step;
        }
    }
}

ALWAYS_INLINE void unshuffle_groups(const uint8_t *planes, size_t plane_bytes, size_t sample_bytes,
                                    uint8_t *samples)
{
    size_t count = 8 * sample_bytes;
    vector bytes[MOST_PLANES]; /* at first, bytes[i] has byte i of each group's samples */
    UNROLLED
    for (size_t byte = 0; byte < sample_bytes; byte++) {
        vector rows[8];
        UNROLLED
        for (size_t bit = 0; bit < 8; bit++)
            memcpy(&rows[bit], planes + (byte * 8 + bit) * plane_bytes, sizeof(vector));
        transpose_bits(rows);
        UNROLLED
        for (size_t sample = 0; sample < 8; sample++)
            bytes[sample * sample_bytes + byte] = rows[sample];
    }
    UNROLLED
    for (size_t joined = 1; joined < count; joined *= 2) {
        vector next[MOST_PLANES];
        UNROLLED
        for (size_t i = 0; i < count / 2; i++)
            interleave(bytes[i], bytes[i + count / 2], &next[2 * i]);
        UNROLLED
        for (size_t i = 0; i < count; i++)
            bytes[i] = next[i];
    }
    UNROLLED
    for (size_t i = 0; i < count; i += 2)
        store_pair(&bytes[i], samples + i * LANE, count * LANE);
}

/* The next block's samples follow, and waiting for their cache lines would double the time. */
ALWAYS_INLINE void prefetch_ahead(const uint8_t *samples, size_t bytes)
{
    for (size_t i = 0; i < bytes; i += FS_CACHE_LINE)
        __builtin_prefetch(samples + FS_BSLZ4_DEFAULT_BLOCK_BYTES + i, 1);
}

ALWAYS_INLINE void unshuffle(const uint8_t *planes, size_t bytes, size_t sample_bytes, uint8_t *samples)
{
    size_t count = 8 * sample_bytes, groups = bytes / count, group = 0;
    for (; groups - group >= GROUPS_AT_ONCE; group += GROUPS_AT_ONCE) {
        prefetch_ahead(samples + group * count, count * GROUPS_AT_ONCE);
        unshuffle_groups(planes + group, groups, sample_bytes, samples + group * count);
    }
    if (group == groups)
        return;
    uint8_t padded[MOST_PLANES * GROUPS_AT_ONCE], last[MOST_PLANES * GROUPS_AT_ONCE];
    memset(padded, 0, count * GROUPS_AT_ONCE);
    for (size_t plane = 0; plane < count; plane++)
        memcpy(padded + plane * GROUPS_AT_ONCE, planes + plane * groups + group, groups - group);
    unshuffle_groups(padded, GROUPS_AT_ONCE, sample_bytes, last);
    memcpy(samples + group * count, last, (groups - group) * count);
}

void UNSHUFFLE(const uint8_t *planes, size_t bytes, unsigned sample_bytes, uint8_t *samples)
{
    if (sample_bytes == 1)
        unshuffle(planes, bytes, 1, samples);
    else if (sample_bytes == 2)
        unshuffle(planes, bytes, 2, samples);
    else
        unshuffle(planes, bytes, 4, samples);
}
