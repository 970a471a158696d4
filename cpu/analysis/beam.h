/* Measures a beam's corners, and then takes the rounds of stats/beam.h. */
#pragma once

#include "cpu/analysis/kernels.h"
#include "cpu/window_rows.h"

/* `bits` has room for a bit for each sample of a row. `beam` starts as zeros. */
void fs_measure_beam(const struct fs_analysis_kernels *kernels, const struct fs_settings *settings,
                     const struct fs_window *window, struct fs_window_rows *reader, uint64_t *bits,
                     struct fs_beam *beam);
