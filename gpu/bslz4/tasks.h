/* What the host tells the kernels that decode bitshuffle-LZ4 chunks. All pointers are the device's. */
#pragma once

#include "decode/bslz4/layout.h"
#include "gpu/tasks.h"

/* To tune the search for blocks; neither changes a pixel. A chunk's segments are a multiple of FS_GPU_WARPS,
 * up to 1,024. A guess takes so many likely lengths in a row. */
#define FS_BSLZ4_SEGMENTS 256
#define FS_BSLZ4_LIKELY_LINKS 3

/* A tile is one thread block's. Each of its warps decodes a block, as far as their bit planes fit in this. */
#define FS_BSLZ4_TILE_BYTES (FS_GPU_WARPS * FS_BSLZ4_DEFAULT_BLOCK_BYTES)

/* The blocks whose lengths start in an equal part of a chunk's bytes. */
struct fs_bslz4_segment {
    uint32_t entry, exit; /* where its first length lies, and the one after its last */
    uint32_t blocks;
};

/* A task's `coded`. */
struct fs_bslz4_task {
    const uint8_t *bytes;
    uint8_t *pixels;
    uint32_t *declined;
    /* Where each block's length lies. The last entry is where the blocks end, or 0 if they don't fill the
     * chunk. */
    uint32_t *starts;
    struct fs_bslz4_segment *segments;
    struct fs_bslz4_layout layout;
    uint32_t size, blocks_in_tile;
};

enum fs_bslz4_kernel {
    FS_BSLZ4_GUESS_BLOCKS,
    FS_BSLZ4_FIND_BLOCKS,
    FS_BSLZ4_DECODE_BLOCKS,
    FS_BSLZ4_KERNELS
};

#ifdef __cplusplus
extern "C" {
#endif

extern const void *const fs_bslz4_kernels[FS_BSLZ4_KERNELS + 1];

#ifdef __cplusplus
}
#endif
