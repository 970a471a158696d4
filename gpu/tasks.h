/* What the host tells the kernels. Every kernel takes a table of tasks, each cut into tiles of a bounded
 * size, so one launch serves a batch of any sizes and settings. All pointers are the device's. */
#pragma once

#include "gpu/general_tasks.h"

#define FS_GPU_WARP 32
#define FS_GPU_THREADS 128 /* in every thread block */
#define FS_GPU_WARPS (FS_GPU_THREADS / FS_GPU_WARP)

/* Kernels load whole aligned chunks, so this much after any plane must be readable. */
#define FS_GPU_CHUNK 16
#define FS_GPU_OVERREAD 256

#define FS_GPU_PLAIN_ARRAYS (FS_COLUMN_INVALID + 1)

#define FS_GPU_GATHER_ROWS 32
#define FS_GPU_MEDIAN_ROWS 30
#define FS_GPU_SUBTRACT_ROWS 2
#define FS_GPU_CHECK_ROWS 16
#define FS_GPU_DIGITS 256 /* percentiles are selected a byte of the key at a time */

struct fs_gpu_step {
    struct fs_gpu_plane to;
    struct fs_source source; /* of a gather, whose space starts at `from.data` */
    struct fs_gpu_plane from;
    double gain;
};

/* A tile is one warp's: a strip of up to 32 chunks across, and a band of rows down. A block that lies in
 * several tiles is summed as `pieces` and then folded in a fixed order, so float sums are the same every
 * time. */
struct fs_gpu_scan {
    struct fs_gpu_plane plane;
    uint32_t needs;
    uint32_t strip_width, strips, band_height;
    uint32_t block_width, block_height, blocks_x, blocks_y;
    uint32_t piece_pitch; /* piece (x + strip, y + band) is the part of block (x, y) in that tile */
    enum fs_cell block_cell;
    uint8_t *pieces; /* NULL if no block lies in two tiles */
    struct fs_totals *totals;
    uint8_t *arrays[FS_GPU_PLAIN_ARRAYS];
    /* For interleaved planes: bytes from one channel's totals to the next's, and from its pieces or blocks.
     */
    uint64_t channel_totals, channel_sums;
    uint32_t threshold_count;
    float thresholds[FS_MAX_THRESHOLDS];
};

/* For histograms and percentiles. A tile is one thread block's, and holds whole rows. */
struct fs_gpu_tally {
    struct fs_gpu_plane plane;
    uint32_t tile_rows;
    struct fs_binning binning;
    uint32_t *bins;
    struct fs_gpu_selection selection;
};

/* A tile is one warp's: 32 chunks of words across, and FS_GPU_CHECK_ROWS down. */
struct fs_gpu_scale_check {
    struct fs_gpu_plane plane;
    uint32_t strips, excess_bits;
    uint32_t *past_scale;
};

struct fs_gpu_task {
    uint32_t first_tile, end_tile;
    union {
        struct fs_gpu_step step;
        struct fs_gpu_scan scan;
        struct fs_gpu_tally tally;
        struct fs_gpu_scale_check scale_check;
        struct fs_gpu_filter filter;
        struct fs_gpu_recording recording;
        const struct fs_gpu_window *window;
        const void *coded; /* a codec's own description of a frame */
    };
};

/* Every kernel's one argument. */
struct fs_gpu_launch {
    const struct fs_gpu_task *tasks;
    uint32_t task_count;
    float tasks_per_tile;
    uint32_t first_tile, end_tile; /* a long table takes several launches */
    uint32_t pass;                 /* which byte of the keys, from the top */
};

/* The plain kernels. */
enum fs_gpu_kernel {
    FS_GPU_GATHER, /* these three are in the order of enum fs_step_kind */
    FS_GPU_MEDIAN3,
    FS_GPU_SUBTRACT_ROW_MEAN,
    FS_GPU_SCAN,             /* FS_GPU_PLAIN_NEEDS, with one threshold */
    FS_GPU_SCAN_INTERLEAVED, /* the same, of three float channels at once */
    FS_GPU_SCAN_ALL,
    FS_GPU_FOLD,
    FS_GPU_HISTOGRAM,
    FS_GPU_COUNT_DIGITS,
    FS_GPU_PICK_DIGITS,
    FS_GPU_CHECK_SCALE, /* runs after the first steps, whose planes later ones may overwrite */
    FS_GPU_KERNELS,
};

#define FS_GPU_PLAIN_NEEDS                                                                                   \
    (FS_NEED_ABOVE | FS_NEED_BLOCKS | FS_NEED_BLOCK_INVALID | FS_NEED_ROWS | FS_NEED_COLUMNS | FS_NEED_SUM)
#define FS_GPU_EXTRA_NEEDS (FS_NEED_SQUARES | FS_NEED_EXTREMES | FS_NEED_WEIGHTS | FS_NEED_LAPLACIAN)

/* Whether a window needs FS_GPU_SCAN_ALL. */
static inline bool fs_gpu_needs_extras(uint32_t needs, uint32_t threshold_count)
{
    return needs & FS_GPU_EXTRA_NEEDS || (needs & FS_NEED_ABOVE && threshold_count > 1);
}

#ifdef __cplusplus
extern "C" {
#endif

/* For cudaLaunchKernel(); NULL where a kernel has no form for a sample type. */
extern const void *const fs_gpu_kernels[FS_GPU_KERNELS][FS_SAMPLE_TYPES];
extern const void *const fs_gpu_general_kernels[FS_GPU_GENERAL_KERNELS];

#ifdef __cplusplus
}
#endif
