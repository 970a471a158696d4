/* One window on its way through the rows, as the parts of a scan share it. */
#pragma once

#include "cpu/analysis.h"

struct fs_scan {
    const struct fs_kernels *all_kernels;
    const struct fs_sample_kernels *kernels; /* of the plane's type */
    bool floats;
    enum fs_cell line_cell;
    const struct fs_workspace *workspace;
    const struct fs_plan *plan;
    const struct fs_window *window;
    uint32_t needs; /* the window's */
    struct fs_totals *totals;
    void *arrays[FS_ARRAYS]; /* NULL for those that aren't needed */

    struct fs_window_rows rows;
    uint32_t y;
    struct fs_row above, middle; /* the two rows before, for the Laplacian */

    /* A band is the rows whose column totals the workspace holds. */
    uint32_t band_end, band_limit;
    bool band_has_invalid;
    uint32_t blocks_end; /* the row below the current row of blocks */
    size_t first_block;

    struct fs_analysis *analysis; /* NULL unless it is wanted */
    bool tallied;
    uint32_t tally_shift;
};

/* Every sample that is left out so far. */
static inline uint64_t fs_scan_left_out(const struct fs_scan *scan)
{
    return scan->totals->invalid + scan->totals->outside;
}
