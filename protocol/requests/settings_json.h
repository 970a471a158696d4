/* Settings to and from JSON. */
#pragma once

#include "stats/error.h"
#include "stats/settings.h"

struct cJSON;

/* Applies the members of a `set` command or of a configuration file's "settings". `null` restores the value
 * in `base`. Fails with FS_BAD_REQUEST, and may then have changed some: apply to a copy. */
bool fs_settings_apply(struct fs_settings *settings, const struct fs_settings *base,
                       const struct cJSON *object, struct fs_error *error);

/* All of them, as one JSON object on one line. Release it with free(); NULL if memory ran out. */
char *fs_settings_print(const struct fs_settings *settings);
