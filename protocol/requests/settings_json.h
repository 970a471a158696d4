/* Settings from JSON. */
#pragma once

#include "stats/error.h"
#include "stats/settings.h"

struct cJSON;

/* Applies the members of a `set` command or of a configuration file's "settings". `null` restores the value
 * in `base`. Fails with FS_BAD_REQUEST, and may then have spoilt them: apply to a copy. */
bool fs_settings_apply(struct fs_settings *settings, const struct fs_settings *base,
                       const struct cJSON *object, struct fs_error *error);

/* The same for the "settings" of `tune`. Those that it doesn't give have their defaults. */
bool fs_settings_read_tuned(struct fs_settings *settings, const struct cJSON *object, struct fs_error *error);

/* The settings that an object gives a value, and those that it gives `null`. */
struct fs_named_settings {
    uint32_t given, nulls;
};

struct fs_named_settings fs_settings_named(const struct cJSON *object);
