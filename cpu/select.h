/* Exact percentiles by radix selection: one pass over the plane for each digit of the samples' keys. */
#pragma once

#include "cpu/scan_state.h"

/* Below this many samples, clearing and reading 65,536 counters costs more than it saves. */
#define FS_MANY_SAMPLES 8192

/* Tables of counters are read in groups, whose totals the compiler vectorises. */
#define FS_COUNTER_GROUP 64

static inline uint32_t fs_group_total(const uint32_t *counters)
{
    uint32_t total = 0;
    for (size_t i = 0; i < FS_COUNTER_GROUP; i++)
        total += counters[i];
    return total;
}

/* The counter that holds the sample of this rank, which becomes its rank within that counter. It is the last
 * if there are too few samples, as when the frame changed between passes. */
uint32_t fs_find_rank(const uint32_t *counters, uint32_t count, uint64_t *rank);

/* What selection needs of the scan before it. Counts of 32 bits seldom span their type, and the digits that
 * their extremes share take no pass. */
static inline uint32_t fs_select_needs(const struct fs_window *window)
{
    enum fs_sample sample = window->plane.sample;
    bool wide = fs_sample_bytes(sample) == 4 && !fs_sample_is_float(sample);
    return wide && window->needs & FS_NEED_RANKS ? FS_NEED_EXTREMES | FS_NEED_SUM : 0;
}

/* Fills in `ranked_keys` for a plane that isn't tallied, and whose other totals are complete. */
void fs_select_ranks(struct fs_scan *scan);
