#include "tests/unit/gpu/jpeg_model.h"

#include "decode/jpeg.h"
#include "gpu/jpeg/block.h"
#include "gpu/jpeg/guess.h"
#include "gpu/jpeg/unstuff.h"
#include "tests/unit/cpu/random.h"

#include <stdio.h>
#include <string.h>

struct walker {
    uint32_t span;
    struct fs_jpeg_place place;
};

/* The card's memory isn't cleared either. */
static void *garbage(size_t count, size_t size)
{
    return memset(fs_test_memory(count, size), (int)(count * 37), count * size);
}

static bool unstuff(const struct fs_jpeg_task *task)
{
    uint64_t count = 0;
    bool sound = true;
    for (uint32_t number = 0; number < fs_jpeg_pieces(&task->header); number++) {
        struct fs_jpeg_piece piece;
        uint8_t kept[FS_JPEG_PIECE_BYTES] = {0};
        fs_jpeg_read_piece(task, number, &piece);
        fs_jpeg_copy_data(&piece, kept);
        for (uint32_t i = 0; i < fs_jpeg_count_bits(piece.data); i++)
            fs_jpeg_store_byte(task->words, (uint32_t)count + i, kept[i]);
        sound &= fs_jpeg_end_intervals(task, &piece, count);
        count += fs_jpeg_piece_count(&piece);
    }
    return sound;
}

static bool settle(const struct fs_jpeg_task *task, struct walker *walkers, uint32_t count, uint32_t end,
                   struct fs_jpeg_effort *effort)
{
    for (uint32_t round = 0; round < FS_JPEG_ROUNDS; round++) {
        effort->walks += count;
        uint32_t left = 0;
        for (struct walker *walker = walkers; walker < walkers + count; walker++)
            if (fs_jpeg_rewalk(task, task->tables, walker->span, &walker->place) && ++walker->span < end)
                walkers[left++] = *walker;
        count = left;
    }
    return !count;
}

static bool synchronise(const struct fs_jpeg_task *task, struct fs_jpeg_effort *effort)
{
    struct walker walkers[FS_JPEG_TILE];
    uint32_t spans = effort->spans = fs_jpeg_span_count(task), count = 0;
    bool settled = true;
    for (uint32_t first = 0; first < spans; first += FS_JPEG_TILE) {
        uint32_t end = FS_MIN(first + FS_JPEG_TILE, spans);
        for (uint32_t span = first; span < end; span++) {
            walkers[span - first] = (struct walker){span, fs_jpeg_guess(task, task->tables, span).exit};
            task->spans[span] = fs_jpeg_guess(task, task->tables, span + 1);
        }
        settled &= settle(task, walkers, end - first, end, effort);
    }
    for (uint32_t span = FS_JPEG_TILE; span < spans; span += FS_JPEG_TILE)
        walkers[count++] = (struct walker){span, task->spans[span - 1].exit};
    return settled && settle(task, walkers, count, spans, effort);
}

static bool index_blocks(const struct fs_jpeg_task *task)
{
    uint64_t sum = 0;
    bool sound = true;
    for (uint32_t span = 0; span < fs_jpeg_span_count(task); span++) {
        uint64_t own = task->spans[span].tally;
        task->spans[span].tally = sum;
        sum += own;
        sound &= fs_jpeg_index(task, task->tables, span);
    }
    return sound;
}

static bool draw(const struct fs_jpeg_task *task)
{
    const struct fs_jpeg_header *header = &task->header;
    const uint16_t *table = task->tables + FS_JPEG_LUMA_AC * FS_JPEG_TABLE_ENTRIES;
    struct fs_jpeg_step steps[FS_JPEG_COEFFICIENTS];
    for (uint32_t i = 0; i < FS_JPEG_COEFFICIENTS; i++)
        steps[i] = (struct fs_jpeg_step){header->quantizers[i], fs_jpeg_natural_order(i)};
    bool sound = true;
    for (uint32_t block = 0, across = (header->width + 7) / 8; block < fs_jpeg_visible_blocks(header);
         block++) {
        uint32_t x = block % across, y = block / across;
        int16_t coefficients[FS_JPEG_COEFFICIENTS] = {0};
        int32_t values[FS_JPEG_COEFFICIENTS];
        bool fits = fs_jpeg_read_block(task, table, steps, fs_jpeg_block_at(header, x, y), coefficients);
        for (uint32_t i = 0; i < FS_JPEG_COEFFICIENTS; i++)
            values[i] = coefficients[i];
        sound &= fits && fs_jpeg_draw_block(task, values, x, y);
    }
    return sound;
}

static enum fs_jpeg_verdict decode(const struct fs_jpeg_header *header, const uint8_t *jpeg, uint8_t *pixels,
                                   struct fs_jpeg_effort *effort)
{
    uint32_t *input = memcpy(garbage(fs_round_up(header->size, FS_JPEG_PIECE_BYTES), 1), jpeg, header->size);
    struct fs_jpeg_task task = {
        .header = *header,
        .span_bits = fs_jpeg_span_bits(header),
        .flat = fs_jpeg_flat_mcu(header),
        .input = input,
        .words = garbage(fs_jpeg_words(header), sizeof *task.words),
        .ends = garbage(header->intervals, sizeof *task.ends),
        .tables = garbage(FS_JPEG_CODES * FS_JPEG_TABLE_ENTRIES, sizeof *task.tables),
        .blocks = garbage(fs_jpeg_luma_blocks(header), sizeof *task.blocks),
        .pixels = pixels,
    };
    task.spans = garbage(fs_jpeg_most_spans(&task), sizeof *task.spans);
    for (uint32_t code = 0; code < FS_JPEG_CODES; code++)
        for (uint32_t slot = 0; slot < FS_JPEG_TABLE_ENTRIES; slot++)
            task.tables[code * FS_JPEG_TABLE_ENTRIES + slot] = fs_jpeg_table_entry(header, code, slot);
    *effort = (struct fs_jpeg_effort){0};
    enum fs_jpeg_verdict verdict = !unstuff(&task)               ? FS_JPEG_BAD_MARKERS
                                   : !synchronise(&task, effort) ? FS_JPEG_SLOW
                                   : !index_blocks(&task)        ? FS_JPEG_BAD_SYMBOLS
                                   : !draw(&task)                ? FS_JPEG_OVERFLOW
                                                                 : FS_JPEG_DECODED;
    free(input);
    free(task.words);
    free(task.ends);
    free(task.tables);
    free(task.spans);
    free(task.blocks);
    return verdict;
}

static void disagree(const char *how)
{
    fprintf(stderr, "the card would decode this JPEG, but libjpeg says: %s\n", how);
    abort();
}

static void compare(const struct fs_jpeg_header *header, const uint8_t *jpeg, const uint8_t *pixels)
{
    struct fs_jpeg_shape shape;
    struct fs_error error;
    char warning[FS_MAX_WARNING];
    if (!fs_jpeg_probe(jpeg, header->size, false, &shape, &error))
        disagree(error.message);
    if (shape.frame.width != header->width || shape.frame.height != header->height)
        disagree("another size");
    uint8_t *expected = garbage(header->width, header->height);
    if (!fs_jpeg_decode(jpeg, header->size, &shape, expected, warning, &error))
        disagree(error.message);
    if (*warning)
        disagree(warning);
    if (memcmp(pixels, expected, fs_frame_bytes(&shape.frame)) != 0)
        disagree("other pixels");
    free(expected);
}

enum fs_jpeg_verdict fs_jpeg_model_check(const uint8_t *jpeg, size_t size, uint64_t most_pixels,
                                         struct fs_jpeg_effort *effort)
{
    struct fs_jpeg_header header;
    if (!fs_jpeg_read_header(&header, jpeg, size) || (uint64_t)header.width * header.height > most_pixels)
        return FS_JPEG_BAD_HEADER;
    uint8_t *pixels = garbage(header.width, header.height);
    enum fs_jpeg_verdict verdict = decode(&header, jpeg, pixels, effort);
    if (verdict == FS_JPEG_DECODED)
        compare(&header, jpeg, pixels);
    free(pixels);
    return verdict;
}
