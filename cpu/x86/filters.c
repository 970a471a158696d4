/* The filters `median3` and `subtract_row_mean`. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

/* Floats that aren't finite become +infinity. */
VECTOR_INLINE vector ranked(enum fs_sample sample, vector v)
{
    if (!fs_sample_is_float(sample))
        return v;
#ifdef __AVX512BW__
    /* A digit for each class of float, from the right: 5 (+infinity) for both NaNs and for -infinity. */
    return (vector)_mm512_fixupimm_ps((__m512)v, (__m512)v, _mm512_set1_epi32(0x00050055), 0);
#else
    /* All ones is a NaN, and of a NaN and another float the instruction picks the other. */
    return lesser(FS_F32, v | (vector)((u32v)v == fs_float_bits(-INFINITY)),
                  (vector)_mm256_set1_ps(INFINITY));
#endif
}

VECTOR_INLINE vector middle_of(enum fs_sample sample, vector a, vector b, vector c)
{
    return greater(sample, lesser(sample, a, b), lesser(sample, greater(sample, a, b), c));
}

struct sorted {
    vector low, middle, high;
};

VECTOR_INLINE struct sorted sort(enum fs_sample sample, vector a, vector b, vector c)
{
    a = ranked(sample, a);
    b = ranked(sample, b);
    c = ranked(sample, c);
    vector low = lesser(sample, a, b), high = greater(sample, a, b);
    return (struct sorted){lesser(sample, low, c), middle_of(sample, a, b, c), greater(sample, high, c)};
}

VECTOR_INLINE vector repeat(enum fs_sample sample, const uint8_t *from)
{
    return FOR_SIZE(sample, INTRINSIC(broadcastb_epi8)(load_16(from)),
                    INTRINSIC(broadcastw_epi16)(load_16(from)), INTRINSIC(broadcastd_epi32)(load_16(from)));
}

/* The columns at byte `at`, sorted. Past the row's end its last column repeats. */
VECTOR_INLINE struct sorted sort_at_end(enum fs_sample sample, const uint8_t *const rows[3], size_t at,
                                        size_t bytes)
{
    vector keep = first_bytes(at < bytes ? bytes - at : 0), v[3];
    for (size_t i = 0; i < 3; i++)
        v[i] = choose(keep, load(rows[i] + at), repeat(sample, rows[i] + bytes - fs_sample_bytes(sample)));
    return sort(sample, v[0], v[1], v[2]);
}

/* Byte shifts stay within sixteen bytes, so each is given the sixteen beside its own. */
VECTOR_INLINE vector left_neighbours(enum fs_sample sample, vector before, vector v)
{
    vector beside =
        FOR_THIS_SET(_mm256_permute2x128_si256(before, v, 0x21), _mm512_alignr_epi64(v, before, 6));
    return FOR_SIZE(sample, INTRINSIC(alignr_epi8)(v, beside, 15), INTRINSIC(alignr_epi8)(v, beside, 14),
                    FOR_THIS_SET(_mm256_alignr_epi8(v, beside, 12), _mm512_alignr_epi32(v, before, 15)));
}

VECTOR_INLINE vector right_neighbours(enum fs_sample sample, vector v, vector after)
{
    vector beside = FOR_THIS_SET(_mm256_permute2x128_si256(v, after, 0x21), _mm512_alignr_epi64(after, v, 2));
    return FOR_SIZE(sample, INTRINSIC(alignr_epi8)(beside, v, 1), INTRINSIC(alignr_epi8)(beside, v, 2),
                    FOR_THIS_SET(_mm256_alignr_epi8(beside, v, 4), _mm512_alignr_epi32(after, v, 1)));
}

VECTOR_INLINE vector medians(enum fs_sample sample, struct sorted before, struct sorted here,
                             struct sorted after)
{
    vector low = greater(sample, left_neighbours(sample, before.low, here.low),
                         right_neighbours(sample, here.low, after.low));
    vector high = lesser(sample, left_neighbours(sample, before.high, here.high),
                         right_neighbours(sample, here.high, after.high));
    vector middle = middle_of(sample, left_neighbours(sample, before.middle, here.middle), here.middle,
                              right_neighbours(sample, here.middle, after.middle));
    return middle_of(sample, greater(sample, low, here.low), middle, lesser(sample, high, here.high));
}

VECTOR_INLINE void median_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                             struct fs_row below, uint8_t *out, const uint8_t *destination)
{
    const uint8_t *const rows[3] = {above, middle, below.samples};
    size_t bytes = (size_t)below.width * fs_sample_bytes(sample), at = 0;
    struct sorted before =
        sort(sample, repeat(sample, above), repeat(sample, middle), repeat(sample, below.samples));
    struct sorted here = sort_at_end(sample, rows, 0, bytes);
    fs_prefetch(below.ahead);
#pragma GCC unroll 2
    for (; at + 2 * VECTOR_BYTES <= bytes; at += VECTOR_BYTES) {
        size_t next = at + VECTOR_BYTES;
        struct sorted after = sort(sample, load(above + next), load(middle + next), stream(&below, next));
        fs_prefetch(destination + at);
        store(out + at, medians(sample, before, here, after));
        before = here;
        here = after;
    }
    for (; at < bytes; at += VECTOR_BYTES) {
        struct sorted after = sort_at_end(sample, rows, at + VECTOR_BYTES, bytes);
        store_up_to(out + at, medians(sample, before, here, after), bytes - at);
        before = here;
        here = after;
    }
}

VECTOR_INLINE void subtract_from(enum fs_sample sample, struct fs_row row, double offset, float *out,
                                 const uint8_t *destination)
{
    for (size_t x = 0; x < row.width; x += LANES / 2) {
        half_floats v =
            INTRINSIC(cvtpd_ps)(doubles_from(sample, row.samples + x * fs_sample_bytes(sample)) - offset);
        fs_prefetch(destination + x * sizeof(float));
        memcpy(out + x, &v, sizeof v);
    }
}

FS_SAMPLES(FS_SPECIALIZE_FILTERS)

void FOR_THIS_SET(fs_use_filters_avx2, fs_use_filters_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_FILTERS)
}
