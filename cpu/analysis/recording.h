/* Adds a frame's rows to a recording, which several lanes may do at once. */
#pragma once

#include "cpu/analysis/kernels.h"

struct fs_row_recorder {
    const struct fs_record_kernels *kernels;
    const struct fs_window *window;
    const struct fs_recording *recording;
    fs_record_row *add; /* for the band of rows that it holds */
};

void fs_row_recorder_begin(struct fs_row_recorder *recorder, const struct fs_analysis_kernels *kernels,
                           const struct fs_window *window, const struct fs_recording *recording);

/* Every row must come, in order: a lock is held from a band's first row to its last. */
void fs_row_recorder_row(struct fs_row_recorder *recorder, const struct fs_row *row, uint32_t y);
