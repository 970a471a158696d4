/* Settings and plans, shared by a stream and the frames that were sent under them. Any thread may read one
 * that a job holds; only the connection's loop counts references. */
#pragma once

#include "protocol/replies/reply.h"
#include "stats/engine.h"

struct fs_shared_settings {
    unsigned references;
    struct fs_settings values;
};

struct fs_shared_plan {
    unsigned references;
    struct fs_shared_settings *settings;
    struct fs_plan *plan;
    struct fs_reply_bounds bounds;
    uint64_t measure_cost, write_cost; /* estimated nanoseconds */
};

/* NULL if memory ran out. */
struct fs_shared_settings *fs_settings_share(const struct fs_settings *values);

struct fs_shared_plan *fs_shared_plan_create(const struct fs_frame *frame,
                                             struct fs_shared_settings *settings,
                                             const struct fs_engine *engine, struct fs_error *error);
bool fs_shared_plan_suits(const struct fs_shared_plan *shared, const struct fs_frame *frame,
                          const struct fs_shared_settings *settings);

/* The memory that it takes, with its settings. */
uint64_t fs_shared_plan_bytes(const struct fs_shared_plan *shared);

/* These take NULL too. */
void fs_settings_release(struct fs_shared_settings *settings);
void fs_shared_plan_release(struct fs_shared_plan *shared);
