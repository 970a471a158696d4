/* Gathers in AVX2. Byte shuffles made for the source do the work, so a few loops serve every format. */
#include "cpu/x86/simd.h"

#include <stdlib.h>

#define HALF ((size_t)16)
#define ZERO_BYTE 0x80

/* Beyond this pitch, unpacking every element of a row costs more than fetching single samples. */
#define MAX_PACKED_PITCH FS_MAX_SHUFFLES

VECTOR_INLINE vector load_halves(const uint8_t *low, const uint8_t *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_half(low)), load_half(high), 1);
}

VECTOR_INLINE vector load_twice(const void *from)
{
    return _mm256_broadcastsi128_si256(load_half(from));
}

static size_t sample_bytes(const struct fs_gather *gather)
{
    return fs_sample_bytes(gather->sample);
}

static bool is_packed(enum fs_coding coding)
{
    return coding >= FS_CODING_BITS10 && coding <= FS_CODING_MIPI12;
}

static bool is_big_endian(enum fs_coding coding)
{
    return coding == FS_CODING_U16_BE || coding == FS_CODING_F32_BE;
}

static int64_t row_bit(const struct fs_gather *gather, uint32_t y)
{
    return gather->source.start_bit + y * gather->source.stride_bits;
}

static const uint8_t *source_at(const struct fs_gather *gather, int64_t offset)
{
    return fs_workspace_at(gather->workspace, gather->source.space, offset);
}

/* The first sample of row `y`, or the element that lies `distance` bytes from it. */
static const uint8_t *first_sample(const struct fs_gather *gather, uint32_t y, int64_t distance)
{
    return source_at(gather, row_bit(gather, y) / 8 + (int64_t)(gather->source.first * sample_bytes(gather)) +
                                 distance);
}

/* Sixteen bytes of samples come from `pitch` times as many, with one shuffle for each sixteen of those. */
static void prepare_picking(struct fs_gather *gather)
{
    size_t size = sample_bytes(gather);
    size_t reverse = is_big_endian(gather->source.coding) ? size - 1 : 0;
    memset(gather->shuffles, ZERO_BYTE, sizeof gather->shuffles);
    for (size_t to = 0; to < HALF; to++) {
        size_t from = (to - to % size) * gather->source.pitch + (to % size ^ reverse);
        gather->shuffles[from / HALF][to] = from % HALF;
    }
}

VECTOR_INLINE void shuffle_row(const struct fs_gather *gather, size_t pitch, const uint8_t *from,
                               int64_t ahead, uint8_t *out)
{
    vector shuffles[FS_MAX_SHUFFLES];
    for (size_t i = 0; i < pitch; i++)
        shuffles[i] = load_twice(gather->shuffles[i]);
    size_t bytes = gather->width * sample_bytes(gather);
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES, from += pitch * VECTOR_BYTES) {
        vector picked = {0};
        for (size_t i = 0; i < pitch; i++) {
            if (i % 2 == 0)
                fs_prefetch(from + ahead + i * VECTOR_BYTES);
            picked |=
                _mm256_shuffle_epi8(load_halves(from + i * HALF, from + (pitch + i) * HALF), shuffles[i]);
        }
        store(out + at, picked);
    }
}

VECTOR_INLINE void copy_samples(const struct fs_gather *gather, size_t size, bool reverse,
                                const uint8_t *from, int64_t ahead, uint8_t *out)
{
    size_t spacing = gather->source.pitch * size;
    for (uint8_t *end = out + gather->width * size; out < end; out += size, from += spacing) {
        uint32_t bits = 0;
        fs_prefetch(from + ahead);
        memcpy(&bits, from, size);
        bits = reverse ? __builtin_bswap32(bits) >> (32 - 8 * size) : bits;
        memcpy(out, &bits, size);
    }
}

static void pick_sparse(const struct fs_gather *gather, const uint8_t *from, int64_t ahead, uint8_t *out)
{
    bool reverse = is_big_endian(gather->source.coding);
    switch (gather->sample) {
    case FS_U8:
        copy_samples(gather, 1, false, from, ahead, out);
        break;
    case FS_U16:
    case FS_S16:
        copy_samples(gather, 2, reverse, from, ahead, out);
        break;
    case FS_U32:
    case FS_S32:
    case FS_F32:
        copy_samples(gather, 4, reverse, from, ahead, out);
    }
}

/* The common pitches get unrolled loops. */
static void pick(const struct fs_gather *gather, const uint8_t *from, int64_t ahead, uint8_t *out)
{
    size_t pitch = gather->source.pitch;
    if (pitch == 1)
        shuffle_row(gather, 1, from, ahead, out);
    else if (pitch == 2)
        shuffle_row(gather, 2, from, ahead, out);
    else if (pitch == 3)
        shuffle_row(gather, 3, from, ahead, out);
    else if (pitch == 4)
        shuffle_row(gather, 4, from, ahead, out);
    else if (pitch <= FS_MAX_SHUFFLES)
        shuffle_row(gather, pitch, from, ahead, out);
    else
        pick_sparse(gather, from, ahead, out);
}

static void gather_plain(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    pick(gather, first_sample(gather, y, 0), gather->ahead, out);
}

static uint32_t packed_bits(enum fs_coding coding)
{
    return coding == FS_CODING_BITS10 || coding == FS_CODING_MIPI10 ? 10 : 12;
}

static bool has_high_bytes(enum fs_coding coding)
{
    return coding != FS_CODING_BITS10 && coding != FS_CODING_BITS12;
}

/* Each element's two bytes go into a word, and a product moves its bits to the top. Where its eight high
 * bits have a byte of their own, only the low byte of the product is used. */
static void prepare_unpacking(enum fs_coding coding, uint32_t phase, struct fs_unpacking *unpacking)
{
    uint32_t bits = packed_bits(coding), low_bits = bits - 8, per_group = 8 / low_bits;
    for (size_t i = 0; i < 8; i++) {
        uint32_t position = phase + i * bits, group = i / per_group * (per_group + 1), member = i % per_group;
        uint32_t low = position / 8, high = low + 1, shift = 16 - bits - position % 8;
        if (has_high_bytes(coding)) {
            low = group + (coding == FS_CODING_GIGE12 ? 1 : per_group);
            high = group + (coding == FS_CODING_GIGE12 ? 2 * member : member);
            shift = 8 - low_bits * (member + 1);
        }
        unpacking->shuffle[2 * i] = low;
        unpacking->shuffle[2 * i + 1] = high;
        unpacking->multipliers[i] = 1U << shift;
    }
}

static void unpack(const struct fs_gather *gather, uint32_t y, size_t elements, uint8_t *out)
{
    enum fs_coding coding = gather->source.coding;
    const struct fs_unpacking *unpacking = &gather->unpackings[row_bit(gather, y) % 8 / 2];
    const uint8_t *from = source_at(gather, row_bit(gather, y) / 8);
    vector shuffle = load_twice(unpacking->shuffle);
    u16v multipliers = (u16v)load_twice(unpacking->multipliers);
    vector unmoved = _mm256_set1_epi16(has_high_bytes(coding) ? (short)0xff00 : 0);
    size_t bits = packed_bits(coding); /* and so the bytes of eight elements */
    vector scale = _mm256_set1_epi16((short)(1U << bits));
    int64_t ahead = gather->ahead;
    for (size_t x = 0; x < elements; x += 16, from += 2 * bits) {
        fs_prefetch(from + ahead);
        vector words = _mm256_shuffle_epi8(load_halves(from, from + bits), shuffle);
        vector top = (words & unmoved) | ((vector)((u16v)words * multipliers) & ~unmoved);
        store(out + 2 * x, _mm256_mulhi_epu16(top, scale));
    }
}

static size_t elements_spanned(const struct fs_gather *gather)
{
    return gather->source.first + (size_t)(gather->width - 1) * gather->source.pitch + 1;
}

static void gather_packed(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    if (gather->source.pitch == 1 && gather->source.first == 0) {
        unpack(gather, y, gather->width, out);
        return;
    }
    uint8_t *words = gather->workspace->spare[0];
    unpack(gather, y, elements_spanned(gather), words);
    pick(gather, words + gather->source.first * sizeof(uint16_t), 0, out);
}

#define WEIGHT_RED 19595
#define WEIGHT_GREEN 38470
#define WEIGHT_BLUE 7471

/* The compiler vectorises these loops. */
static void mix(enum fs_sample sample, uint8_t *const rgb[3], size_t width, uint8_t *restrict out)
{
    const uint8_t *red = rgb[0], *green = rgb[1], *blue = rgb[2];
    switch (sample) {
    case FS_U8:
        for (size_t x = 0; x < width; x++)
            out[x] = (WEIGHT_RED * red[x] + WEIGHT_GREEN * green[x] + WEIGHT_BLUE * blue[x] + 32768) >> 16;
        break;
    case FS_U16:
        for (size_t x = 0; x < width; x++)
            ((uint16_t *)out)[x] = (WEIGHT_RED * (uint32_t)((const uint16_t *)red)[x] +
                                    WEIGHT_GREEN * (uint32_t)((const uint16_t *)green)[x] +
                                    WEIGHT_BLUE * (uint32_t)((const uint16_t *)blue)[x] + 32768) >>
                                   16;
        break;
    case FS_S16: /* no format has colours of these types */
    case FS_U32:
    case FS_S32:
        break;
    case FS_F32:
        for (size_t x = 0; x < width; x++)
            ((float *)out)[x] = (float)(0.299 * ((const float *)red)[x] + 0.587 * ((const float *)green)[x] +
                                        0.114 * ((const float *)blue)[x]);
    }
}

static void gather_luma(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const int64_t distances[3] = {0, fs_distance_at(gather->source.green, y),
                                  fs_distance_at(gather->source.blue, y)};
    for (size_t i = 0; i < 3; i++)
        pick(gather, first_sample(gather, y, distances[i]), gather->ahead, gather->workspace->spare[i]);
    mix(gather->sample, gather->workspace->spare, gather->width, out);
}

static int64_t pixel_start(const struct fs_source *source)
{
    return FS_MIN(source->blue.bytes, 0);
}

/* Whether pixels of three or four bytes have green between the other two. */
static bool has_byte_pixels(const struct fs_source *source)
{
    return source->coding == FS_CODING_U8 && (source->pitch == 3 || source->pitch == 4) &&
           llabs(source->green.bytes) == 1 && source->blue.bytes == 2 * source->green.bytes &&
           !source->green.per_row && !source->blue.per_row;
}

/* Four pixels become pairs of words: red with green, and blue with green. */
static void prepare_byte_luma(struct fs_gather *gather)
{
    const struct fs_source *source = &gather->source;
    memset(gather->shuffles, ZERO_BYTE, 2 * HALF);
    for (size_t i = 0; i < 4; i++) {
        int64_t red = (int64_t)i * source->pitch - pixel_start(source);
        gather->shuffles[0][4 * i] = red;
        gather->shuffles[1][4 * i] = red + source->blue.bytes;
        gather->shuffles[0][4 * i + 2] = gather->shuffles[1][4 * i + 2] = red + source->green.bytes;
    }
}

/* Green's weight is too large for a signed word, so each pair carries half of it. */
VECTOR_INLINE vector eight_lumas(vector pixels, vector red_green, vector blue_green)
{
    vector reds = _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, red_green),
                                    _mm256_set1_epi32(WEIGHT_RED | WEIGHT_GREEN / 2 << 16));
    vector blues = _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, blue_green),
                                     _mm256_set1_epi32(WEIGHT_BLUE | WEIGHT_GREEN / 2 << 16));
    return (vector)(((u32v)reds + (u32v)blues + 32768) >> 16);
}

static void gather_byte_luma(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const uint8_t *from = first_sample(gather, y, pixel_start(&gather->source));
    vector red_green = load_twice(gather->shuffles[0]), blue_green = load_twice(gather->shuffles[1]);
    size_t four = 4 * (size_t)gather->source.pitch;
    int64_t ahead = gather->ahead;
    for (uint8_t *end = out + gather->width; out < end; out += VECTOR_BYTES, from += 8 * four) {
        fs_prefetch(from + ahead);
        fs_prefetch(from + ahead + 64);
        vector lumas[4];
        for (size_t i = 0; i < 4; i++)
            lumas[i] =
                eight_lumas(load_halves(from + i * four, from + (4 + i) * four), red_green, blue_green);
        store(out, _mm256_packus_epi16(_mm256_packus_epi32(lumas[0], lumas[1]),
                                       _mm256_packus_epi32(lumas[2], lumas[3])));
    }
}

static void prepare_gather(struct fs_gather *gather)
{
    const struct fs_source *source = &gather->source;
    enum fs_coding coding = source->coding;
    gather->ahead = fs_rows_ahead(elements_spanned(gather) * sample_bytes(gather)) * source->stride_bits / 8;
    if (source->pitch <= FS_MAX_SHUFFLES)
        prepare_picking(gather);

    if (is_packed(coding) && source->pitch > MAX_PACKED_PITCH) {
        gather->row = fs_scalar_gather;
    } else if (is_packed(coding)) {
        /* Rows of 12-bit elements start only at whole and half bytes. */
        for (uint32_t phase = 0; phase < 8; phase += packed_bits(coding) - 8)
            prepare_unpacking(coding, phase, &gather->unpackings[phase / 2]);
        gather->row = gather_packed;
    } else if (source->luma && has_byte_pixels(source)) {
        prepare_byte_luma(gather);
        gather->row = gather_byte_luma;
    } else {
        gather->row = source->luma ? gather_luma : gather_plain;
    }
}

void fs_use_gather_avx2(struct fs_kernels *kernels)
{
    kernels->prepare_gather = prepare_gather;
}
