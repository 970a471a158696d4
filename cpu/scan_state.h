/* One window on its way through the rows, as the parts of a scan share it. */
#pragma once

#include "cpu/kernels.h"

struct fs_scan {
    const struct fs_kernels *all_kernels;
    const struct fs_sample_kernels *kernels; /* of the plane's type */
    bool floats;
    enum fs_cell line_cell;
    const struct fs_workspace *workspace;
    const struct fs_plan *plan;
    const struct fs_window *window;
    struct fs_totals *totals;
    void *arrays[FS_ARRAYS]; /* NULL for those that aren't needed */

    uint32_t y;
    const uint8_t *above, *middle; /* the two rows before */

    /* A band is the rows whose column totals the workspace holds. */
    uint32_t band_end, band_limit;
    bool band_has_invalid;
    uint32_t blocks_end; /* the row below the current row of blocks */
    size_t first_block;

    bool tallied;
    uint32_t tally_shift;
};
