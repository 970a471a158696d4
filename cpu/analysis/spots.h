/* Finds spots in one pass. Each row's runs of samples above the threshold are joined to the runs of the row
 * before, and a spot is complete when a row doesn't continue it. Only those two rows are kept. */
#pragma once

#include "cpu/analysis/kernels.h"
#include "cpu/analysis/spot_list.h"

/* A row's runs. Run i is the samples from edges[2i] up to edges[2i + 1]. */
struct fs_runs {
    uint32_t count;
    uint32_t *edges;
    uint32_t *owners; /* each one's index in `open` */
};

struct fs_spots {
    const struct fs_above_kernels *above;
    const struct fs_window *window;
    uint32_t min_area;
    struct fs_totals *totals;
    struct fs_spot *listed;

    uint64_t *bits;
    struct fs_runs before, current;

    /* The spots of those runs, as a union-find forest: one that was merged has another for its parent. */
    struct fs_spot *open;
    uint32_t *parents;
    uint32_t *spare, spare_count; /* the indices that were given back */
    uint32_t unused;              /* the first that was never taken */

    struct fs_spot_list list;
};

void fs_spots_lay_out(struct fs_spots *spots, const struct fs_plan *plan, const struct fs_window *window,
                      struct fs_arena *arena);
void fs_spots_begin(struct fs_spots *spots, const struct fs_analysis_kernels *kernels, uint8_t *totals);
void fs_spots_row(struct fs_spots *spots, const struct fs_row *row, uint32_t y);
void fs_spots_end(struct fs_spots *spots);
