/* With VBMI2, one instruction closes the gaps that dropped zeros leave. */
#include "protocol/replies/digits_x86.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512bw,avx512vl,avx512vbmi2,bmi2,popcnt")))
#define LANES 8
#define EACH(value) _mm512_set1_epi64(value)

/* The eight decimal digits of each lane's value, a byte each, first one lowest. */
AVX512 static inline __m512i split_digits(__m512i values)
{
    __m512i high = _mm512_srli_epi64(_mm512_mul_epu32(values, EACH(109951163)), 40);
    __m512i quads = high | _mm512_slli_epi64(values - _mm512_mul_epu32(high, EACH(10000)), 32);
    high = _mm512_srli_epi16(_mm512_mulhi_epu16(quads, _mm512_set1_epi16(5243)), 3);
    __m512i pairs = high | _mm512_slli_epi64(quads - _mm512_mullo_epi16(high, _mm512_set1_epi16(100)), 16);
    high = _mm512_mulhi_epu16(pairs, _mm512_set1_epi16(6554));
    return high | _mm512_slli_epi64(pairs - _mm512_mullo_epi16(high, _mm512_set1_epi16(10)), 8);
}

/* Adds `characters` to the bytes from the first digit that counts. Leading zeros stay 0. */
AVX512 static inline __m512i from_first_digit(__m512i digits, __m512i last_digit, __m512i characters)
{
    __m512i counted = digits | last_digit;
    counted |= _mm512_sub_epi64(_mm512_setzero_si512(), counted);
    return _mm512_maskz_add_epi8(_mm512_test_epi8_mask(counted, counted), digits, characters);
}

/* Writes the bytes that aren't 0. */
AVX512 static inline char *write_packed(char *at, __m512i text)
{
    __mmask64 kept = _mm512_test_epi8_mask(text, text);
    unsigned length = __builtin_popcountll(kept);
    _mm512_mask_storeu_epi8(at, _bzhi_u64(UINT64_MAX, length), _mm512_maskz_compress_epi8(kept, text));
    return at + length;
}

AVX512 size_t fs_write_wholes_avx512(char **end, const uint32_t *values, size_t count)
{
    char *at = *end;
    size_t done = 0;
    for (; done < count; done += LANES) {
        __mmask8 lanes = _bzhi_u32(UINT8_MAX, FS_MIN(count - done, LANES));
        __m512i wide = _mm512_cvtepu32_epi64(_mm256_maskz_loadu_epi32(lanes, values + done));
        if (_mm512_cmpgt_epu64_mask(wide, EACH(FS_LONGEST_IN_LANE)))
            break;
        __m512i text = from_first_digit(_mm512_srli_epi64(split_digits(wide), 8), EACH(1LL << 48),
                                        EACH(0x2c30303030303030));
        at = write_packed(at, _mm512_maskz_mov_epi64(lanes, text));
    }
    *end = at;
    return FS_MIN(done, count);
}

AVX512 size_t fs_write_means_avx512(char **end, const uint32_t *sums, size_t count, double share)
{
    char *at = *end;
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        __m512d means = _mm512_cvtepu32_pd(_mm256_loadu_si256((const __m256i *)(sums + done))) * share;
        __m512i scaled = _mm512_cvtepu32_epi64(_mm512_cvttpd_epi32(means * 10000 + 0.5));
        __m512i units = _mm512_srli_epi64(_mm512_mul_epu32(scaled, EACH(3518437209)), 45);
        __m512i wholes = from_first_digit(split_digits(units), EACH(1LL << 56), _mm512_set1_epi8('0'));

        /* A point and four decimals, of which those up to the last that isn't 0 count, and then a comma. */
        __m512i digits = _mm512_srli_epi64(split_digits(scaled - _mm512_mul_epu32(units, EACH(10000))), 24);
        __m512i counted = digits | _mm512_srli_epi64(digits, 8) | _mm512_srli_epi64(digits, 16);
        counted |= _mm512_srli_epi64(counted, 16);
        __m512i decimals =
            _mm512_maskz_add_epi8(_mm512_test_epi8_mask(counted, counted), digits, EACH(0x303030302e)) |
            EACH(0x2cLL << 40);

        __m512i first_four = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
        at = write_packed(at, _mm512_permutex2var_epi64(wholes, first_four, decimals));
        at = write_packed(at, _mm512_permutex2var_epi64(wholes, first_four + EACH(4), decimals));
    }
    *end = at;
    return done;
}
