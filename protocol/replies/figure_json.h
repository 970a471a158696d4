/* A statistic's figure as JSON. */
#pragma once

#include "stats/statistics.h"

char *fs_write_figure(char *at, const struct fs_figure *figure);

/* The most that fs_write_figure() writes for this statistic of this window. */
uint64_t fs_figure_bound(const struct fs_statistic *statistic, const struct fs_plan *plan,
                         const struct fs_window *window);
