/* Reads a plane's rows with its exclusion and its outline applied. */
#pragma once

#include "cpu/kernels.h"

struct fs_window_rows {
    struct fs_plane_rows plane;
};

/* For a window that isn't empty. A lane reads one window at a time: its readers share their buffers. */
void fs_window_rows_init(struct fs_window_rows *reader, const struct fs_kernels *kernels,
                         const struct fs_workspace *workspace, const struct fs_window *window);

/* Any row, in any order. It lasts until the next is read, and has FS_SLACK, as its `left_out` has. */
struct fs_row fs_window_row(struct fs_window_rows *reader, uint32_t y);
