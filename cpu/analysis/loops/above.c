/* Finds the samples above a threshold, a word of bits at a time. */
#include "cpu/analysis/loops/loop.h"

/* above() gives the bits of FS_WORD_BITS samples, for a threshold that is the key of a sample.
 * marked() gives those of as many bytes of `left_out`. */
#if defined(__AVX512BW__)

FS_ANALYSIS_INLINE uint64_t vector_above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    __m512i v = _mm512_loadu_si512(samples);
    switch (sample) {
    case FS_U8:
        return _mm512_cmpgt_epu8_mask(v, _mm512_set1_epi8(threshold));
    case FS_U16:
        return _mm512_cmpgt_epu16_mask(v, _mm512_set1_epi16(threshold));
    case FS_S16:
        return _mm512_cmpgt_epi16_mask(v, _mm512_set1_epi16(threshold ^ 0x8000));
    case FS_U32:
        return _mm512_cmpgt_epu32_mask(v, _mm512_set1_epi32(threshold));
    case FS_S32:
        return _mm512_cmpgt_epi32_mask(v, _mm512_set1_epi32(threshold ^ 0x80000000U));
    case FS_F32:
        return _mm512_mask_cmp_ps_mask(
            _mm512_cmp_ps_mask((__m512)v, _mm512_set1_ps(fs_key_float(threshold)), _CMP_GT_OQ), (__m512)v,
            _mm512_set1_ps(FLT_MAX), _CMP_LE_OQ);
    }
    __builtin_unreachable();
}

FS_ANALYSIS_INLINE uint64_t above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    uint64_t bits = 0;
    for (size_t i = 0, bytes = fs_sample_bytes(sample); i < bytes; i++)
        bits |= vector_above(sample, samples + 64 * i, threshold) << i * (FS_WORD_BITS / bytes);
    return bits;
}

FS_ANALYSIS_INLINE uint64_t marked(const uint8_t *left_out)
{
    return _mm512_movepi8_mask(_mm512_loadu_si512(left_out));
}

#elif defined(__AVX2__)

/* AVX2 compares signed integers only. */
FS_ANALYSIS_INLINE __m256i vector_above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    __m256i v = _mm256_loadu_si256((const void *)samples);
    switch (sample) {
    case FS_U8:
        return _mm256_cmpgt_epi8(v ^ _mm256_set1_epi8(INT8_MIN), _mm256_set1_epi8(threshold ^ 0x80));
    case FS_U16:
    case FS_S16:
        return _mm256_cmpgt_epi16(v ^ _mm256_set1_epi16(sample == FS_U16 ? INT16_MIN : 0),
                                  _mm256_set1_epi16(threshold ^ 0x8000));
    case FS_U32:
    case FS_S32:
        return _mm256_cmpgt_epi32(v ^ _mm256_set1_epi32(sample == FS_U32 ? INT32_MIN : 0),
                                  _mm256_set1_epi32(threshold ^ 0x80000000U));
    case FS_F32:
        return (__m256i)_mm256_and_ps(
            _mm256_cmp_ps((__m256)v, _mm256_set1_ps(fs_key_float(threshold)), _CMP_GT_OQ),
            _mm256_cmp_ps((__m256)v, _mm256_set1_ps(FLT_MAX), _CMP_LE_OQ));
    }
    __builtin_unreachable();
}

/* Packing works within each half of a vector, so its result is put back in order. */
FS_ANALYSIS_INLINE uint32_t half_above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    __m256i v[4];
    for (size_t i = 0; i < fs_sample_bytes(sample); i++)
        v[i] = vector_above(sample, samples + 32 * i, threshold);
    if (fs_sample_bytes(sample) == 1)
        return _mm256_movemask_epi8(v[0]);
    if (fs_sample_bytes(sample) == 2)
        return _mm256_movemask_epi8(_mm256_permute4x64_epi64(_mm256_packs_epi16(v[0], v[1]), 0xd8));
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
    return _mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

FS_ANALYSIS_INLINE uint64_t above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    return half_above(sample, samples, threshold) |
           (uint64_t)half_above(sample, samples + 32 * fs_sample_bytes(sample), threshold) << 32;
}

FS_ANALYSIS_INLINE uint64_t marked(const uint8_t *left_out)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)left_out)) |
           (uint64_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)(left_out + 32))) << 32;
}

#else

FS_ANALYSIS_INLINE uint64_t marked(const uint8_t *left_out)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < FS_WORD_BITS; i += 8) {
        uint64_t bytes;
        memcpy(&bytes, left_out + i, sizeof bytes);
        bits |= (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56 << i; /* gathers a bit of each */
    }
    return bits;
}

FS_ANALYSIS_INLINE uint64_t above(enum fs_sample sample, const uint8_t *samples, uint32_t threshold)
{
    uint8_t flags[FS_WORD_BITS];
    for (size_t i = 0; i < FS_WORD_BITS; i++) {
        float value = float_at(sample, samples, i), finite = is_finite(value) ? value : -INFINITY;
        flags[i] = fs_sample_is_float(sample) ? finite > fs_key_float(threshold)
                                              : key_at(sample, samples, i) > threshold;
    }
    return marked(flags);
}

#endif

FS_ANALYSIS_INLINE uint64_t word_at(enum fs_sample sample, const struct fs_row *row, size_t x,
                                    int64_t threshold)
{
    prefetch_samples(sample, row, x, FS_WORD_BITS);
    uint64_t word =
        threshold < 0 ? UINT64_MAX : above(sample, row->samples + x * fs_sample_bytes(sample), threshold);
    return !fs_sample_is_float(sample) && row->left_out ? word & ~marked(row->left_out + x) : word;
}

FS_ANALYSIS_INLINE bool mark(enum fs_sample sample, struct fs_row row, int64_t threshold, uint64_t *bits)
{
    /* What is left out is 0, which such a threshold already rejects. */
    if ((double)threshold >= -fs_samples[sample].least)
        row.left_out = NULL;
    uint64_t any = 0;
    size_t x = 0;
    for (; x + FS_WORD_BITS <= row.width; x += FS_WORD_BITS)
        any |= *bits++ = word_at(sample, &row, x, threshold);
    if (x < row.width)
        any |= *bits = word_at(sample, &row, x, threshold) & ~(UINT64_MAX << (row.width - x));
    return any;
}

/* Each lane has its own sums, because the compiler may not reorder those of floats. */
static struct fs_real_run_sums weigh_real(const struct fs_row *row, uint32_t start, uint32_t end,
                                          int64_t threshold, double base)
{
    enum { LANES = 16 };
    double sum[LANES] = {0}, weight[LANES] = {0}, moment[LANES] = {0};
    uint32_t max_key[LANES] = {0};
    size_t x = start;
    for (; x + LANES <= end; x += LANES)
#pragma GCC unroll 1
        for (size_t i = 0; i < LANES; i++) {
            uint32_t key = fs_key_above(row, x + i, threshold);
            double value = fs_key_float(key);
            max_key[i] = FS_MAX(max_key[i], key);
            sum[i] += value;
            weight[i] += value - base;
            moment[i] += (value - base) * ((int32_t)x + (int32_t)i);
        }
    struct fs_real_run_sums sums = fs_weigh_real_run(row, x, end, threshold, base);
    for (size_t i = 0; i < LANES; i++) {
        sums.max_key = FS_MAX(sums.max_key, max_key[i]);
        sums.sum += sum[i];
        sums.weight += weight[i];
        sums.moment += moment[i];
    }
    return sums;
}

#define SPECIALIZE(type, ...)                                                                                \
    static bool mark_##type(const struct fs_row *row, int64_t threshold, uint64_t *bits)                     \
    {                                                                                                        \
        return mark(FS_##type, *row, threshold, bits);                                                       \
    }                                                                                                        \
    static struct fs_run_sums weigh_##type(const struct fs_row *row, uint32_t start, uint32_t end,           \
                                           int64_t threshold)                                                \
    {                                                                                                        \
        return fs_weigh_run(FS_##type, row, start, end, threshold);                                          \
    }
FS_SAMPLES(SPECIALIZE)

#define ENTRY(type, Type, kind, ...) {mark_##type, (kind) == FS_FLOAT ? NULL : weigh_##type, weigh_real},
const struct fs_above_kernels FOR_THIS_SET(fs_above_kernels)[] = {FS_SAMPLES(ENTRY)};
