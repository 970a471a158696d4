/* The filters in AVX2. Wider vectors would gain nothing: they have half as many ports for min and max. */
#include "cpu/x86/simd.h"

#include <math.h>

_Static_assert(VECTOR_BYTES == FS_ROW_ALIGN, "a vector that starts in a row must end in its padding");

VECTOR_INLINE vector ranked(enum fs_sample sample, vector v)
{
    /* All ones is a NaN, and of a NaN and another float the instruction picks the other. */
    if (sample == FS_F32)
        return lesser(FS_F32, v | (vector)((f32v)v == -INFINITY), (vector)_mm256_set1_ps(INFINITY));
    return v;
}

VECTOR_INLINE vector middle_of(enum fs_sample sample, vector a, vector b, vector c)
{
    return greater(sample, lesser(sample, a, b), lesser(sample, greater(sample, a, b), c));
}

struct sorted {
    vector low, middle, high;
};

VECTOR_INLINE struct sorted sort_columns(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                                         const struct fs_row *below, size_t at)
{
    vector a = ranked(sample, load(above + at)), b = ranked(sample, load(middle + at));
    vector c = ranked(sample, stream(below, at));
    vector low = lesser(sample, a, b), high = greater(sample, a, b);
    return (struct sorted){lesser(sample, low, c), middle_of(sample, a, b, c), greater(sample, high, c)};
}

/* Sorts each column into the spare rows, repeats their ends, then takes three columns at a time. */
VECTOR_INLINE void median_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                             struct fs_row below, uint8_t *const spare[FS_SPARE_ROWS], uint8_t *out)
{
    size_t one = fs_sample_bytes(sample), bytes = below.width * one;
    uint8_t *lows = spare[0] + VECTOR_BYTES, *middles = spare[1] + VECTOR_BYTES;
    uint8_t *highs = spare[2] + VECTOR_BYTES;
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        struct sorted columns = sort_columns(sample, above, middle, &below, at);
        store(lows + at, columns.low);
        store(middles + at, columns.middle);
        store(highs + at, columns.high);
    }
    for (size_t i = 0; i < 3; i++) {
        uint8_t *row = spare[i] + VECTOR_BYTES;
        memcpy(row - one, row, one);
        memcpy(row + bytes, row + bytes - one, one);
    }
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        vector low = greater(sample, load(lows + at - one), load(lows + at + one));
        vector high = lesser(sample, load(highs + at - one), load(highs + at + one));
        vector centre =
            middle_of(sample, load(middles + at - one), load(middles + at + one), load(middles + at));
        store(out + at, middle_of(sample, greater(sample, low, load(lows + at)), centre,
                                  lesser(sample, high, load(highs + at))));
    }
}

static void median3(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                    uint8_t *const spare[FS_SPARE_ROWS], uint8_t *out)
{
    if (below->sample == FS_U8)
        median_of(FS_U8, above, middle, *below, spare, out);
    else if (below->sample == FS_U16)
        median_of(FS_U16, above, middle, *below, spare, out);
    else
        median_of(FS_F32, above, middle, *below, spare, out);
}

VECTOR_INLINE f64v four_doubles(enum fs_sample sample, const uint8_t *from)
{
    if (sample == FS_F32)
        return widen_floats(load_half(from));
    return _mm256_cvtepi32_pd(sample == FS_U8 ? _mm_cvtepu8_epi32(load_half(from))
                                              : _mm_cvtepu16_epi32(load_half(from)));
}

VECTOR_INLINE void subtract_from(enum fs_sample sample, struct fs_row row, double offset, float *out)
{
    for (size_t x = 0; x < row.width; x += 8)
        for (size_t i = x; i < x + 8; i += 4)
            _mm_storeu_ps(out + i,
                          _mm256_cvtpd_ps(four_doubles(sample, row.samples + (i << sample)) - offset));
}

static void subtract(const struct fs_row *row, double offset, float *out)
{
    if (row->sample == FS_U8)
        subtract_from(FS_U8, *row, offset, out);
    else if (row->sample == FS_U16)
        subtract_from(FS_U16, *row, offset, out);
    else
        subtract_from(FS_F32, *row, offset, out);
}

void fs_use_filters_avx2(struct fs_kernels *kernels)
{
    kernels->median3 = median3;
    kernels->subtract = subtract;
}
