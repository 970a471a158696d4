/* Mixes RGB into luma, and widens the colours of RGB565. */
#include "cpu/x86/gather.h"

#include <stdlib.h>

#define WEIGHT_RED 19595
#define WEIGHT_GREEN 38470
#define WEIGHT_BLUE 7471

/* Of pairs of words. Green's weight is too large for a signed word, so each pair carries half of it. */
VECTOR_INLINE vector lumas_of_pairs(vector red_green, vector blue_green)
{
    vector reds = _mm256_madd_epi16(red_green, _mm256_set1_epi32(WEIGHT_RED | WEIGHT_GREEN / 2 << 16));
    vector blues = _mm256_madd_epi16(blue_green, _mm256_set1_epi32(WEIGHT_BLUE | WEIGHT_GREEN / 2 << 16));
    return (vector)(((u32v)reds + (u32v)blues + 32768) >> 16);
}

/* Of words that hold a byte each. */
VECTOR_INLINE vector lumas_of_words(vector red, vector green, vector blue)
{
    return _mm256_packus_epi32(
        lumas_of_pairs(_mm256_unpacklo_epi16(red, green), _mm256_unpacklo_epi16(blue, green)),
        lumas_of_pairs(_mm256_unpackhi_epi16(red, green), _mm256_unpackhi_epi16(blue, green)));
}

static void mix_bytes(const uint8_t *const rgb[3], size_t width, int64_t ahead, uint8_t *out)
{
    const uint8_t *rows[3] = {rgb[0], rgb[1], rgb[2]};
    for (size_t x = 0; x < width; x += VECTOR_BYTES) {
        vector low[3], high[3];
        for (size_t i = 0; i < 3; i++) {
            fs_prefetch(rows[i] + x + ahead);
            low[i] = _mm256_unpacklo_epi8(load(rows[i] + x), (vector){0});
            high[i] = _mm256_unpackhi_epi8(load(rows[i] + x), (vector){0});
        }
        store(out + x, _mm256_packus_epi16(lumas_of_words(low[0], low[1], low[2]),
                                           lumas_of_words(high[0], high[1], high[2])));
    }
}

/* The compiler vectorises the loops. */
static void mix(enum fs_sample sample, uint8_t *const rgb[3], size_t width, uint8_t *restrict out)
{
    const uint8_t *red = rgb[0], *green = rgb[1], *blue = rgb[2];
    switch (sample) {
    case FS_U8:
        mix_bytes((const uint8_t *[]){red, green, blue}, width, 0, out);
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

static void find_colours(const struct fs_gather *gather, uint32_t y, const uint8_t *rgb[3])
{
    rgb[0] = first_sample(gather, y, 0);
    rgb[1] = first_sample(gather, y, fs_distance_at(gather->source.green, y));
    rgb[2] = first_sample(gather, y, fs_distance_at(gather->source.blue, y));
}

static void gather_luma(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const uint8_t *rgb[3];
    find_colours(gather, y, rgb);
    for (size_t i = 0; i < 3; i++)
        fs_gather_pick(gather, rgb[i], gather->ahead, gather->workspace->spare[i]);
    mix(gather->sample, gather->workspace->spare, gather->width, out);
}

static void gather_planar_byte_luma(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const uint8_t *rgb[3];
    find_colours(gather, y, rgb);
    mix_bytes(rgb, gather->width, gather->ahead, out);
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
        for (size_t i = 0; i < 4; i++) {
            vector pixels = load_halves(from + i * four, from + (4 + i) * four);
            lumas[i] = lumas_of_pairs(_mm256_shuffle_epi8(pixels, red_green),
                                      _mm256_shuffle_epi8(pixels, blue_green));
        }
        store(out, _mm256_packus_epi16(_mm256_packus_epi32(lumas[0], lumas[1]),
                                       _mm256_packus_epi32(lumas[2], lumas[3])));
    }
}

/* As fs_565_field(): the top half of a product repeats the field's bits. */
VECTOR_INLINE vector field_of_565(vector words, size_t field)
{
    u16v bits = field == 1 ? (u16v)words & 0x07e0 : field ? (u16v)words << 11 : (u16v)words & 0xf800;
    return _mm256_mulhi_epu16((vector)bits, _mm256_set1_epi16(field == 1 ? 65 << 7 : 33 << 3));
}

/* `field` is the one to take, or for luma red's. */
VECTOR_INLINE void widen_565(const uint8_t *from, size_t width, int64_t ahead, size_t field, bool luma,
                             uint8_t *out)
{
    for (size_t x = 0; x < width; x += VECTOR_BYTES, from += 2 * VECTOR_BYTES) {
        fs_prefetch(from + ahead);
        vector halves[2];
        for (size_t i = 0; i < 2; i++) {
            vector words = load_halves(from + i * HALF, from + (2 + i) * HALF);
            halves[i] = field_of_565(words, field);
            if (luma)
                halves[i] = lumas_of_words(halves[i], field_of_565(words, 1), field_of_565(words, 2 - field));
        }
        store(out + x, _mm256_packus_epi16(halves[0], halves[1]));
    }
}

static void gather_565(const struct fs_gather *gather, uint32_t y, uint8_t *out)
{
    const struct fs_source *source = &gather->source;
    const uint8_t *words = source_at(gather, row_bit(gather, y) / 8);
    int64_t ahead = gather->ahead;
    if (gather->picking.pitch > 1 || fs_coding_is_big_endian(source->coding)) {
        fs_gather_pick(gather, words, ahead, gather->workspace->spare[0]);
        words = gather->workspace->spare[0];
        ahead = 0;
    }
    if (source->luma && source->first)
        widen_565(words, gather->width, ahead, 2, true, out);
    else if (source->luma)
        widen_565(words, gather->width, ahead, 0, true, out);
    else
        widen_565(words, gather->width, ahead, source->first, false, out);
}

void fs_gather_prepare_colours(struct fs_gather *gather)
{
    const struct fs_source *source = &gather->source;
    if (fs_coding_is_565(source->coding)) {
        fs_gather_prepare_picking(gather, sizeof(uint16_t), fs_ceil_div(source->pitch, FS_565_ELEMENTS));
        gather->row = gather_565;
    } else if (has_byte_pixels(source)) {
        prepare_byte_luma(gather);
        gather->row = gather_byte_luma;
    } else if (source->coding == FS_CODING_U8 && source->pitch == 1) {
        gather->row = gather_planar_byte_luma;
    } else {
        fs_gather_prepare_picking(gather, sample_bytes(gather), source->pitch);
        gather->row = gather_luma;
    }
}
