/* Runs one of a plan's steps, a row at a time. */
#pragma once

#include "cpu/window_rows.h"

struct fs_stepper {
    const struct fs_kernels *kernels;
    const struct fs_workspace *workspace;
    const struct fs_step *step;
    struct fs_window_rows from;
    struct fs_row middle, below; /* those of a median's last row */
    bool scanned;                /* the caller prefetches fs_stepper_ahead() */
    bool moderate;               /* see struct fs_correction */
    struct fs_gather gather;
};

void fs_stepper_init(struct fs_stepper *stepper, const struct fs_kernels *kernels,
                     const struct fs_workspace *workspace, const struct fs_step *step);

/* Makes each row of the step's result in turn, from the top, in `out`, which has room for the result's
 * stride. `destination` is where it will be copied, or else `out`. Marks go to their place in scratch. */
void fs_stepper_row(struct fs_stepper *stepper, uint32_t y, uint8_t *out, const uint8_t *destination);

/* What a scan of row `y` should prefetch for the step, so that memory is never idle; `out` for nothing. */
const uint8_t *fs_stepper_ahead(const struct fs_stepper *stepper, uint32_t y, const uint8_t *out);
