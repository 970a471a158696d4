/* Scans of 32-bit integers, signed or not. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

/* A row's sum without lanes of 64 bits. `wrapped` overflows, but the sum of the samples' high halves doesn't,
 * and the two together give that of the low halves. */
struct sums {
    u32v wrapped, highs;
};

VECTOR_INLINE void add_samples(enum fs_sample sample, struct sums *sums, vector v, uint8_t *columns,
                               size_t at, bool by_column)
{
    sums->wrapped += (u32v)v;
    sums->highs += sample == FS_S32 ? (u32v)((i32v)v >> 16) : (u32v)v >> 16;
    if (by_column) {
        uint8_t *cells = columns + 2 * at;
        store(cells, (vector)((u64v)load(cells) + (u64v)widen(sample, low_half(v))));
        store(cells + VECTOR_BYTES,
              (vector)((u64v)load(cells + VECTOR_BYTES) + (u64v)widen(sample, high_half(v))));
    }
}

VECTOR_INLINE uint64_t total_of(enum fs_sample sample, struct sums sums)
{
    uint64_t highs = sample == FS_S32 ? (uint64_t)total_i32(sums.highs) : total_u32(sums.highs);
    return (highs << 16) + total_u32(sums.wrapped - (sums.highs << 16));
}

VECTOR_INLINE struct fs_row_sum sum_of(enum fs_sample sample, struct fs_row row, int64_t threshold,
                                       void *columns, bool by_column)
{
    vector limit = limit_of(sample, threshold);
    struct sums sums = {{0}, {0}};
    uint64_t above = 0;
    EACH_VECTOR(at, keep, row.width * sizeof(uint32_t), {
        vector v = stream(&row, at) & keep;
        above += count_above(sample, keys_of(sample, v) & keep, limit);
        add_samples(sample, &sums, v, columns, at, by_column);
    });
    return (struct fs_row_sum){.sum.whole = total_of(sample, sums),
                               .above = threshold < 0 ? row.width : above};
}

VECTOR_INLINE uint64_t weight_of(enum fs_sample sample, struct fs_row row, int64_t threshold, void *columns)
{
    if (threshold < 0)
        return sum_of(sample, row, threshold, columns, true).sum.whole;
    vector limit = limit_of(sample, threshold);
    struct sums sums = {{0}, {0}};
    EACH_VECTOR(at, keep, row.width * sizeof(uint32_t), {
        add_samples(sample, &sums, keep_above(sample, stream(&row, at) & keep, limit), columns, at, true);
    });
    return total_of(sample, sums);
}

/* The products of the signed low halves of 64-bit lanes. */
VECTOR_INLINE u64v products(u64v a, u64v b)
{
    return (u64v)INTRINSIC(mul_epi32)((vector)a, (vector)b);
}

VECTOR_INLINE u64v low_squares(enum fs_sample sample, u64v v)
{
    return sample == FS_S32 ? products(v, v) : (u64v)INTRINSIC(mul_epu32)((vector)v, (vector)v);
}

/* As `struct sums`, at twice the size. */
VECTOR_INLINE fs_uint128 squares_of(enum fs_sample sample, struct fs_row row)
{
    u64v wrapped = {0}, highs = {0};
    EACH_VECTOR(at, keep, row.width * sizeof(uint32_t), {
        u64v v = (u64v)(stream(&row, at) & keep);
        u64v even = low_squares(sample, v), odd = low_squares(sample, v >> 32);
        wrapped += even + odd;
        highs += (even >> 32) + (odd >> 32);
    });
    return ((fs_uint128)total_u64(highs) << 32) + total_u64(wrapped - (highs << 32));
}

VECTOR_INLINE u64v wide_at(enum fs_sample sample, const uint8_t *row, size_t x)
{
    return (u64v)widen(sample, load_half(row + x * sizeof(uint32_t)));
}

/* A Laplacian has 35 bits, so it is squared as (2^17 high + low)². */
VECTOR_INLINE void laplacian_of(enum fs_sample sample, const uint8_t *above, const uint8_t *middle,
                                struct fs_row below, const uint8_t *skip, struct fs_totals *totals)
{
    enum { SPLIT = 17 };
    u64v sums = {0}, lows = {0}, mixed = {0}, highs = {0};
    EACH_VECTOR(at, keep, (below.width - 2) * sizeof(uint64_t), {
        size_t x = at / sizeof(uint64_t) + 1;
        fs_prefetch(below.ahead + x * sizeof(uint32_t));
        u64v around = wide_at(sample, above, x) + wide_at(sample, below.samples, x) +
                      wide_at(sample, middle, x - 1) + wide_at(sample, middle, x + 1);
        vector kept = keep;
        if (skip)
            kept &= ~INTRINSIC(cvtepi8_epi64)(load_16(skip + x - 1));
        u64v value = (around - (wide_at(sample, middle, x) << 2)) & (u64v)kept;
        u64v low = value & ((1 << SPLIT) - 1), high = value >> SPLIT;
        sums += value;
        lows += products(low, low);
        mixed += products(low, high);
        highs += products(high, high);
    });
    fs_uint128 squares = total_u64(lows) + ((fs_uint128)(int64_t)total_u64(mixed) << (SPLIT + 1)) +
                         ((fs_uint128)total_u64(highs) << 2 * SPLIT);
    fs_totals_add_laplacian(totals, (int64_t)total_u64(sums), squares);
}

FS_SPECIALIZE_WHOLE(U32)
FS_SPECIALIZE_WHOLE(S32)

void FOR_THIS_SET(fs_use_wide_avx2, fs_use_wide_avx512)(struct fs_kernels *kernels)
{
    use_whole_U32(kernels);
    use_whole_S32(kernels);
}
