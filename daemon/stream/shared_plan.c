#include "daemon/stream/shared_plan.h"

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
                                             struct fs_shared_settings *settings, struct fs_error *error)
{
    struct fs_plan *plan = fs_plan_create(frame, &settings->values, error);
    if (!plan)
        return NULL;
    struct fs_shared_plan *shared_plan = malloc(sizeof *shared_plan);
    if (!shared_plan) {
        free(plan);
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    settings->references++;
    *shared_plan = (struct fs_shared_plan){
        .references = 1, .settings = settings, .plan = plan, .bounds = fs_reply_bounds(plan)};
    return shared_plan;
}

bool fs_shared_plan_suits(const struct fs_shared_plan *shared_plan, const struct fs_frame *frame,
                          const struct fs_shared_settings *settings)
{
    const struct fs_frame *planned = &shared_plan->plan->frame;
    return shared_plan->settings == settings && fs_frame_alike(planned, frame) &&
           planned->stride == frame->stride && planned->bottom_up == frame->bottom_up;
}

void fs_shared_plan_release(struct fs_shared_plan *shared_plan)
{
    if (!shared_plan || --shared_plan->references)
        return;
    fs_settings_release(shared_plan->settings);
    free(shared_plan->plan);
    free(shared_plan);
}
