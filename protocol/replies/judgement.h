/* What a frame's line gains in its turn: `health`, `pass`, `failed` and `alarms`. */
#pragma once

#include "protocol/replies/reply.h"
#include "stats/statistics.h"

struct fs_judgement {
    const struct fs_settings *settings;
    const double *figures; /* one for each check */
    const double *health;  /* enum fs_health_figure; NULL without that setting */
    bool check_alarms[FS_MAX_CHECKS], health_alarms[FS_HEALTH_ALARMS]; /* those that are active */
};

static inline bool fs_settings_judge(const struct fs_settings *settings)
{
    return settings->check_count || settings->health.on;
}

bool fs_judgement_passes(const struct fs_judgement *judgement);

uint64_t fs_judgement_bound(const struct fs_settings *settings);

/* Adds to a frame's line that is otherwise complete. */
void fs_judgement_append(struct fs_reply *reply, const struct fs_judgement *judgement);

/* A figure of `health`, as it is printed. */
struct fs_value fs_health_value(double figure);
