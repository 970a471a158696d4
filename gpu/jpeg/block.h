/* One block of luma, from its bits to the pixels that libjpeg's accurate integer IDCT gives. */
#pragma once

#include "gpu/jpeg/huffman.h"

/* libjpeg-turbo's vector IDCTs add pairs of values in 16 bits, which its plain one doesn't. Between the
 * passes no value is over 4 sqrt(8) times the coefficients' norm, so below this norm all of them agree.
 * Pixels have a norm of 1,024 at most, to which quantisation adds little. */
#define FS_JPEG_MOST_NORM 1440

/* Where the coefficient at a place of the zigzag order lies, row by row. */
FS_INLINE uint32_t fs_jpeg_natural_order(uint32_t zigzag)
{
    bool mirrored = zigzag >= FS_JPEG_COEFFICIENTS / 2;
    uint32_t along = mirrored ? FS_JPEG_COEFFICIENTS - 1 - zigzag : zigzag, diagonal = 0;
    while (along > diagonal)
        along -= ++diagonal;
    uint32_t row = diagonal % 2 ? along : diagonal - along, index = 8 * row + diagonal - row;
    return mirrored ? FS_JPEG_COEFFICIENTS - 1 - index : index;
}

/* For one place of the zigzag order. */
struct __attribute__((aligned(4))) fs_jpeg_step {
    uint16_t quantizer, offset; /* in the caller's coefficients */
};

/* The number in the scan of the block with this column and row. */
FS_INLINE uint32_t fs_jpeg_block_at(const struct fs_jpeg_header *header, uint32_t x, uint32_t y)
{
    uint32_t mcu = y / header->luma_down * header->mcus_across + x / header->luma_across;
    return mcu * fs_jpeg_mcu_luma(header) + y % header->luma_down * header->luma_across +
           x % header->luma_across;
}

/* Writes an indexed block's dequantised coefficients over zeros. False if they are too large. */
FS_INLINE bool fs_jpeg_read_block(const struct fs_jpeg_task *task, const uint16_t *table,
                                  const struct fs_jpeg_step *steps, uint32_t number, int16_t *coefficients)
{
    const struct fs_jpeg_block *block = task->blocks + number;
    uint32_t first = number - number % (task->header.interval_mcus * fs_jpeg_mcu_luma(&task->header));
    int32_t value =
        (int16_t)(FS_JPEG_LOAD(&block->dc) - (first ? FS_JPEG_LOAD(&task->blocks[first - 1].dc) : 0));
    struct fs_jpeg_reader reader;
    fs_jpeg_seek(&reader, task->words, FS_JPEG_LOAD(&block->bit));
    uint64_t squares = 0;
    for (uint32_t at = 0; at < FS_JPEG_COEFFICIENTS;) {
        struct fs_jpeg_step step = steps[at];
        value *= step.quantizer;
        squares += (int64_t)value * value;
        coefficients[step.offset] = (int16_t)value;
        if (at == FS_JPEG_COEFFICIENTS - 1)
            break;
        uint32_t window = fs_jpeg_window(&reader), entry = fs_jpeg_look_up(table, window);
        value = fs_jpeg_value(entry, window);
        at += fs_jpeg_entry_advance(entry);
        fs_jpeg_move(&reader, reader.bit + fs_jpeg_entry_bits(entry));
    }
    return squares <= FS_JPEG_MOST_NORM * FS_JPEG_MOST_NORM;
}

/* Loeffler, Ligtenberg and Moschytz's IDCT of 8 values, with libjpeg's factors of 13 bits. */
FS_INLINE void fs_jpeg_idct(int32_t *values, uint32_t stride, int32_t bias, uint32_t shift)
{
    int32_t in[8];
    FS_JPEG_UNROLL
    for (uint32_t i = 0; i < 8; i++)
        in[i] = values[i * stride];

    int32_t sum = (in[0] + in[4]) * 8192 + bias, difference = (in[0] - in[4]) * 8192 + bias;
    int32_t outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    const int32_t even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    /* The odd half's butterflies are multiplied out: a multiply-add costs no more than an addition. */
    const int32_t odd[4] = {in[1] * 11363 + in[3] * 9633 + in[5] * 6437 + in[7] * 2260,
                            in[1] * 9633 - in[3] * 2259 - in[5] * 11362 - in[7] * 6436,
                            in[1] * 6437 - in[3] * 11362 + in[5] * 2261 + in[7] * 9633,
                            in[1] * 2260 - in[3] * 6436 + in[5] * 9633 - in[7] * 11363};
    FS_JPEG_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        values[i * stride] = (even[i] + odd[i]) >> shift;
        values[(7 - i) * stride] = (even[i] - odd[i]) >> shift;
    }
}

/* Turns coefficients into the pixels of the block with this column and row. False if one is so far out of
 * range that libjpeg's plain IDCT would wrap it, where the vector ones saturate. */
FS_INLINE bool fs_jpeg_draw_block(const struct fs_jpeg_task *task, int32_t values[FS_JPEG_COEFFICIENTS],
                                  uint32_t x, uint32_t y)
{
    const uint32_t width = task->header.width, columns = width - 8 * x, rows = task->header.height - 8 * y;
    uint8_t *to = task->pixels + 8 * ((size_t)y * width + x);
    FS_JPEG_UNROLL
    for (uint32_t column = 0; column < 8; column++)
        fs_jpeg_idct(values + column, 8, 1 << 10, 11);

    uint32_t all = 0;
    FS_JPEG_UNROLL
    for (uint32_t row = 0; row < 8; row++, to += width) {
        int32_t *line = values + 8 * row;
        fs_jpeg_idct(line, 1, (1 << 17) + (512 << 18), 18); /* so that the range is 0 to 1,023 */
        uint32_t halves[2] = {0, 0};
        FS_JPEG_UNROLL
        for (uint32_t i = 0; i < 8; i++) {
            int32_t shifted = line[i] - (512 - 128), pixel = FS_MAX(shifted, 0);
            all |= line[i];
            halves[i / 4] += (uint32_t)FS_MIN(pixel, 255) << i % 4 * 8;
        }
        uint64_t pixels = (uint64_t)halves[1] << 32 | halves[0];
        if (row < rows && width % 8 == 0)
            *(uint64_t *)to = pixels;
        else if (row < rows)
            for (uint32_t i = 0; i < FS_MIN(columns, 8); i++)
                to[i] = (uint8_t)(pixels >> 8 * i);
    }
    return all < 1024;
}
