/* What cpu/analysis/ adds to a scan: spots, labels, the beam, and recordings. That folder reads rows through
 * this one, so its header stands here, and includes point one way. */
#pragma once

#include "cpu/window_rows.h"

#define FS_NEEDS_ANALYSIS (FS_NEED_LABELS | FS_NEED_SPOTS | FS_NEED_BEAM)

struct fs_analysis_kernels;
struct fs_analysis; /* one window on its way through the rows */

/* The best for these enum fs_cpu_feature, all of which the processor has. They last for ever. */
const struct fs_analysis_kernels *fs_analysis_kernels(unsigned features);

static inline bool fs_analysis_wanted(const struct fs_plan *plan, const struct fs_window *window)
{
    return plan->records || window->needs & FS_NEEDS_ANALYSIS;
}

/* Whether fs_analysis_end() reads the window's rows again. */
static inline bool fs_analysis_rereads(const struct fs_window *window)
{
    return window->needs & FS_NEED_BEAM;
}

/* The memory that any one of the plan's windows needs, slack included; 0 if none is analysed. */
size_t fs_analysis_bytes(const struct fs_plan *plan);

/* Estimated nanoseconds, beyond reading the rows once; 0 if the window isn't analysed. */
uint64_t fs_analysis_cost(const struct fs_plan *plan, const struct fs_window *window);

/* For a wanted window that isn't empty, once the work's totals are cleared. The result lives in `memory`,
 * which is aligned to 64 and may hold anything. */
struct fs_analysis *fs_analysis_begin(const struct fs_analysis_kernels *kernels, void *memory,
                                      const struct fs_work *work, const struct fs_window *window);

/* Takes each row once, in order. Its samples and its `left_out` have FS_SLACK. */
void fs_analysis_row(struct fs_analysis *analysis, const struct fs_row *row);

/* Completes the totals. `reader` may be NULL unless fs_analysis_rereads(). */
void fs_analysis_end(struct fs_analysis *analysis, struct fs_window_rows *reader);

/* A frame holds a recording's lock through each band of this many rows, whose totals fit in the cache. */
uint32_t fs_recording_band_rows(uint32_t width);

/* These three are members of struct fs_engine as they stand. */
enum fs_outcome fs_cpu_start_recording(struct fs_engine *engine, struct fs_recording *recording,
                                       struct fs_error *error);
enum fs_outcome fs_cpu_finish_recording(struct fs_engine *engine, struct fs_recording *recording,
                                        float *values, struct fs_error *error);
void fs_cpu_drop_recording(struct fs_engine *engine, struct fs_recording *recording);
