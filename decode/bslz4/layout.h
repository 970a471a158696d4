/* Where a chunk's parts lie. After the header come the blocks, each behind its big-endian length. A block is
 * the LZ4 of its samples' bit planes, lowest first. The last one holds a multiple of 8 samples, and up to 7
 * more follow it as they are. */
#pragma once

#include "stats/util.h"

#define FS_BSLZ4_HEADER_BYTES 12
#define FS_BSLZ4_LENGTH_BYTES 4
#define FS_BSLZ4_DEFAULT_BLOCK_BYTES 8192

/* In bytes of pixels. */
struct fs_bslz4_layout {
    uint64_t shuffled_bytes; /* of all blocks */
    uint32_t block_bytes;    /* of each but the last */
    uint32_t blocks;
    uint32_t sample_bytes;
    uint32_t plain_bytes; /* after the blocks */
};

FS_INLINE uint32_t fs_bslz4_block_bytes(const struct fs_bslz4_layout *layout, uint32_t block)
{
    uint64_t left = layout->shuffled_bytes - (uint64_t)block * layout->block_bytes;
    return (uint32_t)FS_MIN(left, layout->block_bytes);
}

/* Reads each byte once, so that the value that is checked is the value that is used. */
FS_INLINE uint32_t fs_bslz4_word(const volatile uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

/* The most that LZ4 can take to hold so many bytes: LZ4_COMPRESSBOUND. */
FS_INLINE uint32_t fs_bslz4_most_packed(uint32_t bytes)
{
    return bytes + bytes / 255 + 16;
}

struct fs_bslz4_header {
    uint64_t pixel_bytes;
    uint32_t block_bytes;
};

static inline struct fs_bslz4_header fs_bslz4_header(const uint8_t chunk[FS_BSLZ4_HEADER_BYTES])
{
    struct fs_bslz4_header header = {(uint64_t)fs_bslz4_word(chunk) << 32 | fs_bslz4_word(chunk + 4),
                                     fs_bslz4_word(chunk + 8)};
    if (!header.block_bytes)
        header.block_bytes = FS_BSLZ4_DEFAULT_BLOCK_BYTES;
    return header;
}

/* For a header whose `pixel_bytes` are a frame's. False if its blocks aren't multiples of 8 samples. */
static inline bool fs_bslz4_lay_out(struct fs_bslz4_header header, uint32_t sample_bytes,
                                    struct fs_bslz4_layout *layout)
{
    uint32_t group_bytes = 8 * sample_bytes;
    layout->sample_bytes = sample_bytes;
    layout->plain_bytes = (uint32_t)(header.pixel_bytes % group_bytes);
    layout->shuffled_bytes = header.pixel_bytes - layout->plain_bytes;
    layout->block_bytes = (uint32_t)FS_MIN(header.block_bytes, layout->shuffled_bytes);
    layout->blocks = (uint32_t)fs_ceil_div(layout->shuffled_bytes, header.block_bytes);
    return header.block_bytes % group_bytes == 0;
}
