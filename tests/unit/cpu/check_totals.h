/* Compares an engine's totals with those worked out from their definitions, one sample at a time. */
#pragma once

#include "stats/statistics.h"

/* `samples` is the window's first, in rows that lie `stride` samples apart. Integers must be exact, and
 * floats within the protocol's accuracy. Prints the first difference. */
bool fs_check_totals(const struct fs_measured *measured, const double *samples, size_t stride);
