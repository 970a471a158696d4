/* What the host tells the general kernels, which read one sample at a time, of any type, and test whether it
 * is left out. All pointers are the device's. */
#pragma once

#include "stats/plan.h"

/* A tile is one thread block's: a column for each thread, and this many rows. */
#define FS_GPU_TILE_ROWS 32
#define FS_GPU_WINDOW_THREADS 512 /* in a kernel that has one thread block for each window */

struct fs_gpu_plane {
    uint8_t *data;
    uint64_t stride;
    uint32_t width, height;
};

/* A plane, and what is left out of it. */
struct fs_gpu_reader {
    struct fs_gpu_plane plane;
    uint8_t bytes;
    bool real;
    uint32_t sign_bit; /* of a signed integer, else 0: it turns the bits into the key */
    uint32_t low_key, high_key;
    struct fs_positions positions;
    uint32_t frame_width, mark_pitch;
    const float *mask;
    const uint8_t *marks;
    uint64_t mark_stride;
    uint32_t *inside; /* a bit for each sample, in rows of whole words; NULL without an outline */
};

struct fs_gpu_filter {
    struct fs_gpu_reader from;
    enum fs_step_kind kind;
    bool excludes;
    uint8_t *to, *marks;
    uint64_t stride, mark_stride;
    const float *dark, *flat;
    double gain, dark_level;
};

/* Each array has an entry for each pixel, and starts as zeros. */
struct fs_gpu_recording {
    enum fs_keep keep;
    uint64_t pixels;
    uint32_t
        *words; /* the count; the key of the maximum; the inverted key of the minimum; at last the result */
    uint32_t *pivots;       /* for the variance: the key of a float near the first sample */
    double *sums, *squares; /* of the samples, less any pivot */
};

/* A spot that is large enough. */
struct fs_gpu_candidate {
    uint64_t sum_key; /* orders the sums as unsigned integers */
    uint32_t root, area;
};

/* A run is the samples above the threshold that follow each other within one word of `above`. Its number is
 * that of the pair of samples where it starts. A spot's root is its first run, and its cell is the square of
 * 2×2 where that starts, which no other spot reaches. */
struct fs_gpu_spots {
    uint32_t *above;
    uint32_t *parents;                   /* for each run */
    union fs_total *sums;                /* for each cell */
    uint32_t *areas;                     /* for each cell; later, 1 + the spot's place in the list, or 0 */
    struct fs_gpu_candidate *candidates; /* as many as cells */
    struct fs_gpu_candidate *shortlists, *chosen;
    uint32_t min_area, capacity;
    double base;
};

/* One thread block can't choose from millions of spots in good time, so this many first choose `capacity`
 * each from their shares, or none if there are few. It never passes the number of tiles, each of which has up
 * to 1,024 cells, and never falls as the spots grow. */
FS_INLINE uint32_t fs_gpu_shortlists(uint64_t spots, uint32_t capacity)
{
    if (!capacity || spots < 8 * (uint64_t)FS_MAX(capacity, 256))
        return 0;
    uint32_t balanced = (uint32_t)(2 * sqrt((double)spots / capacity));
    return FS_MIN(balanced, spots / 1024);
}

/* A round of the beam: what it starts from, and what it adds up. */
struct fs_gpu_beam_round {
    struct fs_beam beam;
    struct fs_moments sums;
};

/* Exact percentiles, a byte of the keys at a time. */
struct fs_gpu_selection {
    uint32_t *counts; /* FS_GPU_DIGITS for each percentile */
    uint32_t *ranks;  /* each percentile's rank among the samples that share its key so far */
    uint32_t *keys;
    uint32_t percentile_count;
    uint32_t percentiles[FS_MAX_PERCENTILES];
};

/* A window needs these besides those of enum fs_need. */
#define FS_GPU_NEED_INVALID (1U << 29)
#define FS_GPU_NEED_OUTLINE (1U << 30)
#define FS_GPU_NEED_RECORDING (1U << 31)

#define FS_GPU_TOTAL_NEEDS                                                                                   \
    (FS_NEED_ABOVE | FS_NEED_BLOCKS | FS_NEED_ROWS | FS_NEED_COLUMNS | FS_NEED_SUM | FS_NEED_EXTREMES |      \
     FS_NEED_WEIGHTS | FS_NEED_PEAK | FS_NEED_BORDER | FS_GPU_NEED_INVALID)

/* Every general kernel goes through the same tiles of the same windows, and skips a window that doesn't need
 * it. Windows are taken in rounds, each of which has the workspace to itself. */
struct fs_gpu_window {
    struct fs_gpu_reader reader;
    uint32_t needs;
    bool starts_round;
    struct fs_totals *totals;
    uint8_t *arrays[FS_ARRAYS];
    enum fs_cell line_cell, block_cell;
    uint32_t block_width, block_height, blocks_x, blocks_y;
    uint32_t piece_pitch; /* piece (x + strip, y + band) is the part of block (x, y) that one warp adds up */
    union fs_total *pieces;
    uint32_t threshold_count, border;
    int64_t thresholds[FS_MAX_THRESHOLDS];
    struct fs_binning binning;
    struct fs_gpu_selection selection;
    const float *labels;
    struct fs_gpu_spots spots;
    struct fs_gpu_beam_round *beam_rounds;
    double clip;
    bool strict_beam;
    struct fs_gpu_recording recording;
    struct fs_outline outline;
};

enum fs_gpu_general_kernel {
    FS_GPU_DRAW_OUTLINE,
    FS_GPU_TOTAL,
    FS_GPU_JOIN_PIECES,
    FS_GPU_LAPLACIAN,
    FS_GPU_COUNT_BINS,
    FS_GPU_COUNT_KEYS,
    FS_GPU_PICK_KEYS,
    FS_GPU_TOTAL_LABELS,
    FS_GPU_FIND_RUNS,
    FS_GPU_JOIN_RUNS,
    FS_GPU_TOTAL_SPOTS,
    FS_GPU_LIST_SPOTS,
    FS_GPU_SHORTLIST_SPOTS,
    FS_GPU_RANK_SPOTS,
    FS_GPU_DESCRIBE_SPOTS,
    FS_GPU_START_BEAM,
    FS_GPU_WEIGH_BEAM,
    FS_GPU_FINISH_BEAM,
    FS_GPU_RECORD,
    FS_GPU_FINISH_RECORDING, /* its one task is a recording, and a tile has a pixel for each thread */
    FS_GPU_FILTER,           /* its tasks are filters */
    FS_GPU_GENERAL_KERNELS,
};
