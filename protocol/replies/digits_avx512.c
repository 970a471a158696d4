/* With VBMI2, one instruction closes the gaps that dropped zeros leave. */
#include "protocol/replies/digits_x86.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2,bmi2,popcnt")))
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

/* All ones in the bytes up to each lane's last that isn't 0. */
AVX512 static inline __m512i to_last_digit(__m512i digits)
{
    return _mm512_srlv_epi64(EACH(-1), _mm512_lzcnt_epi64(digits) & EACH(~7LL));
}

/* Fourteen decimals, given as a whole number: a point and seven of them, then seven and a comma. */
AVX512 static inline void split_decimals(__m512d decimals, __m512i *first, __m512i *last)
{
    __m512d high = _mm512_roundscale_pd(decimals / 1e7, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
    __m512i early = split_digits(_mm512_cvttpd_epi64(high));
    __m512i late = _mm512_srli_epi64(split_digits(_mm512_cvttpd_epi64(decimals - high * 1e7)), 8);
    __m512i counted =
        _mm512_mask_mov_epi64(to_last_digit(early), _mm512_test_epi64_mask(late, late), EACH(-1));
    *first = (early + EACH(0x303030303030302e)) & counted;
    *last = ((late + EACH(0x30303030303030)) & to_last_digit(late)) | EACH(0x2cLL << 56);
}

/* Writes each lane's four parts in turn. */
AVX512 static inline char *write_parts(char *at, const __m512i parts[4])
{
    for (int half = 0; half < 2; half++) {
        __m512i lanes = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11) + EACH(4LL * half);
        __m512i heads = _mm512_permutex2var_epi64(parts[0], lanes, parts[1]);
        __m512i tails = _mm512_permutex2var_epi64(parts[2], lanes, parts[3]);
        __m512i pairs = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
        at = write_packed(at, _mm512_permutex2var_epi64(heads, pairs, tails));
        at = write_packed(at, _mm512_permutex2var_epi64(heads, pairs + EACH(4), tails));
    }
    return at;
}

AVX512 static inline __m512d power_of_ten(__m512i exponent)
{
    return _mm512_permutex2var_pd(_mm512_setr_pd(1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7), exponent,
                                  _mm512_setr_pd(1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15));
}

/* The steps are those of fs_write_real(). */
AVX512 size_t fs_write_reals_avx512(char **end, const double *values, size_t count)
{
    const __m512d zero = _mm512_setzero_pd();
    char *at = *end;
    size_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        __m512d value = _mm512_loadu_pd(values + done), magnitude = _mm512_abs_pd(value);
        __mmask8 usual = _mm512_cmp_pd_mask(magnitude, zero + 1e-5, _CMP_GE_OQ) &
                         _mm512_cmp_pd_mask(magnitude, zero + 99999999, _CMP_LE_OQ);
        if ((usual | _mm512_cmp_pd_mask(magnitude, zero, _CMP_EQ_OQ)) != UINT8_MAX)
            break;
        __m512i twos = _mm512_srli_epi64((__m512i)magnitude, 52) - EACH(1023);
        __m512i tens = _mm512_srai_epi64(_mm512_mul_epi32(twos, EACH(1233)), 12);
        __m512i decimals = _mm512_min_epi64(EACH(9) - tens, EACH(14));
        __mmask8 too_many = _mm512_cmp_pd_mask(magnitude * power_of_ten(decimals), zero + 1e10, _CMP_GE_OQ);
        decimals = _mm512_mask_sub_epi64(decimals, too_many, decimals, EACH(1));

        __m512d power = power_of_ten(decimals);
        __m512d whole = _mm512_roundscale_pd(magnitude, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
        __m512d fraction =
            _mm512_roundscale_pd((magnitude - whole) * power, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
        __mmask8 carries = _mm512_cmp_pd_mask(fraction, power, _CMP_EQ_OQ);
        whole = _mm512_mask_add_pd(whole, carries, whole, zero + 1);

        __m512i parts[4] = {_mm512_maskz_mov_epi64(_mm512_cmp_pd_mask(value, zero, _CMP_LT_OQ), EACH('-')),
                            from_first_digit(split_digits(_mm512_cvttpd_epi64(whole)), EACH(1LL << 56),
                                             _mm512_set1_epi8('0'))};
        split_decimals(_mm512_maskz_mul_pd(~carries, fraction, power_of_ten(EACH(14) - decimals)), &parts[2],
                       &parts[3]);
        at = write_parts(at, parts);
    }
    *end = at;
    return done;
}
