/* Totals one window. Each row passes through the kernels that the plan needs while it is in the cache. */
#pragma once

#include "cpu/scan_state.h"

#define FS_NEEDS_ROW_SUM (FS_NEED_ABOVE | FS_NEED_BLOCKS | FS_NEED_ROWS | FS_NEED_COLUMNS | FS_NEED_SUM)

/* The window isn't empty, and `totals`, the frame's, are zeros. */
void fs_scan_begin(struct fs_scan *scan, const struct fs_kernels *kernels,
                   const struct fs_workspace *workspace, const struct fs_plan *plan,
                   const struct fs_window *window, uint8_t *totals);

/* Whether fs_scan_end() will read the window's plane. If not, a row is needed only until two more came. */
bool fs_scan_rereads(const struct fs_scan *scan);

/* Takes each row in turn, from the top. */
void fs_scan_row(struct fs_scan *scan, const struct fs_row *row);

/* Takes all the rows of a plane that is in memory. */
void fs_scan_all_rows(struct fs_scan *scan, const struct fs_plane_rows *reader);

void fs_scan_end(struct fs_scan *scan);
