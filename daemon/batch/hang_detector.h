/* Tells a hung engine from a slow, starved or paused one. Lanes mark their batches; the main thread ticks. */
#pragma once

#include "stats/clock.h"
#include "stats/util.h"

#include <stdatomic.h>
#include <sys/types.h>

#define FS_HANG_TICK (FS_SECOND / 2)

struct fs_lane_clock {
    /* The lane writes these. */
    atomic_uint_fast64_t batch; /* counts starts and ends, so it is odd while one runs */
    atomic_uint_fast64_t cost;
    _Atomic pid_t thread;
    _Atomic clockid_t cpu_clock;

    /* The main thread keeps these, in microseconds, for `seen_batch`. */
    uint64_t seen_batch, cpu_time, spent, allowed;
};

/* `cost` is the batch's estimated nanoseconds. */
void fs_lane_clock_start(struct fs_lane_clock *clock, uint64_t cost);
void fs_lane_clock_stop(struct fs_lane_clock *clock);

static inline bool fs_lane_clock_running(const struct fs_lane_clock *clock)
{
    return clock->batch % 2;
}

/* Call it every FS_HANG_TICK while any lane runs. Returns how far the slowest batch is past the time that its
 * cost allows, in microseconds. Time in which the process was paused, or a lane waited for a processor,
 * doesn't count. */
uint64_t fs_lane_clocks_tick(struct fs_lane_clock *clocks, size_t count);
