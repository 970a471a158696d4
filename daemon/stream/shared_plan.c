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

struct fs_recipe *fs_recipe_create(const struct fs_frame *frame, struct fs_shared_settings *settings,
                                   struct fs_error *error)
{
    struct fs_plan *plan = fs_plan_create(frame, &settings->values, error);
    if (!plan)
        return NULL;
    struct fs_recipe *recipe = malloc(sizeof *recipe);
    if (!recipe) {
        free(plan);
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    settings->references++;
    *recipe = (struct fs_recipe){
        .references = 1, .settings = settings, .plan = plan, .bounds = fs_reply_bounds(plan)};
    return recipe;
}

bool fs_recipe_suits(const struct fs_recipe *recipe, const struct fs_frame *frame,
                     const struct fs_shared_settings *settings)
{
    const struct fs_frame *planned = &recipe->plan->frame;
    return recipe->settings == settings && fs_frame_alike(planned, frame) &&
           planned->stride == frame->stride && planned->bottom_up == frame->bottom_up;
}

void fs_recipe_release(struct fs_recipe *recipe)
{
    if (!recipe || --recipe->references)
        return;
    fs_settings_release(recipe->settings);
    free(recipe->plan);
    free(recipe);
}
