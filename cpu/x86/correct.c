/* The filter `correct`. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

/* A quotient that rounds to the same float as the true one. Division is slow, so AVX-512 refines a reciprocal
 * to 42 bits, and divides only near a tie between two floats, or where floats have fewer digits. */
VECTOR_INLINE f64v near_quotient(f64v dividend, f64v divisor)
{
#ifdef __AVX512BW__
    enum { DENORMAL = 0x20, TIE = 1 << 28, DOUBT = 1 << 12 }; /* the last two in a double's last place */
    f64v guess = _mm512_rcp14_pd(divisor), error = _mm512_fnmadd_pd(divisor, guess, (f64v){0} + 1);
    f64v quotient = dividend * _mm512_fmadd_pd(guess, _mm512_fmadd_pd(error, error, error), guess);
    __mmask8 tied = _mm512_testn_epi64_mask((vector)((u64v)quotient + (DOUBT - TIE)),
                                            _mm512_set1_epi64(2 * TIE - 2 * DOUBT));
    __mmask8 tiny = _mm512_fpclass_pd_mask(quotient * (DBL_MIN / FLT_MIN / 2), DENORMAL);
    if (__builtin_expect(_kortestz_mask8_u8(tied, tiny), 1))
        return quotient;
#endif
    return dividend / divisor;
}

VECTOR_INLINE half_vector correct_half(enum fs_sample sample, const uint8_t *samples, struct fs_correction by,
                                       size_t x, bool divides)
{
    f64v v = doubles_from(sample, samples + x * fs_sample_bytes(sample));
    v = (by.dark ? v - widen_floats(load_half(by.dark + x)) : v - by.dark_level) * by.gain;
    if (by.flat) {
        f64v flat = widen_floats(load_half(by.flat + x));
        v = divides ? v / flat : near_quotient(v, flat);
    }
    return (half_vector)INTRINSIC(cvtpd_ps)(v);
}

/* NaN where fs_can_correct() says no. */
VECTOR_INLINE vector blank_unusable(vector v, struct fs_correction by, size_t x)
{
    const vector blank = splat(FS_F32, fs_blank_bits(FS_F32));
#ifdef __AVX512BW__
    enum { NOT_FINITE = 0x99, ZERO_OR_NEGATIVE = 0x46 };
    __mmask16 dark = by.dark ? _mm512_fpclass_ps_mask((f32v)load(by.dark + x), NOT_FINITE) : 0;
    __mmask16 flat =
        by.flat ? _mm512_fpclass_ps_mask((f32v)load(by.flat + x), NOT_FINITE | ZERO_OR_NEGATIVE) : 0;
    return _mm512_mask_mov_epi32(v, _mm512_kor(dark, flat), blank);
#else
    vector usable = ~(vector){0};
    if (by.dark)
        usable &= finite_lanes(load(by.dark + x));
    if (by.flat)
        usable &= (vector)((u32v)load(by.flat + x) - 1 < fs_float_bits(FLT_MAX));
    return (vector)_mm256_blendv_ps((f32v)blank, (f32v)v, (f32v)usable);
#endif
}

VECTOR_INLINE void prefetch_operands(enum fs_sample sample, struct fs_row row, struct fs_correction by,
                                     size_t x)
{
    fs_prefetch(row.ahead + x * fs_sample_bytes(sample));
    fs_prefetch(by.dark_ahead + x * sizeof(float));
    fs_prefetch(by.flat_ahead + x * sizeof(float));
}

/* The divider takes three halves in four, which leaves the other units time for the fourth. */
VECTOR_INLINE vector corrected(enum fs_sample sample, struct fs_row row, struct fs_correction by, size_t x)
{
    prefetch_operands(sample, row, by, x);
    vector v = join_halves(correct_half(sample, row.samples, by, x, true),
                           correct_half(sample, row.samples, by, x + LANES / 2, x & LANES));
    return blank_unusable(v, by, x);
}

VECTOR_INLINE void use_doubles(enum fs_sample sample, struct fs_row row, struct fs_correction by, size_t x,
                               size_t end, float *out, const uint8_t *destination)
{
    /* The usual case gets a loop without tests. */
    for (; by.dark && by.flat && destination == (uint8_t *)out && x + LANES <= end; x += LANES)
        store(out + x, corrected(sample, row, by, x));
    for (; x < end; x += LANES) {
        fs_prefetch(destination + x * sizeof(float));
        store_up_to(out + x, corrected(sample, row, by, x), (end - x) * sizeof(float));
    }
}

/* Correcting in floats, for samples of up to 16 bits and moderate operands. Each number is a float and the
 * rest that its rounding left, which makes the result good to 43 bits. */

#define STRETCH 512        /* samples that are done again in doubles if one of them is in doubt */
#define TIE_DOUBT 0x1p-17F /* of a rest, which must reach 2^-25 of its number to change it */

VECTOR_INLINE f32v floats_from(enum fs_sample sample, const uint8_t *from)
{
    return INTRINSIC(cvtepi32_ps)(
        FOR_NARROW(sample, INTRINSIC(cvtepu8_epi32)(load_16(from)), widen(sample, load_half(from))));
}

VECTOR_INLINE f32v every(float value)
{
    return INTRINSIC(set1_ps)(value);
}

/* Each unusable operand has given some NaN already, except a negative flat. */
VECTOR_INLINE vector blank_result(f32v v, struct fs_correction by, size_t x)
{
#ifdef __AVX512BW__
    return blank_unusable((vector)v, by, x);
#else
    vector unusable = (vector)_mm256_cmp_ps(v, v, _CMP_UNORD_Q) | load(by.flat + x);
    return (vector)_mm256_blendv_ps(v, (f32v)splat(FS_F32, fs_blank_bits(FS_F32)), (f32v)unusable);
#endif
}

/* False if a result is so near a tie between two floats that doubles might round it the other way. */
VECTOR_INLINE bool try_floats(enum fs_sample sample, struct fs_row row, struct fs_correction by, size_t x,
                              size_t end, float *out, const uint8_t *destination)
{
    const float gain = (float)by.gain, gain_error = (float)(by.gain / gain - 1);
    vector doubts = {0};
    for (; x < end; x += LANES) {
        prefetch_operands(sample, row, by, x);
        fs_prefetch(destination + x * sizeof(float));
        f32v value = floats_from(sample, row.samples + x * fs_sample_bytes(sample));
        f32v dark = by.dark ? (f32v)load(by.dark + x) : every((float)by.dark_level),
             flat = (f32v)load(by.flat + x);
        /* Exact, as the value is a whole number and the dark is below 2^24. */
        f32v net = value - dark, net_rest = (value - net) - dark;
        f32v scale = gain / flat, remainder = INTRINSIC(fnmadd_ps)(scale, flat, every(gain));
        f32v scale_error = INTRINSIC(fmadd_ps)(remainder, every(1 / gain), every(gain_error));
        f32v product = net * scale, rest = INTRINSIC(fmsub_ps)(net, scale, product);
        rest = INTRINSIC(fmadd_ps)(product, scale_error, INTRINSIC(fmadd_ps)(net_rest, scale, rest));
        f32v result = INTRINSIC(fmadd_ps)(rest, every(1 - TIE_DOUBT), product);
        doubts |= (vector)result ^ (vector)INTRINSIC(fmadd_ps)(rest, every(1 + TIE_DOUBT), product);
        store_up_to(out + x, blank_result(result, by, x), (end - x) * sizeof(float));
    }
    return !byte_bits((vector)((u8v)doubts != 0));
}

VECTOR_INLINE void correct_row(enum fs_sample sample, struct fs_row row, struct fs_correction by, float *out,
                               const uint8_t *destination)
{
    bool floats_may_do = fs_sample_bytes(sample) <= 2 && by.moderate;
    for (size_t x = 0, end; x < row.width; x = end) {
        end = floats_may_do ? FS_MIN(x + STRETCH, row.width) : row.width;
        if (!floats_may_do || !try_floats(sample, row, by, x, end, out, destination))
            use_doubles(sample, row, by, x, end, out, destination);
    }
}

FS_SAMPLES(FS_SPECIALIZE_CORRECT)

void FOR_THIS_SET(fs_use_correct_avx2, fs_use_correct_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_CORRECT)
}
