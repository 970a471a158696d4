/* Scans of floats. All sums are taken in doubles, in an order that depends only on the row's width. */
#include "cpu/x86/simd.h"

VECTOR_INLINE size_t bytes_of(struct fs_row row)
{
    return row.width * sizeof(float);
}

/* Adds the samples to their columns, if any, and returns their sums in pairs. */
VECTOR_INLINE f64v add_samples(vector v, uint8_t *columns, size_t at, bool by_column)
{
    f64v low = widen_floats(low_half(v)), high = widen_floats(high_half(v));
    if (by_column) {
        uint8_t *cells = columns + 2 * at;
        store(cells, (vector)((f64v)load(cells) + low));
        store(cells + VECTOR_BYTES, (vector)((f64v)load(cells + VECTOR_BYTES) + high));
    }
    return low + high;
}

/* Clears the samples that aren't finite or kept, and counts the others and those above the threshold. */
VECTOR_INLINE vector sift(vector v, vector keep, float threshold, u32v *valid, u32v *above)
{
#ifdef __AVX512BW__
    enum { NANS_AND_INFINITIES = 0x99 };
    const vector one = _mm512_set1_epi32(1);
    __mmask16 finite =
        _mm512_kandn(_mm512_fpclass_ps_mask((__m512)v, NANS_AND_INFINITIES), _mm512_movepi32_mask(keep));
    __mmask16 high = _mm512_mask_cmp_ps_mask(finite, (__m512)v, _mm512_set1_ps(threshold), _CMP_GT_OQ);
    *valid = (u32v)_mm512_mask_add_epi32((vector)*valid, finite, (vector)*valid, one);
    *above = (u32v)_mm512_mask_add_epi32((vector)*above, high, (vector)*above, one);
    return _mm512_maskz_mov_epi32(finite, v);
#else
    vector finite = finite_lanes(v) & keep;
    *valid -= (u32v)finite; /* a mask's lanes are -1 */
    *above -= (u32v)((vector)((f32v)v > threshold) & finite);
    return v & finite;
#endif
}

VECTOR_INLINE struct fs_row_sum sum_of(struct fs_row row, float threshold, void *columns, bool by_column)
{
    f64v sums = {0};
    u32v above = {0}, valid = {0};
    EACH_VECTOR(at, keep, bytes_of(row), {
        sums += add_samples(sift(stream(&row, at), keep, threshold, &valid, &above), columns, at, by_column);
    });
    uint32_t counts = total_u32(above + (valid << 16));
    return (struct fs_row_sum){
        .sum.real = total_f64(sums), .above = counts & UINT16_MAX, .invalid = row.width - (counts >> 16)};
}

static struct fs_row_sum sum(const struct fs_row *row, int64_t key, void *columns)
{
    float threshold = fs_key_float(key);
    return columns ? sum_of(*row, threshold, columns, true) : sum_of(*row, threshold, NULL, false);
}

static union fs_total weigh(const struct fs_row *from, int64_t key, void *columns)
{
    float threshold = fs_key_float(key);
    const struct fs_row row = *from;
    f64v sums = {0};
    EACH_VECTOR(at, keep, bytes_of(row), {
        vector v = stream(&row, at);
        sums += add_samples(v & keep & finite_lanes(v) & (vector)((f32v)v > threshold), columns, at, true);
    });
    return (union fs_total){.real = total_f64(sums)};
}

VECTOR_INLINE f64v multiply_add(f64v a, f64v b, f64v c)
{
    return INTRINSIC(fmadd_pd)(a, b, c);
}

static void square(const struct fs_row *row, struct fs_totals *totals)
{
    float pivot = fs_key_float(totals->pivot_key);
    f64v sums = {0}, low_squares = {0}, high_squares = {0};
    EACH_VECTOR(at, keep, bytes_of(*row), {
        vector v = stream(row, at);
        v = choose(finite_lanes(v) & keep, v, (vector)INTRINSIC(set1_ps)(pivot));
        f64v low = widen_floats(low_half(v)) - pivot, high = widen_floats(high_half(v)) - pivot;
        sums += low + high;
        low_squares = multiply_add(low, low, low_squares);
        high_squares = multiply_add(high, high, high_squares);
    });
    totals->centred_sum += total_f64(sums);
    totals->squares.real += total_f64(low_squares + high_squares);
}

VECTOR_INLINE f64v doubles_at(const uint8_t *row, size_t x)
{
    return widen_floats(load_half(row + x * sizeof(float)));
}

static void laplace(const uint8_t *above, const uint8_t *middle, const struct fs_row *below,
                    const uint8_t *skip, struct fs_totals *totals)
{
    (void)skip;
    f64v sums = {0}, squares = {0};
    u64v counts = {0};
    EACH_VECTOR(at, keep, (below->width - 2) * sizeof(double), {
        size_t x = at / sizeof(double) + 1;
        fs_prefetch(below->ahead + x * sizeof(float));
        f64v vertical = doubles_at(above, x) + doubles_at(below->samples, x);
        f64v horizontal = doubles_at(middle, x - 1) + doubles_at(middle, x + 1);
        f64v value = vertical + horizontal - 4.0 * doubles_at(middle, x);
        vector finite = (vector)((f64v)((u64v)value & INT64_MAX) < INFINITY) & keep;
        value = (f64v)((vector)value & finite);
        counts -= (u64v)finite;
        sums += value;
        squares = multiply_add(value, value, squares);
    });
    totals->laplacian_count += total_u64(counts);
    totals->laplacian_sum.real += total_f64(sums);
    totals->laplacian_squares.real += total_f64(squares);
}

static uint32_t count_invalid(const struct fs_row *from, void *columns)
{
    const struct fs_row row = *from;
    u32v counts = {0};
    EACH_VECTOR(at, keep, bytes_of(row), {
        u32v invalid = (u32v)(~finite_lanes(stream(&row, at)) & keep);
        counts -= invalid;
        if (columns)
            store((uint8_t *)columns + at, (vector)((u32v)load((uint8_t *)columns + at) - invalid));
    });
    return total_u32(counts);
}

void FOR_THIS_SET(fs_use_real_avx2, fs_use_real_avx512)(struct fs_kernels *kernels)
{
    kernels->of[FS_F32].scan = (struct fs_scan_kernels){sum, weigh, square, laplace};
    kernels->of[FS_F32].count_invalid = count_invalid;
}
