/* Planes of samples, and the one scalar definition of how a frame's bytes become them. */
#pragma once

#include "stats/format.h"

#include <string.h>

/* Offsets count from the frame's first byte, or from the scratch memory that the engine gives the frame. */
enum fs_space { FS_INPUT, FS_SCRATCH };

/* Rows of adjacent little-endian samples. Offset and stride are multiples of the sample's size, but the frame
 * itself may lie at any address. A whole scratch plane has an offset and a stride that are multiples of
 * FS_ROW_ALIGN, and its rows' padding may be overwritten. */
struct fs_plane {
    enum fs_space space;
    enum fs_sample sample;
    uint32_t width, height;
    uint64_t offset, stride;
};

#define FS_ROW_ALIGN 32

/* How far one colour's elements lie from another's: in row y, `bytes + y * per_row` bytes. */
struct fs_distance {
    int64_t bytes, per_row;
};

/* Samples that must be gathered to make a plane. Sample (x, y) is element `first + x * pitch` of the row that
 * starts `y * stride_bits` bits after `start_bit`. Only the BITS codings start rows inside a byte. */
struct fs_source {
    enum fs_space space;
    enum fs_coding coding;
    uint32_t first, pitch;
    int64_t start_bit, stride_bits;
    bool luma; /* the element is red, to be mixed with these two */
    struct fs_distance green, blue;
};

FS_INLINE int64_t fs_distance_at(struct fs_distance distance, uint32_t y)
{
    return distance.bytes + y * distance.per_row;
}

FS_INLINE void fs_source_skip_rows(struct fs_source *source, uint32_t rows)
{
    source->start_bit += rows * source->stride_bits;
    source->green.bytes = fs_distance_at(source->green, rows);
    source->blue.bytes = fs_distance_at(source->blue, rows);
}

FS_INLINE float fs_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FS_INLINE uint32_t fs_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Field 0, 1 or 2 from the top, widened to a byte by repeating its top bits. */
FS_INLINE uint32_t fs_565_field(uint32_t word, size_t field)
{
    return field == 1 ? (word >> 5 & 63) * 65 >> 4 : (field ? word & 31 : word >> 11) * 33 >> 2;
}

/* 10, 12 or 14 bits that start `position` bits after `at`. Only 14 can reach a third byte. */
FS_INLINE uint32_t fs_bit_field(const uint8_t *at, size_t position, uint32_t bits)
{
    at += position / 8;
    uint32_t third = bits > 12 && position % 8 > 2 ? at[2] : 0;
    return (at[0] | at[1] << 8 | third << 16) >> position % 8 & ((1U << bits) - 1);
}

/* Element `index` of the row that starts `bit` bits after `base`, as a plane's bits. */
FS_INLINE uint32_t fs_element(enum fs_coding coding, const uint8_t *base, int64_t bit, size_t index)
{
    const uint8_t *at = base + (bit >> 3);
    switch (coding) {
    case FS_CODING_U8:
        return at[index];
    case FS_CODING_U16:
    case FS_CODING_S16:
        return at[2 * index] | at[2 * index + 1] << 8;
    case FS_CODING_U16_BE:
        return at[2 * index] << 8 | at[2 * index + 1];
    case FS_CODING_F32:
    case FS_CODING_U32:
    case FS_CODING_S32:
        at += 4 * index;
        return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
    case FS_CODING_F32_BE:
        at += 4 * index;
        return at[3] | at[2] << 8 | at[1] << 16 | (uint32_t)at[0] << 24;
    case FS_CODING_TOP10:
        return (at[2 * index] | at[2 * index + 1] << 8) >> 6;
    case FS_CODING_TOP12:
        return (at[2 * index] | at[2 * index + 1] << 8) >> 4;
    case FS_CODING_TOP10_BE:
        return (at[2 * index] << 8 | at[2 * index + 1]) >> 6;
    case FS_CODING_TOP12_BE:
        return (at[2 * index] << 8 | at[2 * index + 1]) >> 4;
    case FS_CODING_565:
        at += index / FS_565_ELEMENTS * 2;
        return fs_565_field(at[0] | at[1] << 8, index % FS_565_ELEMENTS);
    case FS_CODING_565_BE:
        at += index / FS_565_ELEMENTS * 2;
        return fs_565_field(at[0] << 8 | at[1], index % FS_565_ELEMENTS);
    case FS_CODING_BITS14:
        return fs_bit_field(at, (bit & 7) + index * 14, 14);
    case FS_CODING_MIPI14:
        at += index / 4 * 7;
        return at[index % 4] << 6 | ((at[4] | at[5] << 8 | at[6] << 16) >> (index % 4 * 6) & 63);
    case FS_CODING_GIGE10:
        at += index / 2 * 3;
        return at[index % 2 * 2] << 2 | (at[1] >> (index % 2 * 4) & 3);
    case FS_CODING_GIGE12:
        at += index / 2 * 3;
        return at[index % 2 * 2] << 4 | (at[1] >> (index % 2 * 4) & 15);
    case FS_CODING_MIPI10:
        at += index / 4 * 5;
        return at[index % 4] << 2 | (at[4] >> (index % 4 * 2) & 3);
    case FS_CODING_MIPI12:
        at += index / 2 * 3;
        return at[index % 2] << 4 | (at[2] >> (index % 2 * 4) & 15);
    case FS_CODING_BITS10:
        return fs_bit_field(at, (bit & 7) + index * 10, 10);
    case FS_CODING_BITS12:
        break;
    }
    return fs_bit_field(at, (bit & 7) + index * 12, 12);
}

/* RGB integers are unsigned, of up to 16 bits. */
FS_INLINE uint32_t fs_luma(uint32_t red, uint32_t green, uint32_t blue)
{
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

/* Sample (x, y) of a source whose space starts at `base`, as a plane's bits. */
FS_INLINE uint32_t fs_source_sample(const struct fs_source *source, const uint8_t *base, uint32_t x,
                                    uint32_t y)
{
    int64_t bit = source->start_bit + y * source->stride_bits;
    size_t index = source->first + (size_t)x * source->pitch;
    uint32_t red = fs_element(source->coding, base, bit, index);
    if (!source->luma)
        return red;
    if (fs_coding_is_565(source->coding)) /* red and blue are fields 0 and 2 of one word, or 2 and 0 */
        return fs_luma(red, fs_element(source->coding, base, bit, (index & ~(size_t)3) | 1),
                       fs_element(source->coding, base, bit, index ^ 2));
    uint32_t green = fs_element(source->coding, base, bit + fs_distance_at(source->green, y) * 8, index);
    uint32_t blue = fs_element(source->coding, base, bit + fs_distance_at(source->blue, y) * 8, index);
    if (fs_coding_sample(source->coding) != FS_F32)
        return fs_luma(red, green, blue);
    return fs_float_bits((float)(0.299 * fs_float_from_bits(red) + 0.587 * fs_float_from_bits(green) +
                                 0.114 * fs_float_from_bits(blue)));
}
