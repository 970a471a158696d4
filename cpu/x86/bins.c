/* Histograms of the planes that aren't tallied. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

#define CHUNK 128

/* As fs_bin(), rounding in the same places. A NaN goes to bin 0. */
VECTOR_INLINE half_vector half_of_bins(f64v values, struct fs_binning binning, bool by_product)
{
    f64v scaled = (values - binning.low) * (double)binning.bins;
    f64v bins = by_product ? scaled * (1 / binning.span) : scaled / binning.span;
    bins = INTRINSIC(min_pd)(INTRINSIC(max_pd)(bins, (f64v){0}), INTRINSIC(set1_pd)(binning.bins - 1));
    return INTRINSIC(cvttpd_epi32)(bins);
}

/* Counts of photons mostly share a bin, where each increment would wait for the one before. */
VECTOR_INLINE bool share_a_bin(const uint32_t *indices)
{
    u32v differences = {0};
    for (size_t i = 0; i < CHUNK; i += LANES) /* in halves, as they were just stored */
        differences |=
            (u32v)join_halves(load_half(indices + i), load_half(indices + i + LANES / 2)) ^ indices[0];
    return !byte_bits((vector)(differences != 0));
}

/* Floats that don't count are turned into NaN, and taken out of bin 0 afterwards. */
VECTOR_INLINE void add_to_bins(enum fs_sample sample, struct fs_row row, struct fs_binning binning,
                               uint32_t *bins, bool by_product)
{
    size_t size = fs_sample_bytes(sample);
    u32v left_out = {0};
    uint32_t indices[CHUNK] = {0};
    for (size_t x = 0; x < row.width; x += CHUNK) {
        size_t count = FS_MIN(row.width - x, CHUNK);
        EACH_VECTOR(at, keep, count * sizeof(uint32_t), {
            size_t i = at / sizeof(uint32_t);
            const uint8_t *samples = row.samples + (x + i) * size;
            fs_prefetch(row.ahead + (x + i) * size);
            f64v low = doubles_from(sample, samples), high = doubles_from(sample, samples + LANES / 2 * size);
            if (fs_sample_is_float(sample)) {
                vector v = load(samples), invalid = ~finite_lanes(v);
                low = widen_floats(low_half(v | invalid));
                high = widen_floats(high_half(v | invalid));
                left_out -= (u32v)(invalid & keep);
            }
            const half_vector halves[2] = {half_of_bins(low, binning, by_product),
                                           half_of_bins(high, binning, by_product)};
            memcpy(indices + i, &halves[0], sizeof halves[0]);
            memcpy(indices + i + LANES / 2, &halves[1], sizeof halves[1]);
        });
        if (!fs_sample_is_float(sample) && share_a_bin(indices)) {
            bins[indices[0]] += count;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++)
            bins[indices[i]]++;
    }
    bins[0] -= total_u32(left_out);
}

VECTOR_INLINE void bins_of(enum fs_sample sample, struct fs_row row, struct fs_binning binning,
                           uint32_t *bins)
{
    int exponent;
    if (frexp(binning.span, &exponent) == 0.5 && isnormal(1 / binning.span))
        add_to_bins(sample, row, binning, bins, true); /* a power of two has an exact reciprocal */
    else
        add_to_bins(sample, row, binning, bins, false);
}

FS_SAMPLES(FS_SPECIALIZE_BINS)

void FOR_THIS_SET(fs_use_bins_avx2, fs_use_bins_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_BINS)
}
