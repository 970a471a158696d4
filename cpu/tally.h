/* Counts how often each integer value occurs, which gives both the histogram and the percentiles. */
#pragma once

#include "cpu/scan_state.h"

/* Whether the window needs a tally, and its plane suits one. */
bool fs_tally_suits(const struct fs_window *window);

/* Sets `tallied` accordingly. */
void fs_tally_begin(struct fs_scan *scan);

void fs_tally_row(const struct fs_scan *scan, const struct fs_row *row);

void fs_tally_end(const struct fs_scan *scan);
