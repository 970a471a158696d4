/* Totals the samples near a window's edge, which are the background of `net`. */
#pragma once

#include "cpu/scan_state.h"

void fs_border_row(const struct fs_scan *scan, const struct fs_row *row);
