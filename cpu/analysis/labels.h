/* The count and the sum of each label's samples. */
#pragma once

#include "cpu/analysis/arena.h"
#include "cpu/analysis/kernels.h"

struct fs_labels {
    const struct fs_label_kernels *kernels;
    const struct fs_window *window;
    const struct fs_reference *reference;
    uint32_t *counts;
    union fs_total *sums;

    union fs_label_entry *entries; /* one more than there are labels, for the samples that have none */
    uint32_t load;                 /* the most samples that one copy in them may hold by now */
    uint16_t *row_labels;          /* for a row whose labels aren't adjacent in the reference */
    uint8_t *row_left_out;         /* for a row that needs the resident's `unlabelled` */
};

void fs_labels_lay_out(struct fs_labels *labels, const struct fs_plan *plan, const struct fs_window *window,
                       struct fs_arena *arena);
void fs_labels_begin(struct fs_labels *labels, const struct fs_analysis_kernels *kernels, uint8_t *totals);
void fs_labels_row(struct fs_labels *labels, const struct fs_row *row, uint32_t y);
void fs_labels_end(struct fs_labels *labels);
