/* Turns `valid`, `mask` and the filters into a channel's steps. */
#pragma once

#include "stats/view.h"

/* The references that the settings name, or NULL for those that they don't. */
struct fs_operands {
    const struct fs_reference *mask, *darks[FS_MAX_FILTERS], *flats[FS_MAX_FILTERS];
};

/* Adds the steps to the channel, and their scratch and work to the plan. Returns a window with the resulting
 * plane, its exclusion and its positions. */
struct fs_window fs_chain_build(struct fs_plan *plan, struct fs_channel *channel, const struct fs_view *view,
                                const struct fs_operands *operands);

/* What a thin or small plane costs beyond its bytes. */
uint64_t fs_plane_overhead(const struct fs_plane *plane);
