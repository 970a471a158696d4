#include "daemon/registry/alarms.h"

#include "protocol/replies/figure_json.h"
#include "stats/clock.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    enum fs_condition condition;
    enum fs_health_figure value;
} picture_alarms[] = {[FS_ALARM_DARK] = {FS_CONDITION_DARK, FS_HEALTH_HIGHLIGHTS},
                      [FS_ALARM_BRIGHT] = {FS_CONDITION_BRIGHT, FS_HEALTH_WHITE},
                      [FS_ALARM_BLURRED] = {FS_CONDITION_BLURRED, FS_HEALTH_FOCUS},
                      [FS_ALARM_SCENE_CHANGE] = {FS_CONDITION_SCENE_CHANGE, FS_HEALTH_MATCH}};

static int64_t microseconds(double seconds)
{
    return llround(seconds * 1e6);
}

static struct fs_alarm fresh(void)
{
    return (struct fs_alarm){.time_us = fs_clock_us(CLOCK_REALTIME), .value = NAN};
}

static void turn(struct fs_alarms *alarms, const char *name, struct fs_alarm *alarm, bool active,
                 double value)
{
    if (alarm->active == active)
        return;
    *alarm = fresh();
    alarm->active = active;
    alarm->value = value;
    alarms->changed(alarms, name, alarm);
}

/* Names mostly come in the same order, so the search starts where the last one ended. */
static struct fs_check_alarm *find(const struct fs_alarms *alarms, const char *name, uint32_t *next)
{
    for (uint32_t tried = 0; tried < alarms->check_count; tried++) {
        struct fs_check_alarm *check = &alarms->checks[(*next)++ % alarms->check_count];
        if (strcmp(check->name, name) == 0)
            return check;
    }
    return NULL;
}

static bool same_checks(const struct fs_alarms *alarms, const struct fs_settings *settings, uint32_t *count)
{
    bool same = true;
    *count = 0;
    for (uint32_t i = 0; settings && i < settings->check_count; i++) {
        const struct fs_check *check = &fs_settings_checks(settings)[i];
        if (check->is_alarm) {
            same =
                same && *count < alarms->check_count && strcmp(check->name, alarms->checks[*count].name) == 0;
            ++*count;
        }
    }
    return same && *count == alarms->check_count;
}

bool fs_alarms_set_up_checks(struct fs_alarms *alarms, const struct fs_settings *settings)
{
    uint32_t count, next = 0;
    if (same_checks(alarms, settings, &count))
        return true;
    struct fs_check_alarm *checks = count ? malloc(count * sizeof *checks) : NULL;
    if (count && !checks)
        return false;
    for (uint32_t i = 0, made = 0; made < count; i++) {
        const struct fs_check *check = &fs_settings_checks(settings)[i];
        if (!check->is_alarm)
            continue;
        struct fs_check_alarm *old = find(alarms, check->name, &next);
        memcpy(checks[made].name, check->name, sizeof check->name);
        checks[made++].alarm = old ? old->alarm : fresh();
        if (old)
            old->alarm.active = false; /* so that only those that go are ended */
    }
    for (uint32_t i = 0; i < alarms->check_count; i++)
        turn(alarms, alarms->checks[i].name, &alarms->checks[i].alarm, false, NAN);
    free(alarms->checks);
    alarms->checks = checks;
    alarms->check_count = count;
    alarms->layout++;
    return true;
}

void fs_alarms_set_up_health(struct fs_alarms *alarms, const struct fs_settings *settings)
{
    struct fs_health_options options = settings ? settings->health : (struct fs_health_options){0};
    for (enum fs_health_alarm id = 0; id < FS_HEALTH_ALARMS; id++) {
        if (fs_health_has_alarm(&options, id) == fs_health_has_alarm(&alarms->options, id))
            continue;
        turn(alarms, fs_health_alarm_names[id], &alarms->health[id], false, NAN);
        alarms->health[id] = fresh();
        if (id == FS_ALARM_OFFLINE)
            alarms->heard_at = fs_now();
    }
    alarms->options = options;
}

bool fs_alarms_any(const struct fs_alarms *alarms)
{
    return alarms->check_count ||
           (alarms->options.on && alarms->options.ignored != (1U << FS_HEALTH_ALARMS) - 1);
}

/* Whether a run of frames that contradict the alarm has now lasted long enough. */
static bool run_ends(struct fs_alarm *alarm, bool fails, int64_t now, double seconds)
{
    if (fails == alarm->active) {
        alarm->in_run = false;
        return false;
    }
    if (!alarm->in_run)
        alarm->run_start = now;
    alarm->in_run = true;
    return now - alarm->run_start >= microseconds(seconds);
}

static void break_runs(struct fs_alarms *alarms)
{
    for (uint32_t i = 0; i < alarms->check_count; i++)
        alarms->checks[i].alarm.in_run = false;
    for (enum fs_health_alarm id = 0; id < FS_HEALTH_ALARMS; id++)
        alarms->health[id].in_run = false;
}

static void advance_checks(struct fs_alarms *alarms, int64_t now, struct fs_judgement *judgement)
{
    const struct fs_check *checks = fs_settings_checks(judgement->settings);
    for (uint32_t i = 0, next = 0; i < judgement->settings->check_count; i++) {
        /* A `tune` may have removed it while the frame was measured. */
        struct fs_check_alarm *found = checks[i].is_alarm ? find(alarms, checks[i].name, &next) : NULL;
        bool fails = !fs_check_passes(&checks[i], judgement->figures[i]);
        if (found && run_ends(&found->alarm, fails, now, checks[i].seconds))
            turn(alarms, found->name, &found->alarm, fails, judgement->figures[i]);
        judgement->check_alarms[i] = found && found->alarm.active;
    }
}

/* Its run starts at the first of the same pictures. One new picture ends it, because a camera that sends each
 * picture twice would never give a run of new ones. */
static void advance_frozen(struct fs_alarms *alarms, bool repeated, int64_t now)
{
    struct fs_alarm *alarm = &alarms->health[FS_ALARM_FROZEN];
    const char *name = fs_health_alarm_names[FS_ALARM_FROZEN];
    if (!repeated)
        turn(alarms, name, alarm, false, 0);
    if (!repeated || !alarm->in_run)
        alarm->run_start = now;
    alarm->in_run = true;
    if (repeated && now - alarm->run_start >= microseconds(alarms->options.frozen_seconds))
        turn(alarms, name, alarm, true, (double)(now - alarm->run_start) / 1e6);
}

static void advance_health(struct fs_alarms *alarms, int64_t now, const struct fs_health_reading *reading)
{
    uint64_t heard_at = fs_now();
    turn(alarms, fs_health_alarm_names[FS_ALARM_OFFLINE], &alarms->health[FS_ALARM_OFFLINE], false,
         (double)(heard_at - alarms->heard_at) / 1e6);
    alarms->heard_at = heard_at;
    for (enum fs_health_alarm id = 0; id < FS_COUNT(picture_alarms); id++) {
        bool fails = reading->conditions & 1U << picture_alarms[id].condition;
        if (fs_health_has_alarm(&alarms->options, id) &&
            run_ends(&alarms->health[id], fails, now, alarms->options.seconds))
            turn(alarms, fs_health_alarm_names[id], &alarms->health[id], fails,
                 fs_value_as_printed(fs_health_value(reading->figures[picture_alarms[id].value]), NULL));
    }
    if (fs_health_has_alarm(&alarms->options, FS_ALARM_FROZEN))
        advance_frozen(alarms, reading->conditions & 1U << FS_CONDITION_REPEATED, now);
}

void fs_alarms_advance(struct fs_alarms *alarms, struct fs_moment now, struct fs_moment *sender,
                       const struct fs_health_reading *reading, struct fs_judgement *judgement)
{
    /* The frames of several connections interleave, which is no step back. */
    const struct fs_moment *before = sender->known ? sender : &alarms->last;
    if (now.captured != alarms->last.captured || now.us < before->us)
        break_runs(alarms);
    alarms->last = *sender = now;
    advance_checks(alarms, now.us, judgement);
    if (reading)
        advance_health(alarms, now.us, reading);
    for (enum fs_health_alarm id = 0; id < FS_HEALTH_ALARMS; id++)
        judgement->health_alarms[id] = alarms->health[id].active;
}

uint64_t fs_alarms_check_offline(struct fs_alarms *alarms, uint64_t now)
{
    struct fs_alarm *alarm = &alarms->health[FS_ALARM_OFFLINE];
    if (!fs_health_has_alarm(&alarms->options, FS_ALARM_OFFLINE) || alarm->active)
        return UINT64_MAX;
    uint64_t due = alarms->heard_at + microseconds(alarms->options.offline_seconds);
    if (now < due)
        return due;
    turn(alarms, fs_health_alarm_names[FS_ALARM_OFFLINE], alarm, true,
         (double)(now - alarms->heard_at) / 1e6);
    return UINT64_MAX;
}

const struct fs_alarm *fs_alarms_at(const struct fs_alarms *alarms, uint32_t place, const char **name)
{
    if (place < alarms->check_count) {
        *name = alarms->checks[place].name;
        return &alarms->checks[place].alarm;
    }
    enum fs_health_alarm id = place - alarms->check_count;
    *name = fs_health_alarm_names[id];
    return fs_health_has_alarm(&alarms->options, id) ? &alarms->health[id] : NULL;
}
