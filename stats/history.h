/* What a statistic that needs history may compare a window with. */
#pragma once

#include "stats/measured.h"

/* Points `before`, whose plan and totals are set, at the window that holds the same pixels as `now`, measured
 * in the same way. False if it has none. */
bool fs_history_find(const struct fs_measured *now, struct fs_measured *before);
