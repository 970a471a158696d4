/* Reads Huffman symbols, each with one lookup and no branch, so that a warp stays together. */
#pragma once

#include "gpu/jpeg/task.h"

/* Long codes start with many ones. So a table is indexed by 9 bits, in the top 16th of the code space by 12,
 * and in the top 128th by all 16. A longer code than that is taken for a bad one: no usual table has any. */
#define FS_JPEG_MIDDLE_WORD 0xF000
#define FS_JPEG_TOP_WORD 0xFE00
#define FS_JPEG_MIDDLE_SLOT (FS_JPEG_MIDDLE_WORD >> 7)
#define FS_JPEG_TOP_SLOT (FS_JPEG_MIDDLE_SLOT + ((FS_JPEG_TOP_WORD - FS_JPEG_MIDDLE_WORD) >> 4))

/* An entry says how many coefficients its symbol passes, or one of these. Both end the block. */
#define FS_JPEG_END_OF_BLOCK 64
#define FS_JPEG_BAD_CODE 127

FS_INLINE uint32_t fs_jpeg_entry(uint32_t code_bits, uint32_t value_bits, uint32_t advance)
{
    return advance << 9 | value_bits << 5 | (code_bits + value_bits);
}

FS_INLINE uint32_t fs_jpeg_entry_bits(uint32_t entry)
{
    return entry & 31;
}

FS_INLINE uint32_t fs_jpeg_entry_advance(uint32_t entry)
{
    return entry >> 9;
}

/* Symbols that a baseline encoder never writes are bad. */
FS_INLINE uint32_t fs_jpeg_symbol_entry(uint32_t symbol, uint32_t length, bool is_ac)
{
    uint32_t run = symbol >> 4, size = symbol & 15;
    if (is_ac ? size > 10 || (!size && run % 15) : symbol > 11)
        return fs_jpeg_entry(length, 0, FS_JPEG_BAD_CODE);
    return fs_jpeg_entry(length, size, is_ac && !symbol ? FS_JPEG_END_OF_BLOCK : run + 1);
}

FS_INLINE uint16_t fs_jpeg_table_entry(const struct fs_jpeg_header *header, uint32_t table, uint32_t slot)
{
    const struct fs_jpeg_code *code = &header->codes[table];
    bool is_ac = table == FS_JPEG_LUMA_AC || table == FS_JPEG_CHROMA_AC;
    uint32_t known = slot < FS_JPEG_MIDDLE_SLOT ? 9 : slot < FS_JPEG_TOP_SLOT ? 12 : 16;
    uint32_t word = known == 9    ? slot << 7
                    : known == 12 ? FS_JPEG_MIDDLE_WORD + ((slot - FS_JPEG_MIDDLE_SLOT) << 4)
                                  : FS_JPEG_TOP_WORD + slot - FS_JPEG_TOP_SLOT;
    for (uint32_t length = 1, first = 0, shorter = 0; length <= known; length++) {
        uint32_t count = code->counts[length - 1], rank = (word >> (16 - length)) - first;
        if (rank < count)
            return fs_jpeg_symbol_entry(code->symbols[shorter + rank], length, is_ac);
        shorter += count;
        first = 2 * (first + count);
    }
    return fs_jpeg_entry(FS_JPEG_LONGEST_CODE, 0, FS_JPEG_BAD_CODE);
}

/* `window` is the next 32 bits. Each finer index overtakes the one before just where it starts to apply. */
FS_INLINE uint32_t fs_jpeg_look_up(const uint16_t *table, uint32_t window)
{
    int32_t coarse = window >> 23;
    int32_t middle = (int32_t)(window >> 20) + (FS_JPEG_MIDDLE_SLOT - (FS_JPEG_MIDDLE_WORD >> 4));
    int32_t fine = (int32_t)(window >> 16) + (FS_JPEG_TOP_SLOT - FS_JPEG_TOP_WORD);
    return table[FS_MAX(FS_MAX(coarse, middle), fine)];
}

/* The coefficient or DC difference that follows the code. */
FS_INLINE int32_t fs_jpeg_value(uint32_t entry, uint32_t window)
{
    uint32_t mask = (1U << (entry >> 5 & 15)) - 1, bits = window >> (32 - fs_jpeg_entry_bits(entry)) & mask;
    return (int32_t)(bits > mask / 2 ? bits : bits - mask);
}

/* Threads read far apart, which is slow, so each keeps its words in registers. */
struct fs_jpeg_reader {
    const uint32_t *words;
    uint32_t bit, high, low, ahead;
    bool has_ahead;
};

FS_INLINE void fs_jpeg_seek(struct fs_jpeg_reader *reader, const uint32_t *words, uint32_t bit)
{
    reader->words = words;
    reader->bit = bit;
    reader->high = FS_JPEG_LOAD(words + bit / 32);
    reader->low = FS_JPEG_LOAD(words + bit / 32 + 1);
    reader->ahead = 0;
    reader->has_ahead = false;
}

/* The next 32 bits. The word after them is loaded here, to arrive while the symbol is looked up. */
FS_INLINE uint32_t fs_jpeg_window(struct fs_jpeg_reader *reader)
{
    if (!reader->has_ahead)
        reader->ahead = FS_JPEG_LOAD(reader->words + reader->bit / 32 + 2);
    return (uint32_t)(((uint64_t)reader->high << 32 | reader->low) << reader->bit % 32 >> 32);
}

/* Once after each window, to a bit that is no more than 32 further. */
FS_INLINE void fs_jpeg_move(struct fs_jpeg_reader *reader, uint32_t bit)
{
    reader->has_ahead = (reader->bit ^ bit) < 32;
    reader->high = reader->has_ahead ? reader->high : reader->low;
    reader->low = reader->has_ahead ? reader->low : reader->ahead;
    reader->bit = bit;
}
