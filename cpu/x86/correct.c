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

/* The divider takes three halves in four, which leaves the other units time for the fourth. */
VECTOR_INLINE vector corrected(enum fs_sample sample, struct fs_row row, struct fs_correction by, size_t x)
{
    fs_prefetch(row.ahead + x * fs_sample_bytes(sample));
    fs_prefetch(by.dark_ahead + x * sizeof(float));
    fs_prefetch(by.flat_ahead + x * sizeof(float));
    vector v = join_halves(correct_half(sample, row.samples, by, x, true),
                           correct_half(sample, row.samples, by, x + LANES / 2, x & LANES));
    return blank_unusable(v, by, x);
}

VECTOR_INLINE void correct_row(enum fs_sample sample, struct fs_row row, struct fs_correction by, float *out,
                               const uint8_t *destination)
{
    size_t x = 0;
    /* The usual case gets a loop without tests. */
    for (; by.dark && by.flat && destination == (uint8_t *)out && x + LANES <= row.width; x += LANES)
        store(out + x, corrected(sample, row, by, x));
    for (; x < row.width; x += LANES) {
        fs_prefetch(destination + x * sizeof(float));
        store_up_to(out + x, corrected(sample, row, by, x), (row.width - x) * sizeof(float));
    }
}

FS_SAMPLES(FS_SPECIALIZE_CORRECT)

void FOR_THIS_SET(fs_use_correct_avx2, fs_use_correct_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_CORRECT)
}
