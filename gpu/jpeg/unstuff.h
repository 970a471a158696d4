/* Takes the stuffed zeros, fill bytes and markers out of a scan. Each byte is judged with the one before it,
 * so pieces can be done in any order. */
#pragma once

#include "gpu/jpeg/task.h"

#define FS_JPEG_FIRST_RESTART 0xD0
#define FS_JPEG_START 0xD8
#define FS_JPEG_END 0xD9

struct fs_jpeg_piece {
    uint32_t start; /* in the file */
    uint32_t words[FS_JPEG_PIECE_BYTES / 4];
    uint32_t data, stuffed, markers; /* a bit for each byte; a stuffed zero stands for the FF before it */
};

FS_INLINE uint32_t fs_jpeg_count_bits(uint32_t bits)
{
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

/* A bit for each. */
FS_INLINE uint32_t fs_jpeg_zero_bytes(uint32_t word)
{
    uint32_t tops = ~(((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080;
    return tops * 0x00204081 >> 28;
}

FS_INLINE void fs_jpeg_read_piece(const struct fs_jpeg_task *task, uint32_t number,
                                  struct fs_jpeg_piece *piece)
{
    const uint32_t scan_start = task->header.scan_start;
    piece->start = (scan_start / FS_JPEG_PIECE_BYTES + number) * FS_JPEG_PIECE_BYTES;
    const uint32_t *input = task->input + piece->start / 4;
    uint32_t zeros = 0, escapes = 0, inside = number ? UINT32_MAX : UINT32_MAX << (scan_start - piece->start);
    if (task->header.size - piece->start < FS_JPEG_PIECE_BYTES)
        inside &= ~(UINT32_MAX << (task->header.size - piece->start));
    FS_JPEG_UNROLL
    for (uint32_t i = 0; i < FS_JPEG_PIECE_BYTES / 4; i++) {
        piece->words[i] = FS_JPEG_LOAD(input + i);
        zeros |= fs_jpeg_zero_bytes(piece->words[i]) << 4 * i;
        escapes |= fs_jpeg_zero_bytes(~piece->words[i]) << 4 * i;
    }
    uint32_t escaped = (escapes & inside) << 1 | (number && FS_JPEG_LOAD(input - 1) >> 24 == 0xFF);
    piece->stuffed = inside & escaped & zeros;
    piece->markers = inside & escaped & ~zeros & ~escapes;
    piece->data = inside & ~escapes & ~piece->markers;
}

/* The bytes of data, and in the upper half the markers. */
FS_INLINE uint64_t fs_jpeg_piece_count(const struct fs_jpeg_piece *piece)
{
    return (uint64_t)fs_jpeg_count_bits(piece->markers) << 32 | fs_jpeg_count_bits(piece->data);
}

FS_INLINE void fs_jpeg_copy_data(const struct fs_jpeg_piece *piece, uint8_t *to)
{
    FS_JPEG_UNROLL
    for (uint32_t i = 0; i < FS_JPEG_PIECE_BYTES; i++)
        if (piece->data >> i & 1)
            *to++ = piece->stuffed >> i & 1 ? 0xFF : (uint8_t)(piece->words[i / 4] >> i % 4 * 8);
}

FS_INLINE void fs_jpeg_store_byte(uint32_t *words, uint32_t index, uint8_t byte)
{
    ((uint8_t *)words)[index ^ 3] = byte;
}

/* Notes where intervals end, from the count of all earlier pieces. False if a marker isn't the one that is
 * due, or one is missing, or if another JPEG may start after the end marker: the host judges what that is. */
FS_INLINE bool fs_jpeg_end_intervals(const struct fs_jpeg_task *task, const struct fs_jpeg_piece *piece,
                                     uint64_t before)
{
    const uint32_t last = task->header.intervals - 1;
    uint32_t interval = before >> 32;
    bool sound = true;
    for (uint32_t rest = piece->markers; rest; rest &= rest - 1, interval++) {
        uint32_t earlier = (rest - 1) & ~rest, at = piece->start + fs_jpeg_count_bits(earlier);
        const uint8_t *marker = (const uint8_t *)task->input + at;
        if (interval > last) {
            sound &= *marker != FS_JPEG_START || at + 1 == task->header.size || marker[1] != 0xFF;
            continue;
        }
        task->ends[interval] = 8 * ((uint32_t)before + fs_jpeg_count_bits(piece->data & earlier));
        sound &= *marker == (interval == last ? FS_JPEG_END : FS_JPEG_FIRST_RESTART + interval % 8);
    }
    return sound && (interval > last || piece->start + FS_JPEG_PIECE_BYTES < task->header.size);
}
