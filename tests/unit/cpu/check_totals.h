/* Compares an engine's totals with those worked out from their definitions, one sample at a time. Integers
 * must be exact, and floats within the protocol's accuracy. Each check prints the first difference. */
#pragma once

#include "stats/statistics.h"
#include "tests/unit/cpu/expected.h"

/* `samples` are the window's, from fs_expected_region(). */
bool fs_check_totals(const struct fs_measured *measured, const struct fs_expected *samples);
