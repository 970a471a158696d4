/* Measures a beam's corners, and then takes the rounds of stats/beam.h. */
#pragma once

#include "cpu/analysis/arena.h"
#include "cpu/analysis/kernels.h"
#include "cpu/window_rows.h"

struct fs_beam_meter {
    const struct fs_above_kernels *above;
    const struct fs_moment_kernels *moments;
    const struct fs_settings *settings;
    const struct fs_plane *plane;
    struct fs_window_rows *reader;
    uint64_t *bits;
    struct fs_beam_row *rows; /* what the round before found in each */
};

void fs_beam_lay_out(struct fs_beam_meter *meter, const struct fs_plan *plan, const struct fs_window *window,
                     struct fs_arena *arena);

/* `beam` starts as zeros. */
void fs_beam_measure(struct fs_beam_meter *meter, const struct fs_analysis_kernels *kernels,
                     struct fs_window_rows *reader, struct fs_beam *beam);
