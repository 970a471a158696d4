#include "protocol/replies/digits_x86.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))
#define LANES 4

/* The eight decimal digits of each 64-bit lane's value, a byte each, first one lowest. */
AVX2 static inline __m256i split_digits(__m256i values)
{
    __m256i high = _mm256_srli_epi64(_mm256_mul_epu32(values, _mm256_set1_epi64x(109951163)), 40);
    __m256i low = _mm256_sub_epi32(values, _mm256_mul_epu32(high, _mm256_set1_epi64x(10000)));
    __m256i quads = _mm256_or_si256(high, _mm256_slli_epi64(low, 32));
    high = _mm256_srli_epi16(_mm256_mulhi_epu16(quads, _mm256_set1_epi16(5243)), 3);
    low = _mm256_sub_epi16(quads, _mm256_mullo_epi16(high, _mm256_set1_epi16(100)));
    __m256i pairs = _mm256_or_si256(high, _mm256_slli_epi32(low, 16));
    high = _mm256_mulhi_epu16(pairs, _mm256_set1_epi16(6554));
    low = _mm256_sub_epi16(pairs, _mm256_mullo_epi16(high, _mm256_set1_epi16(10)));
    return _mm256_or_si256(high, _mm256_slli_epi16(low, 8));
}

/* How many of each lane's lowest bytes are 0. */
AVX2 static inline __m256i count_low_zeros(__m256i bytes)
{
    __m256i ones = _mm256_set1_epi8(-1);
    __m256i below_first = _mm256_andnot_si256(bytes, _mm256_add_epi64(bytes, ones));
    return _mm256_sad_epu8(_mm256_abs_epi8(_mm256_cmpeq_epi8(below_first, ones)), _mm256_setzero_si256());
}

struct spelt {
    uint64_t text[LANES];
    int64_t lengths[LANES];
};

AVX2 static inline void store(struct spelt *spelt, __m256i text, __m256i lengths)
{
    _mm256_storeu_si256((__m256i *)spelt->text, text);
    _mm256_storeu_si256((__m256i *)spelt->lengths, lengths);
    __asm__(""
            : "+m"(*spelt)); /* loads are cheaper than the extractions that the compiler would make of them */
}

/* Each value without its leading zeros, and then `after`. */
AVX2 static inline void spell(struct spelt *spelt, __m256i values, char after)
{
    __m256i digits = _mm256_srli_epi64(split_digits(values), 8);
    __m256i zeros = count_low_zeros(_mm256_or_si256(digits, _mm256_set1_epi64x(1LL << 48)));
    __m256i text = _mm256_or_si256(digits, _mm256_set1_epi64x((int64_t)after << 56 | 0x30303030303030));
    store(spelt, _mm256_srlv_epi64(text, _mm256_slli_epi64(zeros, 3)),
          _mm256_sub_epi64(_mm256_set1_epi64x(8), zeros));
}

static inline char *copy(char *at, const struct spelt *spelt, unsigned lane)
{
    memcpy(at, &spelt->text[lane], sizeof *spelt->text);
    return at + spelt->lengths[lane];
}

AVX2 size_t fs_write_wholes_avx2(char **end, const uint32_t *values, size_t count)
{
    char *at = *end;
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        __m256i wide = _mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)(values + done)));
        if (_mm256_movemask_epi8(_mm256_cmpgt_epi64(wide, _mm256_set1_epi64x(FS_LONGEST_IN_LANE))))
            break;
        struct spelt wholes;
        spell(&wholes, wide, ',');
        for (unsigned lane = 0; lane < LANES; lane++)
            at = copy(at, &wholes, lane);
    }
    *end = at;
    return done;
}

AVX2 size_t fs_write_means_avx2(char **end, const uint32_t *sums, size_t count, double share)
{
    char *at = *end;
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        __m128i centred =
            _mm_xor_si128(_mm_loadu_si128((const __m128i *)(sums + done)), _mm_set1_epi32(INT32_MIN));
        __m256d means = (_mm256_cvtepi32_pd(centred) + 0x1p31) * share;
        __m256i scaled = _mm256_cvtepu32_epi64(_mm256_cvttpd_epi32(means * 10000 + 0.5));
        __m256i units = _mm256_srli_epi64(_mm256_mul_epu32(scaled, _mm256_set1_epi64x(3518437209)), 45);
        __m256i rest = _mm256_sub_epi32(scaled, _mm256_mul_epu32(units, _mm256_set1_epi64x(10000)));

        /* With no decimals, the length is -1, which takes the point back. */
        __m256i digits = _mm256_srli_epi64(split_digits(rest), 32), lengths = _mm256_set1_epi64x(-1);
        lengths = _mm256_and_si256(lengths, _mm256_cmpeq_epi64(digits, _mm256_setzero_si256()));
        for (unsigned bits = 0; bits < 32; bits += 8)
            lengths =
                _mm256_sub_epi64(lengths, _mm256_cmpgt_epi64(digits, _mm256_set1_epi64x((1LL << bits) - 1)));
        struct spelt wholes, decimals;
        spell(&wholes, units, '.');
        store(&decimals, _mm256_or_si256(digits, _mm256_set1_epi8('0')), lengths);
        for (unsigned lane = 0; lane < LANES; lane++, *at++ = ',')
            at = copy(copy(at, &wholes, lane), &decimals, lane);
    }
    *end = at;
    return done;
}
