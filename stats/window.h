/* Cuts a channel's plane into windows, and lays out their totals. */
#pragma once

#include "stats/plan.h"

/* The statistics of window `index`: 0 is the whole plane, and the regions follow. */
uint32_t fs_window_stats(const struct fs_plan *plan, uint32_t index);

/* Fills in all of the channel's windows, and gives them all their totals but the block sums. */
void fs_windows_make(struct fs_plan *plan, struct fs_channel *channel, const struct fs_window *whole);

/* Gives a window one array at the end of the totals, if it needs that. */
void fs_window_lay_out(struct fs_plan *plan, struct fs_window *window, enum fs_array array);
