/* Compares an engine's beam with the definition in docs/statistics.md. */
#pragma once

#include "stats/measured.h"
#include "tests/unit/cpu/expected.h"

/* Passes any beam where rounding decides which samples count. */
bool fs_check_beam(const struct fs_measured *measured, const struct fs_expected *samples);
