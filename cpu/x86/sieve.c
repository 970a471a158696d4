/* Leaving samples out. A row is sifted 64 samples at a time, with a word of bits for those that go. */
#include "cpu/specialize.h"
#include "cpu/x86/simd.h"

#define WORD 64

VECTOR_INLINE vector minus(enum fs_sample sample, vector a, vector b)
{
    return FOR_SIZE(sample, (vector)((u8v)a - (u8v)b), (vector)((u16v)a - (u16v)b),
                    (vector)((u32v)a - (u32v)b));
}

#ifdef __AVX512BW__

VECTOR_INLINE uint64_t out_of_range(enum fs_sample sample, vector v, vector low, vector span)
{
    vector distance = minus(sample, keys_of(sample, v), low);
    if (fs_sample_is_float(sample))
        return _mm512_mask_cmpgt_epu32_mask(_mm512_cmp_ps_mask((f32v)v, (f32v)v, _CMP_ORD_Q), distance, span);
    return above_bits(sample, distance, span);
}

VECTOR_INLINE vector lanes_of(enum fs_sample sample, uint64_t bits)
{
    return FOR_SIZE(sample, _mm512_movm_epi8(bits), _mm512_movm_epi16(bits), _mm512_movm_epi32(bits));
}

VECTOR_INLINE vector replace(enum fs_sample sample, vector v, uint64_t bits, vector fill)
{
    return FOR_SIZE(sample, _mm512_mask_mov_epi8(v, bits, fill), _mm512_mask_mov_epi16(v, bits, fill),
                    _mm512_mask_mov_epi32(v, bits, fill));
}

#else

VECTOR_INLINE uint64_t out_of_range(enum fs_sample sample, vector v, vector low, vector span)
{
    vector out = above_lanes(sample, minus(sample, keys_of(sample, v), low), span);
    if (fs_sample_is_float(sample))
        out &= (vector)_mm256_cmp_ps((f32v)v, (f32v)v, _CMP_ORD_Q);
    return (uint32_t)FOR_SIZE(sample, _mm256_movemask_epi8(out),
                              _mm_movemask_epi8(_mm_packs_epi16(low_half(out), high_half(out))),
                              _mm256_movemask_ps((f32v)out));
}

/* Each lane gets a copy of the bits, or of its byte of them, and tests its own. */
VECTOR_INLINE vector lanes_of(enum fs_sample sample, uint64_t bits)
{
    const u64v byte_of_lane = {0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303};
    const u8v bytes = (u8v)((u64v){0} + 0x8040201008040201);
    const u16v words = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const u32v wide = {1, 2, 4, 8, 16, 32, 64, 128};
    u8v spread = (u8v)_mm256_shuffle_epi8(splat(FS_U32, bits), (vector)byte_of_lane);
    return FOR_SIZE(sample, (vector)((spread & bytes) == bytes), (vector)((words & (uint16_t)bits) == words),
                    (vector)((wide & (uint32_t)bits) == wide));
}

VECTOR_INLINE vector replace(enum fs_sample sample, vector v, uint64_t bits, vector fill)
{
    return _mm256_blendv_epi8(v, fill, lanes_of(sample, bits));
}

#endif

VECTOR_INLINE uint32_t sift_row(enum fs_sample sample, struct fs_row row, struct fs_sieve sieve, bool ranged,
                                uint8_t *out, uint8_t *left_out)
{
    const size_t size = fs_sample_bytes(sample), lanes = VECTOR_BYTES / size, vectors = WORD / lanes;
    const vector low = splat(sample, sieve.low_key), span = splat(sample, sieve.high_key - sieve.low_key);
    const vector fill = splat(sample, sieve.fill);
    uint64_t bits = 0, count = 0;
    for (size_t x = 0; x < row.width; x += WORD) {
        vector v[WORD * sizeof(uint32_t) / VECTOR_BYTES];
        bits = sieve.bits[x / WORD];
#pragma GCC unroll 8
        for (size_t i = 0; i < vectors; i++) {
            size_t at = x * size + i * VECTOR_BYTES;
            if (i * VECTOR_BYTES % 64 == 0 && at < row.width * size)
                fs_prefetch(row.ahead + at);
            v[i] = load(row.samples + at);
            if (ranged)
                bits |= out_of_range(sample, v[i], low, span) << i * lanes;
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < vectors; i++)
            store(out + x * size + i * VECTOR_BYTES, replace(sample, v[i], bits >> i * lanes, fill));
        for (size_t i = 0; i < WORD; i += VECTOR_BYTES)
            store(left_out + x + i, lanes_of(FS_U8, bits >> i));
        count += __builtin_popcountll(bits);
    }
    return count - (row.width % WORD ? __builtin_popcountll(bits >> row.width % WORD) : 0);
}

VECTOR_INLINE void blank_row(enum fs_sample sample, const uint8_t *left_out, uint32_t width, uint8_t *out)
{
    const vector blank = splat(sample, fs_blank_bits(sample));
    size_t bytes = (size_t)width * fs_sample_bytes(sample);
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES)
        store_up_to(out + at, choose(left_out_lanes(sample, left_out, at), blank, load(out + at)),
                    bytes - at);
}

static uint32_t count_left_out(const struct fs_row *from, void *columns)
{
    const struct fs_row row = *from;
    uint32_t count = 0;
    EACH_VECTOR(at, keep, (size_t)row.width,
                count += __builtin_popcountll(byte_bits(load(row.left_out + at) & keep)));
    if (columns)
        EACH_VECTOR(at, keep, row.width * sizeof(uint16_t), {
            uint8_t *cells = (uint8_t *)columns + at;
            store(cells, minus(FS_U16, load(cells), left_out_lanes(FS_U16, row.left_out, at) & keep));
        });
    return count;
}

static void pack_bits(const uint8_t *bytes, uint32_t count, uint64_t *bits)
{
    for (size_t at = 0; at < count; at += VECTOR_BYTES) {
        uint64_t word = byte_bits((vector)((u8v)load(bytes + at) != 0));
        memcpy((uint8_t *)bits + at / 8, &word, VECTOR_BYTES / 8);
    }
}

/* Unlike the scalar one, this is compiled to a single instruction for each word. */
static uint32_t count_bits(const uint64_t *bits, uint32_t words)
{
    uint64_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += _mm_popcnt_u64(bits[i]);
    return count;
}

FS_SAMPLES(FS_SPECIALIZE_SIEVE)

void FOR_THIS_SET(fs_use_sieve_avx2, fs_use_sieve_avx512)(struct fs_kernels *kernels)
{
    FS_SAMPLES(FS_USE_SIEVE)
    kernels->pack_bits = pack_bits;
    kernels->count_bits = count_bits;
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++)
        if (!fs_sample_is_float(sample))
            kernels->of[sample].count_invalid = count_left_out;
}
