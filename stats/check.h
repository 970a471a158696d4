/* The settings that turn figures into verdicts and alarms. */
#pragma once

#include "stats/util.h"

#define FS_MAX_NAME 256
#define FS_MAX_CHECKS 256
#define FS_MAX_PATH_KEYS 9 /* as in channels.r.regions.NAME.spots.list.0.box.2 */

/* The keys that lead to a figure in a frame's line. */
struct fs_path {
    uint32_t count;
    bool is_list;                 /* as it was given, or else with dots */
    uint16_t numbers;             /* bit i: key i was given as a number */
    char keys[FS_MAX_NAME + 100]; /* each with a terminator */
};

struct fs_check {
    char name[FS_MAX_NAME + 1];
    struct fs_path figure;
    double min, max; /* infinite where none was given */
    bool is_alarm;
    double seconds; /* `for` */
};

enum fs_health_alarm {
    FS_ALARM_DARK,
    FS_ALARM_BRIGHT,
    FS_ALARM_BLURRED,
    FS_ALARM_SCENE_CHANGE,
    FS_ALARM_FROZEN,
    FS_ALARM_OFFLINE,
    FS_HEALTH_ALARMS,
};

extern const char *const fs_health_alarm_names[FS_HEALTH_ALARMS];

struct fs_health_options {
    bool on;
    uint32_t ignored; /* a bit for each enum fs_health_alarm */
    double seconds, frozen_seconds, offline_seconds;
};

/* NaN stands for a figure that is null or absent, and fails. */
static inline bool fs_check_passes(const struct fs_check *check, double figure)
{
    return figure >= check->min && figure <= check->max;
}

static inline bool fs_health_has_alarm(const struct fs_health_options *health, enum fs_health_alarm alarm)
{
    return health->on && !(health->ignored & 1U << alarm);
}
