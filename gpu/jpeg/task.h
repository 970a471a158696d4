/* One JPEG's memory on the card. docs/decoding.md explains the steps. Their bit-level code is plain C, in
 * the headers beside this, so that tests can fuzz it on the host. */
#pragma once

#include "gpu/jpeg/header.h"
#include "gpu/jpeg/tuning.h"
#include "gpu/tasks.h"

#ifdef __CUDA_ARCH__
#define FS_JPEG_LOAD(address) __ldg(address) /* of what an earlier kernel wrote */
#else
#define FS_JPEG_LOAD(address) (*(address))
#endif

#ifdef __CUDACC__
#define FS_JPEG_UNROLL _Pragma("unroll")
#else
#define FS_JPEG_UNROLL
#endif

#define FS_JPEG_TILE FS_GPU_THREADS /* pieces, spans or blocks */
#define FS_JPEG_PIECE_BYTES 32      /* that one thread unstuffs */
#define FS_JPEG_TABLE_ENTRIES 1216
#define FS_JPEG_WORDS_AHEAD 3 /* read from the word that holds a bit */

/* A decoder's state between two symbols. */
struct fs_jpeg_place {
    uint32_t bit, interval;
    uint32_t block, coefficient; /* the next, in its MCU and in zigzag order */
};

/* An equal part of the unstuffed bits, for one thread. A symbol belongs to the span in which it starts. */
struct fs_jpeg_span {
    struct fs_jpeg_place exit;
    /* The luma blocks that start in it, and in the upper half the sum of their DC differences. Once the spans
     * are joined, it is of all the spans before. */
    uint64_t tally;
    bool is_anchor; /* its exit is known from a flat area, and stays */
};

/* The bits of an MCU that is as plain as the one before. */
struct fs_jpeg_flat {
    uint32_t bits; /* 0 if they are more than 64 */
    uint64_t repeated;
};

struct __attribute__((aligned(8))) fs_jpeg_block {
    uint32_t bit; /* of its first AC symbol */
    uint32_t dc;  /* the sum of differences from the start of the scan, not of the interval */
};

struct fs_jpeg_task {
    struct fs_jpeg_header header;
    uint32_t span_bits;
    struct fs_jpeg_flat flat;
    const uint32_t *input; /* the whole file */
    uint64_t *counts;      /* for each tile of pieces: see fs_jpeg_piece_count() */
    uint32_t *words;       /* the scan without stuffing and markers, each word's first bit highest */
    uint32_t *ends;        /* the bit after each interval */
    uint16_t *tables;      /* FS_JPEG_TABLE_ENTRIES for each code */
    struct fs_jpeg_span *spans;
    struct fs_jpeg_block *blocks; /* luma's, in the scan's order */
    uint8_t *pixels;
    uint32_t *declined;
};

FS_INLINE uint32_t fs_jpeg_scan_bytes(const struct fs_jpeg_header *header)
{
    return header->size - header->scan_start;
}

/* Pieces are aligned in the file, so the first may start in the headers. */
FS_INLINE uint32_t fs_jpeg_pieces(const struct fs_jpeg_header *header)
{
    return (header->size - 1) / FS_JPEG_PIECE_BYTES - header->scan_start / FS_JPEG_PIECE_BYTES + 1;
}

FS_INLINE uint32_t fs_jpeg_words(const struct fs_jpeg_header *header)
{
    return fs_jpeg_scan_bytes(header) / 4 + FS_JPEG_WORDS_AHEAD;
}

FS_INLINE uint32_t fs_jpeg_mcu_luma(const struct fs_jpeg_header *header)
{
    return header->luma_across * header->luma_down;
}

FS_INLINE uint32_t fs_jpeg_luma_blocks(const struct fs_jpeg_header *header)
{
    return header->mcus * fs_jpeg_mcu_luma(header);
}

/* Those that hold pixels, without the ones that only fill an MCU. */
FS_INLINE uint32_t fs_jpeg_visible_blocks(const struct fs_jpeg_header *header)
{
    return (header->width + 7) / 8 * ((header->height + 7) / 8);
}

/* One block of threads joins a frame's tiles, so there are no more of them than it has threads. */
FS_INLINE uint32_t fs_jpeg_span_bits(const struct fs_jpeg_header *header)
{
    uint32_t bits = 8 * fs_jpeg_scan_bytes(header), wanted = bits / header->mcus * FS_JPEG_SPAN_MCUS;
    wanted = FS_MIN(FS_MAX(wanted, FS_JPEG_LEAST_SPAN_BITS), FS_JPEG_MOST_SPAN_BITS);
    return FS_MAX(wanted, bits / (FS_JPEG_TILE * FS_JPEG_TILE) + 1);
}

/* The last holds the bit after the scan. */
FS_INLINE uint32_t fs_jpeg_spans_for(const struct fs_jpeg_task *task, uint32_t bits)
{
    return bits / task->span_bits + 1;
}

FS_INLINE uint32_t fs_jpeg_most_spans(const struct fs_jpeg_task *task)
{
    return fs_jpeg_spans_for(task, 8 * fs_jpeg_scan_bytes(&task->header));
}

/* In the order in which they run. */
enum fs_jpeg_kernel {
    FS_JPEG_BUILD_TABLES,
    FS_JPEG_COUNT_BYTES,
    FS_JPEG_UNSTUFF,
    FS_JPEG_SYNCHRONISE,
    FS_JPEG_JOIN,
    FS_JPEG_INDEX,
    FS_JPEG_DRAW,
    FS_JPEG_KERNELS,
};

#ifdef __cplusplus
extern "C" {
#endif

extern const void *const fs_gpu_jpeg_kernels[FS_JPEG_KERNELS + 1];

#ifdef __cplusplus
}
#endif
