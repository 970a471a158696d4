/* Motion compares a window's block totals with those of the connection's last measured frame. */
#pragma once

#include "stats/statistics.h"

/* Points `before`, whose plan and totals are set, at the window to compare `now` with. False if it has none.
 */
bool fs_motion_match(const struct fs_measured *now, struct fs_measured *before);
