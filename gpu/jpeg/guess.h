/* Guesses a span's entry before the spans ahead of it are decoded. */
#pragma once

#include "gpu/jpeg/spans.h"

/* Appends the code of the symbol 0: no DC difference, or the end of a block. Returns the bits that there are
 * then, or more than 64. */
static inline uint32_t fs_jpeg_append_zero(const struct fs_jpeg_code *code, uint64_t *bits, uint32_t count)
{
    const uint8_t *symbol = code->symbols;
    for (uint32_t length = 1, word = 0; length <= FS_JPEG_LONGEST_CODE; length++, word *= 2) {
        for (uint32_t i = 0; i < code->counts[length - 1]; i++, word++) {
            if (!*symbol++) {
                *bits = *bits << length | word;
                return count + length;
            }
        }
    }
    return 65;
}

static inline struct fs_jpeg_flat fs_jpeg_flat_mcu(const struct fs_jpeg_header *header)
{
    struct fs_jpeg_flat flat = {0, 0};
    uint64_t bits = 0;
    uint32_t count = 0;
    for (uint32_t block = 0; block < header->mcu_blocks; block++) {
        const struct fs_jpeg_code *dc =
            &header->codes[block < fs_jpeg_mcu_luma(header) ? FS_JPEG_LUMA_DC : FS_JPEG_CHROMA_DC];
        count = fs_jpeg_append_zero(dc + 1, &bits, fs_jpeg_append_zero(dc, &bits, count));
    }
    if (!count || count > 64)
        return flat;
    flat.bits = count;
    for (uint32_t at = 0; at < 64; at += count)
        flat.repeated |= bits << (64 - count) >> at;
    return flat;
}

FS_INLINE uint64_t fs_jpeg_long_window(const struct fs_jpeg_task *task, uint32_t bit)
{
    struct fs_jpeg_reader reader;
    fs_jpeg_seek(&reader, task->words, bit);
    uint64_t first = fs_jpeg_window(&reader);
    return first << 32 | ((uint64_t)reader.low << 32 | reader.ahead) << bit % 32 >> 32;
}

/* Moves the place back to the start of an MCU, if it lies among flat ones and only one start fits. */
FS_INLINE bool fs_jpeg_find_flat(const struct fs_jpeg_task *task, struct fs_jpeg_place *place)
{
    const struct fs_jpeg_flat flat = task->flat;
    uint32_t interval_start = place->interval ? FS_JPEG_LOAD(task->ends + place->interval - 1) : 0;
    if (!flat.bits || place->bit < interval_start + 128 ||
        place->bit + 64 > FS_JPEG_LOAD(task->ends + place->interval))
        return false;
    uint64_t before = fs_jpeg_long_window(task, place->bit - 64),
             window = fs_jpeg_long_window(task, place->bit);
    uint32_t matches = 0, start = 0;
    for (uint32_t back = 0; back < flat.bits; back++, window = window >> 1 | before << 63, before >>= 1) {
        if (window == flat.repeated) {
            matches++;
            start = place->bit - back;
        }
    }
    if (matches != 1 || fs_jpeg_long_window(task, start - 64 / flat.bits * flat.bits) != flat.repeated)
        return false;
    place->bit = start;
    return true;
}

/* Gives the span before this one, with a guess for its exit: that an MCU starts just there, as it does in the
 * first. In a flat area a wrong guess may never fall into step, but there the repeating bits show the right
 * one. */
FS_INLINE struct fs_jpeg_span fs_jpeg_guess(const struct fs_jpeg_task *task, const uint16_t *tables,
                                            uint32_t span)
{
    struct fs_jpeg_span before = {{span * task->span_bits, 0, 0, 0}, 0, false};
    for (uint32_t last = task->header.intervals - 1; before.exit.interval < last;) {
        uint32_t middle = (before.exit.interval + last) / 2;
        if (FS_JPEG_LOAD(task->ends + middle) < before.exit.bit)
            before.exit.interval = middle + 1;
        else
            last = middle;
    }
    before.is_anchor = fs_jpeg_find_flat(task, &before.exit);
    if (before.is_anchor)
        fs_jpeg_walk(task, tables, span - 1, &before, false);
    return before;
}
