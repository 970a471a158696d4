/* Where a channel's samples lie, before any of them is moved. */
#pragma once

#include "stats/plan.h"

struct fs_view {
    const char *name;
    struct fs_source source;
    uint32_t width, height;
    struct fs_positions positions;
};

/* Splits the plan's frame into channels, and sets the range of its input. Returns how many there are. */
uint32_t fs_view_channels(struct fs_plan *plan, struct fs_view *views);

/* Keeps every nth sample, starting at (x, y). */
void fs_view_decimate(struct fs_view *view, uint32_t x, uint32_t y, uint32_t factor);

static inline int64_t fs_source_first_byte(const struct fs_source *source)
{
    return source->start_bit / 8 + (int64_t)source->first * fs_sample_bytes(fs_coding_sample(source->coding));
}
