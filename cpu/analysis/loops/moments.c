/* The moments of a row's chosen samples, in doubles. Vectors without one are skipped, as most are around a
 * beam. */
#include "cpu/analysis/loops/loop.h"

/* doubles_at() converts LANES samples. chosen() keeps the lanes that have a bit, and clears the others. */
#if defined(__AVX512BW__)

#define LANES 8
#define INDICES ((doubles){0, 1, 2, 3, 4, 5, 6, 7})
typedef __m512d doubles;

FS_ANALYSIS_INLINE doubles doubles_at(enum fs_sample sample, const void *at)
{
    switch (sample) {
    case FS_U8:
        return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadl_epi64(at)));
    case FS_U16:
        return _mm512_cvtepi64_pd(_mm512_cvtepu16_epi64(_mm_loadu_si128(at)));
    case FS_S16:
        return _mm512_cvtepi64_pd(_mm512_cvtepi16_epi64(_mm_loadu_si128(at)));
    case FS_U32:
        return _mm512_cvtepu32_pd(_mm256_loadu_si256(at));
    case FS_S32:
        return _mm512_cvtepi32_pd(_mm256_loadu_si256(at));
    case FS_F32:
        return _mm512_cvtps_pd(_mm256_loadu_ps(at));
    }
    __builtin_unreachable();
}

FS_ANALYSIS_INLINE doubles chosen(doubles v, uint64_t bits)
{
    return _mm512_maskz_mov_pd(bits, v);
}

#elif defined(__AVX2__)

#define LANES 4
#define INDICES ((doubles){0, 1, 2, 3})
typedef __m256d doubles;

FS_ANALYSIS_INLINE doubles doubles_at(enum fs_sample sample, const void *at)
{
    __m128i v = _mm_loadu_si128(at);
    switch (sample) {
    case FS_U8:
        return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(v));
    case FS_U16:
        return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(v));
    case FS_S16:
        return _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(v));
    case FS_U32:
        return _mm256_cvtepi32_pd(v ^ _mm_set1_epi32(INT32_MIN)) + 0x1p31;
    case FS_S32:
        return _mm256_cvtepi32_pd(v);
    case FS_F32:
        return _mm256_cvtps_pd((__m128)v);
    }
    __builtin_unreachable();
}

FS_ANALYSIS_INLINE doubles chosen(doubles v, uint64_t bits)
{
    const __m256i lanes = {1, 2, 4, 8};
    return (doubles)((__m256i)v & ((_mm256_set1_epi64x(bits) & lanes) == lanes));
}

#else

#define LANES 2
#define INDICES ((doubles){0, 1})
typedef double doubles __attribute__((vector_size(16)));

FS_ANALYSIS_INLINE doubles doubles_at(enum fs_sample sample, const void *at)
{
    return (doubles){double_at(sample, at, 0), double_at(sample, at, 1)};
}

FS_ANALYSIS_INLINE doubles chosen(doubles v, uint64_t bits)
{
    return (doubles){bits & 1 ? v[0] : 0, bits & 2 ? v[1] : 0};
}

#endif

struct sums {
    doubles total, x, xx, squares;
};

FS_ANALYSIS_INLINE void add(struct sums *sums, doubles weights, doubles dx, bool squared)
{
    sums->total += weights;
    if (squared) {
        sums->squares += weights * weights;
    } else {
        sums->x += weights * dx;
        sums->xx += weights * dx * dx;
    }
}

FS_ANALYSIS_INLINE double total_of(doubles v)
{
#ifdef __AVX512BW__
    return _mm512_reduce_add_pd(v);
#else
    double total = v[0];
    for (size_t i = 1; i < LANES; i++)
        total += v[i];
    return total;
#endif
}

FS_ANALYSIS_INLINE struct fs_row_moments moments(enum fs_sample sample, struct fs_row row,
                                                 const uint64_t *bits, double base, double first_dx,
                                                 bool squared)
{
    struct sums sums = {0};
    size_t bytes = fs_sample_bytes(sample);
    for (uint32_t x = 0; x < row.width; x += FS_WORD_BITS) {
        uint64_t word = *bits++;
        if (!word)
            continue;
        const uint8_t *samples = row.samples + x * bytes;
        doubles dx = INDICES + (first_dx + x);
        if (word == UINT64_MAX) {
            for (size_t i = 0; i < FS_WORD_BITS; i += LANES, dx += LANES)
                add(&sums, doubles_at(sample, samples + i * bytes) - base, dx, squared);
            continue;
        }
        /* With so few vectors in a word, a branch for each costs more than it saves. */
        if (LANES == 8 && word & (word - 1)) {
            for (size_t i = 0; i < FS_WORD_BITS; i += LANES, dx += LANES)
                add(&sums, chosen(doubles_at(sample, samples + i * bytes) - base, word >> i), dx, squared);
            continue;
        }
        while (word) {
            int i = __builtin_ctzll(word) & -LANES;
            add(&sums, chosen(doubles_at(sample, samples + i * bytes) - base, word >> i), dx + (double)i,
                squared);
            word &= UINT64_MAX << LANES << i;
        }
    }
    if (squared)
        return (struct fs_row_moments){.total = total_of(sums.total), .squares = total_of(sums.squares)};
    return (struct fs_row_moments){total_of(sums.total), total_of(sums.x), total_of(sums.xx), 0};
}

#define SPECIALIZE(type, ...)                                                                                \
    static struct fs_row_moments spread_##type(const struct fs_row *row, const uint64_t *bits, double base,  \
                                               double first_dx)                                              \
    {                                                                                                        \
        return moments(FS_##type, *row, bits, base, first_dx, false);                                        \
    }                                                                                                        \
    static struct fs_row_moments square_##type(const struct fs_row *row, const uint64_t *bits, double base)  \
    {                                                                                                        \
        return moments(FS_##type, *row, bits, base, 0, true);                                                \
    }
FS_SAMPLES(SPECIALIZE)

#define ENTRY(type, ...) {spread_##type, square_##type},
const struct fs_moment_kernels FOR_THIS_SET(fs_moment_kernels)[] = {FS_SAMPLES(ENTRY)};
