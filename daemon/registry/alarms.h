/* A stream's alarms: which are set up, and which are active. Its named stream's lock guards them. */
#pragma once

#include "health/health.h"
#include "protocol/replies/judgement.h"

struct fs_alarm {
    bool active;
    bool in_run;       /* of frames that say otherwise */
    int64_t run_start; /* in frames' time */
    uint64_t time_us;  /* when it last changed, or was set up */
    double value;      /* its figure then, or NaN */
    uint64_t told;     /* watchers up to this serial number were there for that change */
};

struct fs_check_alarm {
    char name[FS_MAX_NAME + 1];
    struct fs_alarm alarm;
};

/* A frame's time, by the camera's clock or the daemon's. */
struct fs_moment {
    bool known, captured;
    int64_t us;
};

struct fs_alarms {
    void (*changed)(struct fs_alarms *alarms, const char *name, struct fs_alarm *alarm);
    uint32_t layout; /* counts the changes of what is set up */
    uint32_t check_count;
    struct fs_check_alarm *checks;
    struct fs_health_options options;
    struct fs_alarm health[FS_HEALTH_ALARMS];
    struct fs_moment last;
    uint64_t heard_at; /* the last measured frame, or when `offline` was set up; see fs_now() */
};

/* These keep the alarms that keep their names, and end the others. `settings` may be NULL for none. False if
 * memory ran out, which changes nothing. */
bool fs_alarms_set_up_checks(struct fs_alarms *alarms, const struct fs_settings *settings);
void fs_alarms_set_up_health(struct fs_alarms *alarms, const struct fs_settings *settings);

bool fs_alarms_any(const struct fs_alarms *alarms);

/* Moves the alarms on by one measured frame, and marks the active ones in its judgement. `sender` is the
 * moment of that connection's frame before, and is updated. `reading` is NULL without `health`. */
void fs_alarms_advance(struct fs_alarms *alarms, struct fs_moment now, struct fs_moment *sender,
                       const struct fs_health_reading *reading, struct fs_judgement *judgement);

/* Raises `offline` if it is due. Returns when it will be, or UINT64_MAX. */
uint64_t fs_alarms_check_offline(struct fs_alarms *alarms, uint64_t now);

static inline uint32_t fs_alarms_places(const struct fs_alarms *alarms)
{
    return alarms->check_count + FS_HEALTH_ALARMS;
}

/* NULL for a place whose alarm isn't set up. */
const struct fs_alarm *fs_alarms_at(const struct fs_alarms *alarms, uint32_t place, const char **name);
