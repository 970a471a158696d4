/* Reads a plane's rows with its exclusion and its outline applied. */
#pragma once

#include "cpu/kernels.h"

struct fs_window_rows {
    struct fs_plane_rows plane;
    bool sifts; /* if not, rows are as they lie */
    const struct fs_kernels *kernels;
    const struct fs_row_buffers *buffers;
    const struct fs_exclusion *exclusion;
    const struct fs_positions *positions;
    const struct fs_outline *outline;
    uint32_t fill;
    /* A row lasts until this many more are read: 1, which is kindest to the cache, or FS_RING_ROWS. */
    uint32_t depth, turn;
    uint32_t outside; /* how many samples of the latest row lie outside the outline */
};

/* For a window that isn't empty. A lane reads one window at a time: its readers share their buffers. */
void fs_window_rows_init(struct fs_window_rows *reader, const struct fs_kernels *kernels,
                         const struct fs_workspace *workspace, const struct fs_window *window);

/* For what a step reads, unless it is a gather. */
void fs_step_rows_init(struct fs_window_rows *reader, const struct fs_kernels *kernels,
                       const struct fs_workspace *workspace, const struct fs_step *step);

/* Changes row `y` as it lies, or as a step made it, into what fs_window_row() gives. Only if it `sifts`. */
void fs_window_sift(struct fs_window_rows *reader, uint32_t y, struct fs_row *row);

/* Any row, in any order. It has FS_SLACK, as its `left_out` has. */
static inline void fs_window_read(struct fs_window_rows *reader, uint32_t y, struct fs_row *row)
{
    fs_plane_row(&reader->plane, y, row);
    if (reader->sifts)
        fs_window_sift(reader, y, row);
}

static inline struct fs_row fs_window_row(struct fs_window_rows *reader, uint32_t y)
{
    struct fs_row row;
    fs_window_read(reader, y, &row);
    return row;
}

/* How many samples of a row the mask, the marks and the outline leave out, without reading the samples. */
uint32_t fs_window_count_covered(struct fs_window_rows *reader, uint32_t y);
