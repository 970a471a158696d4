/* One window of a measured frame, and the way to its totals. */
#pragma once

#include "stats/plan.h"

struct fs_measured {
    const struct fs_plan *plan;
    const uint8_t *totals; /* the frame's */
    uint32_t channel, window;
};

static inline const struct fs_window *fs_measured_window(const struct fs_measured *measured)
{
    return &measured->plan->channels[measured->channel].windows[measured->window];
}

static inline const struct fs_totals *fs_measured_totals(const struct fs_measured *measured)
{
    return (const struct fs_totals *)(measured->totals + fs_measured_window(measured)->totals);
}

/* How many of its samples aren't left out. */
static inline uint64_t fs_measured_samples(const struct fs_measured *measured)
{
    const struct fs_window *window = fs_measured_window(measured);
    const struct fs_totals *totals = fs_measured_totals(measured);
    return (uint64_t)window->plane.width * window->plane.height -
           (window->may_leave_out ? totals->invalid + totals->outside : 0);
}

/* NULL if the window has no such array. */
static inline const void *fs_measured_array(const struct fs_measured *measured, enum fs_array array)
{
    uint64_t offset = fs_measured_window(measured)->arrays[array];
    return offset ? measured->totals + offset : NULL;
}
