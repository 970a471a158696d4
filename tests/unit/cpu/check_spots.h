/* Compares an engine's spots with those of a flood fill. */
#pragma once

#include "stats/measured.h"
#include "tests/unit/cpu/expected.h"

bool fs_check_spots(const struct fs_measured *measured, const struct fs_expected *samples, double threshold);
