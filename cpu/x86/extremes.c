/* The least and the greatest sample of a row, where one lies, and whether any is too large. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

VECTOR_INLINE uint32_t least_key(enum fs_sample sample, vector keys)
{
    if (fs_sample_bytes(sample) == 4) {
        __m128i four = FOLD(min_epu32, keys);
        __m128i two = _mm_min_epu32(four, _mm_unpackhi_epi64(four, four));
        return _mm_cvtsi128_si32(_mm_min_epu32(two, _mm_srli_epi64(two, 32)));
    }
    keys = FOR_NARROW(sample, lesser(FS_U8, keys, (vector)((u16v)keys >> 8)), keys);
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(FOLD(min_epu16, keys)));
}

VECTOR_INLINE struct fs_bounds bounds_of(enum fs_sample sample, struct fs_row row, bool leaves_out)
{
    vector high = {0}, low = ~high;
    EACH_VECTOR(at, keep, (size_t)row.width * fs_sample_bytes(sample), {
        vector v = stream(&row, at), keys = keys_of(sample, v), kept = keep;
        if (fs_sample_is_float(sample))
            kept &= finite_lanes(v);
        else if (leaves_out)
            kept &= ~left_out_lanes(sample, row.left_out, at);
        low = lesser(key_type(sample), low, keys | ~kept);
        high = greater(key_type(sample), high, keys & kept);
    });
    uint32_t largest = (uint32_t)fs_samples[key_type(sample)].largest;
    return (struct fs_bounds){least_key(sample, low), largest - least_key(sample, ~high)};
}

VECTOR_INLINE vector equal_lanes(enum fs_sample sample, vector v, uint32_t key)
{
    if (fs_sample_is_float(sample))
        return (vector)((f32v)v == fs_key_float(key));
    vector wanted = splat(sample, key ^ fs_zero_key(sample));
    return FOR_SIZE(sample, (vector)((u8v)v == (u8v)wanted), (vector)((u16v)v == (u16v)wanted),
                    (vector)((u32v)v == (u32v)wanted));
}

VECTOR_INLINE uint32_t position_of(enum fs_sample sample, struct fs_row row, uint32_t key)
{
    EACH_VECTOR(at, keep, (size_t)row.width * fs_sample_bytes(sample), {
        vector kept = keep & kept_lanes(sample, row.left_out, at);
        uint64_t found = byte_bits(equal_lanes(sample, load(row.samples + at), key) & kept);
        if (found)
            return (at + __builtin_ctzll(found)) / fs_sample_bytes(sample);
    });
    return 0;
}

/* The row is in the cache, so the loop's own work counts: it takes four vectors at a time. */
static bool has_bits(const uint8_t *words, uint32_t count, uint16_t bits)
{
    const uint8_t *end = words + count * sizeof bits;
    vector all = {0};
    for (; words + 4 * VECTOR_BYTES <= end; words += 4 * VECTOR_BYTES)
        all |= (load(words) | load(words + VECTOR_BYTES)) |
               (load(words + 2 * VECTOR_BYTES) | load(words + 3 * VECTOR_BYTES));
    EACH_VECTOR(at, keep, (size_t)(end - words), all |= load(words + at) & keep);
    return byte_bits((vector)(((u16v)all & bits) != 0));
}

FS_SAMPLES(FS_SPECIALIZE_EXTREMES)

void FOR_THIS_SET(fs_use_extremes_avx2, fs_use_extremes_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_EXTREMES)
    kernels->has_bits = has_bits;
}
