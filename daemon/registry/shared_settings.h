/* Settings that never change, and last while they are held. Any thread may hold them. */
#pragma once

#include "stats/settings.h"

#include <stdatomic.h>

struct fs_shared_settings {
    atomic_uint holders;
    const struct fs_settings *values; /* only fs_settings_bytes() of them exist */

    bool is_listeners; /* no `set` has changed them */

    /* A stream's tuning has these two, and so have a sender's settings with it laid over them. */
    uint32_t tuned; /* a bit for each setting */
    uint64_t revision;
    struct fs_shared_settings *own; /* the sender's, which the second kind holds */
};

/* Unless the values name their stream, the copy names it `number`. These two return NULL if memory ran out.
 */
struct fs_shared_settings *fs_settings_share(const struct fs_settings *values, const char *number);

/* The settings in force, held. `tuning` may be NULL. */
struct fs_shared_settings *fs_settings_overlay(struct fs_shared_settings *own,
                                               const struct fs_shared_settings *tuning);

/* These take NULL too. */
struct fs_shared_settings *fs_settings_hold(struct fs_shared_settings *settings);
void fs_settings_release(struct fs_shared_settings *settings);

static inline struct fs_shared_settings *fs_settings_own(struct fs_shared_settings *settings)
{
    return settings->own ? settings->own : settings;
}

/* Whether a name among the values came with the tuning, and so means a shared reference. */
bool fs_settings_name_is_tuned(const struct fs_shared_settings *settings, const char *name);
