#include "daemon/stream/judging.h"

#include <stdlib.h>

#define ALIGNMENT 64

static uint64_t aligned(uint64_t bytes)
{
    return fs_ceil_div(bytes, ALIGNMENT) * ALIGNMENT;
}

static const struct fs_reference *find_mask(void *mask, const char *name)
{
    (void)name;
    return mask;
}

static bool plan_health(struct fs_judging *judging, const struct fs_plan *plan,
                        const struct fs_reference *mask, struct fs_error *error)
{
    struct fs_settings values;
    fs_health_settings(&plan->frame, plan->settings->mask, &values);
    judging->health_settings = fs_settings_share(&values, "");
    if (!judging->health_settings)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    judging->health = fs_plan_create(&plan->frame, judging->health_settings->values,
                                     &(struct fs_reference_finder){find_mask, (void *)mask}, error);
    if (!judging->health)
        return false;
    judging->view = aligned(judging->bytes);
    judging->totals = judging->view + aligned(fs_health_view_bytes(judging->health));
    judging->bytes = judging->totals + judging->health->totals_bytes;
    return true;
}

bool fs_judging_plan(struct fs_judging *judging, const struct fs_plan *plan, const struct fs_reference *mask,
                     struct fs_error *error)
{
    const struct fs_settings *settings = plan->settings;
    *judging = (struct fs_judging){.bytes = settings->check_count * sizeof(double)};
    if (settings->check_count && !(judging->checks = fs_check_plan_create(plan)))
        return fs_fail(error, FS_INTERNAL, "out of memory");
    return !settings->health.on || plan_health(judging, plan, mask, error);
}

void fs_judging_destroy(struct fs_judging *judging)
{
    free(judging->checks);
    free(judging->health);
    fs_settings_release(judging->health_settings);
}

uint64_t fs_judging_plan_bytes(const struct fs_judging *judging, const struct fs_plan *plan)
{
    return (judging->checks ? fs_check_plan_bytes(plan->settings->check_count) : 0) +
           (judging->health ? fs_plan_bytes(judging->health) : 0);
}
