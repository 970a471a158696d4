#include "daemon/stream/shared_plan.h"

#include "protocol/replies/cost.h"

#include <stdlib.h>

struct fs_shared_settings *fs_settings_share(const struct fs_settings *values)
{
    struct fs_shared_settings *settings = malloc(sizeof *settings);
    if (settings) {
        settings->references = 1;
        settings->values = *values;
    }
    return settings;
}

void fs_settings_release(struct fs_shared_settings *settings)
{
    if (settings && --settings->references == 0)
        free(settings);
}

struct fs_shared_plan *fs_shared_plan_create(const struct fs_frame *frame,
                                             struct fs_shared_settings *settings,
                                             const struct fs_engine *engine, struct fs_error *error)
{
    struct fs_plan *plan = fs_plan_create(frame, &settings->values, NULL, error);
    if (!plan)
        return NULL;
    struct fs_shared_plan *shared = malloc(sizeof *shared);
    if (!shared) {
        free(plan);
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    settings->references++;
    *shared = (struct fs_shared_plan){.references = 1,
                                      .settings = settings,
                                      .plan = plan,
                                      .bounds = fs_reply_bounds(plan),
                                      .measure_cost = engine->cost(plan),
                                      .write_cost = fs_reply_cost(plan)};
    return shared;
}

bool fs_shared_plan_suits(const struct fs_shared_plan *shared, const struct fs_frame *frame,
                          const struct fs_shared_settings *settings)
{
    const struct fs_frame *planned = &shared->plan->frame;
    return shared->settings == settings && fs_frame_alike(planned, frame) &&
           planned->stride == frame->stride && planned->bottom_up == frame->bottom_up;
}

uint64_t fs_shared_plan_bytes(const struct fs_shared_plan *shared)
{
    return sizeof *shared->settings + sizeof *shared->plan +
           (uint64_t)FS_MAX_CHANNELS * shared->plan->window_count * sizeof(struct fs_window);
}

void fs_shared_plan_release(struct fs_shared_plan *shared)
{
    if (!shared || --shared->references)
        return;
    fs_settings_release(shared->settings);
    free(shared->plan);
    free(shared);
}
