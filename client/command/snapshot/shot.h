/* One frame of a running stream, with all that the daemon says of it. */
#pragma once

#include "client/command/references/plane.h"
#include "stats/settings.h"

struct fs_shot {
    struct fs_fetched picture; /* the luma or mosaic, as it was sent */
    struct fs_fetched mask;    /* no values if there is none, or it can't be read */
    cJSON *line;               /* the frame's own, without the long statistics */
    cJSON *checks;             /* in force, or NULL */
    struct fs_settings settings;
};

/* Takes the stream's next frame, and waits `timeout` seconds for it. A failure ends the process. */
struct fs_shot *fs_shot_take(const char *socket, const char *stream, double timeout);
void fs_shot_free(struct fs_shot *shot);

static inline size_t fs_shot_samples(const struct fs_shot *shot)
{
    return (size_t)shot->picture.width * shot->picture.height;
}

/* Whether a sample is left out by the mask, by `valid`, or for being no finite number. */
static inline bool fs_shot_leaves_out(const struct fs_shot *shot, size_t index)
{
    double value = shot->picture.values[index];
    const struct fs_settings *settings = &shot->settings;
    return !isfinite(value) || (shot->mask.values && shot->mask.values[index] != 0) ||
           (settings->has_valid && (value < settings->valid_low || value > settings->valid_high));
}
