#include "daemon/registry/shared_settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct fs_shared_settings *fs_settings_share(const struct fs_settings *values, const char *number)
{
    struct fs_shared_settings *settings = malloc(sizeof *settings + fs_settings_bytes(values));
    if (!settings)
        return NULL;
    struct fs_settings *copy = memcpy(settings + 1, values, fs_settings_bytes(values));
    if (!copy->has_stream)
        snprintf(copy->stream, sizeof copy->stream, "%s", number);
    *settings = (struct fs_shared_settings){.holders = 1, .values = copy};
    return settings;
}

struct fs_shared_settings *fs_settings_overlay(struct fs_shared_settings *own,
                                               const struct fs_shared_settings *tuning)
{
    if (!tuning || !tuning->tuned)
        return fs_settings_hold(own);
    struct fs_settings values;
    memcpy(&values, own->values, fs_settings_bytes(own->values));
    fs_settings_take(&values, tuning->values, tuning->tuned);
    values.stats |= own->values->stats;
    struct fs_shared_settings *settings = fs_settings_share(&values, own->values->stream);
    if (settings) {
        settings->tuned = tuning->tuned;
        settings->revision = tuning->revision;
        settings->own = fs_settings_hold(own);
    }
    return settings;
}

struct fs_shared_settings *fs_settings_hold(struct fs_shared_settings *settings)
{
    if (settings)
        settings->holders++;
    return settings;
}

void fs_settings_release(struct fs_shared_settings *settings)
{
    while (settings && --settings->holders == 0) {
        struct fs_shared_settings *own = settings->own;
        free(settings);
        settings = own;
    }
}

bool fs_settings_name_is_tuned(const struct fs_shared_settings *settings, const char *name)
{
    const struct fs_settings *values = settings->values;
    return settings->tuned & (name == values->mask     ? FS_SETTING_BIT(mask)
                              : name == values->labels ? FS_SETTING_BIT(labels)
                                                       : FS_SETTING_BIT(filters));
}
