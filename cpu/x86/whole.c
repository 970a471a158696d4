/* Scans of bytes and 16-bit words. Each kernel is inlined once for each type. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

VECTOR_INLINE vector add_wide(enum fs_sample sample, vector a, vector b)
{
    return FOR_NARROW(sample, (vector)((u16v)a + (u16v)b), (vector)((u32v)a + (u32v)b));
}

/* Adds the samples to their columns, if any, and returns their sum in 32-bit lanes, which hold any row's. */
VECTOR_INLINE u32v add_samples(enum fs_sample sample, vector v, uint8_t *columns, size_t at, bool by_column)
{
    vector low = widen(sample, low_half(v)), high = widen(sample, high_half(v));
    if (by_column) {
        uint8_t *cells = columns + 2 * at;
        store(cells, add_wide(sample, load(cells), low));
        store(cells + VECTOR_BYTES, add_wide(sample, load(cells + VECTOR_BYTES), high));
    }
    if (sample == FS_S16)
        return (u32v)INTRINSIC(madd_epi16)(v, splat(sample, 1));
    return FOR_NARROW(sample, (u32v)INTRINSIC(sad_epu8)(v, (vector){0}),
                      by_column ? (u32v)low + (u32v)high : ((u32v)v & UINT16_MAX) + ((u32v)v >> 16));
}

VECTOR_INLINE uint64_t total_of(enum fs_sample sample, u32v sums)
{
    return sample == FS_S16 ? (uint64_t)total_i32(sums)
                            : FOR_NARROW(sample, total_u64((u64v)sums), total_u32(sums));
}

VECTOR_INLINE struct fs_row_sum sum_of(enum fs_sample sample, struct fs_row row, int64_t threshold,
                                       void *columns, bool by_column)
{
    vector limit = limit_of(sample, threshold);
    u32v sums = {0};
    uint64_t above = 0;
    EACH_VECTOR(at, keep, (size_t)row.width * fs_sample_bytes(sample), {
        vector v = stream(&row, at) & keep;
        above += count_above(sample, keys_of(sample, v) & keep, limit);
        sums += add_samples(sample, v, columns, at, by_column);
    });
    return (struct fs_row_sum){.sum.whole = total_of(sample, sums),
                               .above = threshold < 0 ? row.width : above};
}

/* Adds the sums of even and odd bytes to their 16-bit columns. */
VECTOR_INLINE void add_to_columns(uint8_t *cells, u16v even, u16v odd)
{
    vector low = INTRINSIC(unpacklo_epi16)((vector)even, (vector)odd),
           high = INTRINSIC(unpackhi_epi16)((vector)even, (vector)odd);
    vector first =
        FOR_THIS_SET(_mm256_permute2x128_si256(low, high, 0x20),
                     _mm512_permutex2var_epi64(low, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), high));
    vector second =
        FOR_THIS_SET(_mm256_permute2x128_si256(low, high, 0x31),
                     _mm512_permutex2var_epi64(low, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), high));
    store(cells, add_wide(FS_U8, load(cells), first));
    store(cells + VECTOR_BYTES, add_wide(FS_U8, load(cells + VECTOR_BYTES), second));
}

VECTOR_INLINE uint32_t sum_rows_of(const struct fs_row *restrict rows, uint32_t count, int64_t threshold,
                                   uint8_t *restrict columns, uint32_t *restrict sums)
{
    vector limit = limit_of(FS_U8, threshold);
    u64v totals[FS_ROW_GROUP] = {{0}};
    uint64_t above = 0;
    EACH_VECTOR(at, keep, (size_t)rows->width, {
        u16v pairs = {0}, odd = {0}; /* `pairs` wraps, but taking the odd bytes out again is exact */
        for (uint32_t i = 0; i < count; i++) {
            vector v = stream(&rows[i], at) & keep;
            above += count_above(FS_U8, v, limit);
            totals[i] += (u64v)INTRINSIC(sad_epu8)(v, (vector){0});
            pairs += (u16v)v;
            odd += (u16v)v >> 8;
        }
        add_to_columns(columns + 2 * at, pairs - (odd << 8), odd);
    });
    for (uint32_t i = 0; i < count; i += 2) {
        uint64_t both = total_u64(totals[i] | totals[i + 1] << 32);
        sums[i] = (uint32_t)both;
        sums[i + 1] = both >> 32;
    }
    return threshold < 0 ? count * rows->width : above;
}

static uint32_t sum_byte_rows(const struct fs_row *rows, uint32_t count, int64_t threshold, void *columns,
                              uint32_t *sums)
{
    return count == 2 ? sum_rows_of(rows, 2, threshold, columns, sums)
                      : sum_rows_of(rows, FS_ROW_GROUP, threshold, columns, sums);
}

VECTOR_INLINE uint64_t weight_of(enum fs_sample sample, struct fs_row row, int64_t threshold, void *columns)
{
    if (threshold < 0)
        return sum_of(sample, row, threshold, columns, true).sum.whole;
    vector limit = limit_of(sample, threshold);
    u32v sums = {0};
    EACH_VECTOR(at, keep, (size_t)row.width * fs_sample_bytes(sample), {
        sums += add_samples(sample, keep_above(sample, stream(&row, at) & keep, limit), columns, at, true);
    });
    return total_of(sample, sums);
}

/* The products of signed 16-bit lanes, added in pairs. */
VECTOR_INLINE u32v products(u16v a, u16v b)
{
    return (u32v)INTRINSIC(madd_epi16)((vector)a, (vector)b);
}

/* Products of bytes fit 32-bit lanes for a whole row, so a word is squared as (256 high + low)². */
VECTOR_INLINE uint64_t squares_of(enum fs_sample sample, struct fs_row row)
{
    u32v lows = {0}, mixed = {0}, highs = {0};
    EACH_VECTOR(at, keep, (size_t)row.width * fs_sample_bytes(sample), {
        vector samples = stream(&row, at) & keep;
        u16v v = (u16v)(sample == FS_S16 ? INTRINSIC(abs_epi16)(samples) : samples);
        u16v low = v & UINT8_MAX, high = v >> 8;
        lows += products(low, low);
        mixed += products(low, high);
        highs += products(high, high);
    });
    return FOR_NARROW(sample, total_u32(lows + highs),
                      total_u64(add_pairs(lows) + (add_pairs(mixed) << 9) + (add_pairs(highs) << 16)));
}

/* The Laplacians of the even or odd samples of a vector, in lanes of twice their size. Keys give the same as
 * values. */
VECTOR_INLINE vector laplacians(enum fs_sample sample, const vector cross[5], vector keep, bool odd)
{
    vector lanes[6];
    for (size_t i = 0; i < 6; i++) {
        vector v = i < 5 ? keys_of(sample, cross[i]) : keep;
        lanes[i] = FOR_NARROW(sample, (vector)(odd ? (u16v)v >> 8 : (u16v)v & UINT8_MAX),
                              (vector)(odd ? (u32v)v >> 16 : (u32v)v & UINT16_MAX));
    }
    vector around =
        add_wide(sample, add_wide(sample, lanes[0], lanes[1]), add_wide(sample, lanes[2], lanes[3]));
    return FOR_NARROW(sample, (vector)(((u16v)around - ((u16v)lanes[4] << 2)) & (u16v)((u16v)lanes[5] != 0)),
                      (vector)(((u32v)around - ((u32v)lanes[4] << 2)) & (u32v)((u32v)lanes[5] != 0)));
}

VECTOR_INLINE u64v squares_of_i32(vector v)
{
    vector odd = (vector)((u64v)v >> 32);
    return (u64v)INTRINSIC(mul_epi32)(v, v) + (u64v)INTRINSIC(mul_epi32)(odd, odd);
}

VECTOR_INLINE void laplacian_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                                struct fs_row below, const uint8_t *skip, struct fs_totals *totals)
{
    size_t one = fs_sample_bytes(sample);
    u32v sums = {0};
    u64v squares = {0};
    EACH_VECTOR(at, keep, (below.width - 2) * one, {
        vector cross[5];
        cross[0] = load(above + at + one);
        cross[1] = stream(&below, at + one);
        cross[2] = load(middle + at);
        cross[3] = load(middle + at + 2 * one);
        cross[4] = load(middle + at + one);
        vector kept = keep & kept_lanes(sample, skip, at);
        vector even = laplacians(sample, cross, kept, false), odd = laplacians(sample, cross, kept, true);
        sums += FOR_NARROW(sample, products((u16v)even + (u16v)odd, (u16v){0} + 1), (u32v)even + (u32v)odd);
        squares +=
            FOR_NARROW(sample, add_pairs(products((u16v)even, (u16v)even) + products((u16v)odd, (u16v)odd)),
                       squares_of_i32(even) + squares_of_i32(odd));
    });
    fs_totals_add_laplacian(totals, total_i32(sums), total_u64(squares));
}

/* Each lane plus all those before it. */
VECTOR_INLINE u32v running_sums(vector v)
{
    v = add_wide(FS_U16, v, (vector)((u64v)v << 32));
#ifdef __AVX512BW__
    v = _mm512_mask_add_epi32(v, 0xcccc, v, _mm512_shuffle_epi32(v, _MM_PERM_BBBB));
    const i32v fourth = {0, 0, 0, 0, 3, 3, 3, 3, 0, 0, 0, 0, 11, 11, 11, 11};
    v = _mm512_mask_add_epi32(v, 0xf0f0, v, _mm512_permutexvar_epi32((vector)fourth, v));
    return (u32v)_mm512_mask_add_epi32(v, 0xff00, v, _mm512_permutexvar_epi32(_mm512_set1_epi32(7), v));
#else
    const u32v second = {~0U, ~0U, 0x07060504, 0x07060504, ~0U, ~0U, 0x07060504, 0x07060504};
    v = _mm256_add_epi32(v, _mm256_shuffle_epi8(v, (vector)second));
    vector fourth = _mm256_permutevar8x32_epi32(v, _mm256_set1_epi32(3));
    return (u32v)v + (u32v)_mm256_blend_epi32(fourth, (vector){0}, 0x0f);
#endif
}

VECTOR_INLINE u32v lanes_at(u32v v, u32v indices)
{
    return (u32v)FOR_THIS_SET(_mm256_permutevar8x32_epi32((vector)v, (vector)indices),
                              _mm512_permutexvar_epi32((vector)indices, (vector)v));
}

/* A lane for each column, or for each pair of them. */
VECTOR_INLINE vector load_columns(const uint8_t *columns, enum fs_sample sample, bool paired, size_t lane)
{
    if (paired) {
        u32v pairs = (u32v)load(columns + lane * sizeof(uint32_t));
        return (vector)((pairs & UINT16_MAX) + (pairs >> 16));
    }
    return FOR_NARROW(sample, widen(FS_U16, load_half(columns + lane * sizeof(uint16_t))),
                      load(columns + lane * sizeof(uint32_t)));
}

/* Each vector of running sums gives up the lanes at which blocks end: `fewest` of them, or one more. */
VECTOR_INLINE void accumulate_lanes(const uint8_t *columns, enum fs_sample sample, bool paired,
                                    uint32_t count, uint32_t block, uint32_t *running)
{
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const u32v spacing = (u32v)load(numbers) * block;
    const uint32_t fewest = LANES / block, spare = LANES % block;
    uint32_t first_end = block - 1, *last = running + (count - 1) / block;
    u32v before = {0};
    EACH_VECTOR(at, keep, count * sizeof(uint32_t), {
        u32v sums = running_sums(load_columns(columns, sample, paired, at / sizeof(uint32_t)) & keep);
        store(running, (vector)(lanes_at(sums, spacing + first_end) + before));
        before += lanes_at(sums, (u32v){0} + (LANES - 1));
        uint32_t ends = fewest + (first_end < spare);
        running += ends;
        first_end += ends * block - LANES;
    });
    *last = before[0];
}

VECTOR_INLINE void running_sums_of(enum fs_sample sample, const void *columns, uint32_t width,
                                   uint32_t block_width, uint32_t *running)
{
    if (sample == FS_U8 && width % 2 == 0 && block_width % 2 == 0)
        accumulate_lanes(columns, sample, true, width / 2, block_width / 2, running);
    else
        accumulate_lanes(columns, sample, false, width, block_width, running);
}

FS_SPECIALIZE_WHOLE(U8)
FS_SPECIALIZE_WHOLE(U16)
FS_SPECIALIZE_WHOLE(S16)
FS_SPECIALIZE_BLOCKS(U8)
FS_SPECIALIZE_BLOCKS(U16)
FS_SPECIALIZE_BLOCKS(S16)

void FOR_THIS_SET(fs_use_whole_avx2, fs_use_whole_avx512)(struct fs_kernels *kernels)
{
    use_whole_U8(kernels);
    use_whole_U16(kernels);
    use_whole_S16(kernels);
    use_blocks_U8(kernels);
    use_blocks_U16(kernels);
    use_blocks_S16(kernels);
    kernels->of[FS_U8].sum_rows = sum_byte_rows;
}
