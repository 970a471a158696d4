/* A connection's settings and plans, shared with the frames that were sent under them. Only the connection's
 * loop counts references. */
#pragma once

#include "protocol/replies/reply.h"

struct fs_shared_settings {
    unsigned references;
    struct fs_settings values;
};

struct fs_shared_plan {
    unsigned references;
    struct fs_shared_settings *settings;
    struct fs_plan *plan;
    struct fs_reply_bounds bounds;
};

/* NULL if memory ran out. */
struct fs_shared_settings *fs_settings_share(const struct fs_settings *values);
void fs_settings_release(struct fs_shared_settings *settings);

struct fs_shared_plan *fs_shared_plan_create(const struct fs_frame *frame,
                                             struct fs_shared_settings *settings, struct fs_error *error);
bool fs_shared_plan_suits(const struct fs_shared_plan *shared_plan, const struct fs_frame *frame,
                          const struct fs_shared_settings *settings);

/* Takes NULL too. */
void fs_shared_plan_release(struct fs_shared_plan *shared_plan);
