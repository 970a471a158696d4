/* Rows are first added up column by column, which costs the same for every block size. At the end of each
 * band of rows, those partial totals move into the window's arrays of blocks and columns. */
#pragma once

#include "cpu/scan_state.h"

void fs_band_begin(struct fs_scan *scan);

/* Called when `y` reaches `band_end`; begins the next band. */
void fs_band_end(struct fs_scan *scan);
