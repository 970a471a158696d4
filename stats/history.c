#include "stats/history.h"

bool fs_history_find(const struct fs_measured *now, struct fs_measured *before)
{
    before->channel = now->channel;
    before->window = now->window;
    if (now->plan == before->plan)
        return true;
    const struct fs_settings *a = now->plan->settings, *b = before->plan->settings;
    if (!fs_frame_alike(&now->plan->frame, &before->plan->frame) || !fs_settings_comparable(a, b))
        return false;
    if (now->window == 0)
        return true;

    const struct fs_region *region = &a->regions[now->window - 1];
    for (uint32_t i = 0; i < b->region_count; i++) {
        if (strcmp(region->name, b->regions[i].name) == 0) {
            before->window = i + 1;
            return memcmp(&region->outline, &b->regions[i].outline, sizeof region->outline) == 0;
        }
    }
    return false;
}
