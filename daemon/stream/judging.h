/* What a frame needs beside its own plan if it has checks or `health`. */
#pragma once

#include "daemon/registry/named_stream.h"

/* All zeros for a frame with neither. Each frame has `bytes` of memory: its checks' figures, then its view
 * and the totals of `health`. */
struct fs_judging {
    struct fs_check_plan *checks;
    struct fs_shared_settings *health_settings;
    struct fs_plan *health;
    uint64_t view, totals, bytes;
};

/* `mask` is the plan's own, or NULL. Destroy it also if this fails. */
bool fs_judging_plan(struct fs_judging *judging, const struct fs_plan *plan, const struct fs_reference *mask,
                     struct fs_error *error);
void fs_judging_destroy(struct fs_judging *judging);

/* The memory that the plans take. */
uint64_t fs_judging_plan_bytes(const struct fs_judging *judging, const struct fs_plan *plan);

static inline struct fs_health_view *fs_judging_view(const struct fs_judging *judging, uint8_t *memory)
{
    return judging->health ? (struct fs_health_view *)(memory + judging->view) : NULL;
}
