/* Totals one window. Each row passes through the kernels that it needs while it is in the cache. */
#pragma once

#include "cpu/scan_state.h"

#define FS_NEEDS_ROW_SUM (FS_NEED_ABOVE | FS_NEED_BLOCKS | FS_NEED_ROWS | FS_NEED_COLUMNS | FS_NEED_SUM)

/* If not, its totals are zeros. */
static inline bool fs_scan_is_needed(const struct fs_plan *plan, const struct fs_window *window)
{
    return (window->needs || window->may_leave_out || plan->records) && !fs_plane_empty(&window->plane);
}

static inline bool fs_channel_is_needed(const struct fs_plan *plan, const struct fs_channel *channel)
{
    for (uint32_t i = 0; i < plan->window_count; i++)
        if (fs_scan_is_needed(plan, &channel->windows[i]))
            return true;
    return false;
}

/* If not, it only counts what a mask, marks or an outline leave out. */
static inline bool fs_scan_reads_samples(const struct fs_plan *plan, const struct fs_window *window)
{
    return window->needs || plan->records || window->exclusion.ranged || fs_sample_is_float(plan->sample);
}

/* The window isn't empty, and the work's totals are zeros. */
void fs_scan_begin(struct fs_scan *scan, const struct fs_kernels *kernels,
                   const struct fs_workspace *workspace, const struct fs_work *work,
                   const struct fs_window *window);

/* Whether fs_scan_end() will read the window's plane. */
bool fs_scan_rereads(const struct fs_scan *scan);

/* If it won't, a row is needed only until this many more came: 1 or FS_RING_ROWS. */
static inline uint32_t fs_scan_depth(const struct fs_scan *scan)
{
    return scan->needs & FS_NEED_LAPLACIAN ? FS_RING_ROWS : 1;
}

/* Takes each row in turn, from the top, as a step made it. */
void fs_scan_row(struct fs_scan *scan, struct fs_row *row);

/* Takes all the rows of a plane that is in memory. */
void fs_scan_all_rows(struct fs_scan *scan);

void fs_scan_end(struct fs_scan *scan);
