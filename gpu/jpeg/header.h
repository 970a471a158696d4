/* The headers of a JPEG that the card can decode. */
#pragma once

#include "stats/util.h"

#define FS_JPEG_MOST_BYTES (32 * FS_MIB)
#define FS_JPEG_LONGEST_CODE 16
#define FS_JPEG_COEFFICIENTS 64

/* A Huffman code, as a DHT segment gives it. */
struct fs_jpeg_code {
    uint8_t counts[FS_JPEG_LONGEST_CODE]; /* of each length from 1 */
    uint8_t symbols[256];
};

enum { FS_JPEG_LUMA_DC, FS_JPEG_LUMA_AC, FS_JPEG_CHROMA_DC, FS_JPEG_CHROMA_AC, FS_JPEG_CODES };

struct fs_jpeg_header {
    uint32_t width, height;
    uint32_t luma_across, luma_down; /* blocks in an MCU, which they start */
    uint32_t mcu_blocks;             /* with chroma */
    uint32_t mcus_across, mcus;
    uint32_t interval_mcus, intervals;        /* without restarts, one interval has all */
    uint32_t scan_start, size;                /* in bytes */
    uint8_t quantizers[FS_JPEG_COEFFICIENTS]; /* luma's, in zigzag order */
    struct fs_jpeg_code codes[FS_JPEG_CODES];
};

#ifndef __cplusplus
/* False unless it is a baseline JPEG of one scan, in whose headers libjpeg finds nothing to say. The result
 * is consistent even if a client changes the bytes meanwhile. */
bool fs_jpeg_read_header(struct fs_jpeg_header *header, const uint8_t *jpeg, size_t size);
#endif
