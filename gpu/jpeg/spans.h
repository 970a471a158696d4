/* Follows the symbols of one span, to find where luma's blocks start. From a wrong place it reads nonsense,
 * within bounds, and most often falls into step before long. */
#pragma once

#include "gpu/jpeg/huffman.h"

#define FS_JPEG_FINISHED UINT32_MAX /* a place's bit, after the last interval */

FS_INLINE uint32_t fs_jpeg_span_count(const struct fs_jpeg_task *task)
{
    return fs_jpeg_spans_for(task, FS_JPEG_LOAD(task->ends + task->header.intervals - 1));
}

FS_INLINE bool fs_jpeg_same_place(struct fs_jpeg_place a, struct fs_jpeg_place b)
{
    return a.bit == b.bit && a.interval == b.interval && a.block == b.block && a.coefficient == b.coefficient;
}

/* Whether an interval that ends here has all its blocks, and then only padding. */
FS_INLINE bool fs_jpeg_ends_well(const struct fs_jpeg_header *header, struct fs_jpeg_place place,
                                 uint32_t end, uint32_t blocks)
{
    uint32_t mcus = FS_MIN((place.interval + 1) * header->interval_mcus, header->mcus);
    return !place.block && !place.coefficient && end - place.bit < 8 &&
           blocks == mcus * fs_jpeg_mcu_luma(header);
}

/* Walks from `walk->exit` up to `stop`, or to a symbol that would pass the interval's `end`. A warp's threads
 * are at different places of their blocks, so it selects instead of branching. */
FS_INLINE bool fs_jpeg_walk_interval(const struct fs_jpeg_task *task, const uint16_t *tables, uint32_t stop,
                                     uint32_t end, struct fs_jpeg_span *walk, bool indexes)
{
    const struct fs_jpeg_header *header = &task->header;
    const uint32_t mcu_blocks = header->mcu_blocks, mcu_luma = fs_jpeg_mcu_luma(header);
    const uint32_t luma_blocks = fs_jpeg_luma_blocks(header);
    struct fs_jpeg_block *const index = task->blocks;
    uint32_t block = walk->exit.block, coefficient = walk->exit.coefficient;
    uint32_t blocks = (uint32_t)walk->tally, dc = walk->tally >> 32;
    bool sound = true;
    struct fs_jpeg_reader reader;
    fs_jpeg_seek(&reader, task->words, walk->exit.bit);
    do {
        uint32_t code = (block < mcu_luma ? FS_JPEG_LUMA_DC : FS_JPEG_CHROMA_DC) + (coefficient != 0);
        uint32_t window = fs_jpeg_window(&reader);
        uint32_t entry = fs_jpeg_look_up(tables + code * FS_JPEG_TABLE_ENTRIES, window);
        uint32_t next = reader.bit + fs_jpeg_entry_bits(entry), advance = fs_jpeg_entry_advance(entry);
        if (next > end)
            break;
        bool starts_luma = code == FS_JPEG_LUMA_DC;
        dc += fs_jpeg_value(entry, window) * starts_luma;
        if (indexes && starts_luma && blocks < luma_blocks) {
            const struct fs_jpeg_block started = {next, dc};
            index[blocks] = started;
        }
        blocks += starts_luma;

        coefficient += advance;
        sound &= (coefficient <= FS_JPEG_COEFFICIENTS) | (advance == FS_JPEG_END_OF_BLOCK);
        block += coefficient >= FS_JPEG_COEFFICIENTS;
        block = block == mcu_blocks ? 0 : block;
        coefficient = coefficient >= FS_JPEG_COEFFICIENTS ? 0 : coefficient;
        fs_jpeg_move(&reader, next);
    } while (reader.bit < stop);
    walk->exit.bit = reader.bit;
    walk->exit.block = block;
    walk->exit.coefficient = coefficient;
    walk->tally = (uint64_t)dc << 32 | blocks;
    return sound;
}

/* Moves `walk->exit` from the span's entry to its exit, and adds to the tally. With `indexes`, both must be
 * the true ones: it notes where blocks start, and returns false at anything that is amiss. */
FS_INLINE bool fs_jpeg_walk(const struct fs_jpeg_task *task, const uint16_t *tables, uint32_t span,
                            struct fs_jpeg_span *walk, bool indexes)
{
    const uint32_t stop = (span + 1) * task->span_bits;
    struct fs_jpeg_place *at = &walk->exit;
    bool sound = true;
    while (at->bit < stop) {
        uint32_t end = FS_JPEG_LOAD(task->ends + at->interval);
        sound &= fs_jpeg_walk_interval(task, tables, stop, end, walk, indexes);
        if (at->bit >= stop)
            break;
        /* No code is all ones, so padding can't be read as a symbol. */
        sound &= fs_jpeg_ends_well(&task->header, *at, end, (uint32_t)walk->tally);
        at->block = at->coefficient = 0;
        at->bit = FS_JPEG_FINISHED;
        if (at->interval == task->header.intervals - 1)
            break;
        if (FS_JPEG_LOAD(task->ends + ++at->interval) == end) /* it is empty, as millions might be */
            return false;
        at->bit = end;
    }
    return sound;
}

/* Walks a span from a new entry. Returns whether its exit has changed, so that the next must go again. */
FS_INLINE bool fs_jpeg_rewalk(const struct fs_jpeg_task *task, const uint16_t *tables, uint32_t span,
                              struct fs_jpeg_place *place)
{
    struct fs_jpeg_span *kept = &task->spans[span], before = *kept, walk = {*place, 0, false};
    fs_jpeg_walk(task, tables, span, &walk, false);
    kept->tally = walk.tally;
    if (before.is_anchor || fs_jpeg_same_place(before.exit, walk.exit))
        return false;
    kept->exit = *place = walk.exit;
    return true;
}

/* Notes a joined span's blocks. If this succeeds for every span, the scan is sound from end to end. */
FS_INLINE bool fs_jpeg_index(const struct fs_jpeg_task *task, const uint16_t *tables, uint32_t span)
{
    struct fs_jpeg_span walk = {{0, 0, 0, 0}, task->spans[span].tally, false};
    if (span)
        walk.exit = task->spans[span - 1].exit;
    return fs_jpeg_walk(task, tables, span, &walk, true) &&
           fs_jpeg_same_place(walk.exit, task->spans[span].exit);
}
