#include "protocol/replies/judgement.h"

#include "health/health.h"
#include "protocol/replies/figure_json.h"
#include "protocol/replies/text.h"

#include <math.h>

#define KEYS_TEXT 64
#define HEALTH_MEMBER_TEXT 64 /* a figure with its key, or an alarm's name */

bool fs_judgement_passes(const struct fs_judgement *judgement)
{
    const struct fs_check *checks = fs_settings_checks(judgement->settings);
    for (uint32_t i = 0; i < judgement->settings->check_count; i++)
        if (!fs_check_passes(&checks[i], judgement->figures[i]))
            return false;
    return true;
}

uint64_t fs_judgement_bound(const struct fs_settings *settings)
{
    if (!fs_settings_judge(settings))
        return 0;
    const struct fs_check *checks = fs_settings_checks(settings);
    uint64_t bound =
        KEYS_TEXT + (settings->health.on ? (FS_HEALTH_FIGURES + FS_HEALTH_ALARMS) * HEALTH_MEMBER_TEXT : 0);
    for (uint32_t i = 0; i < settings->check_count; i++)
        bound += (fs_string_bound(checks[i].name) + 1) * (1 + checks[i].is_alarm);
    return bound;
}

struct fs_value fs_health_value(double figure)
{
    return (struct fs_value){.kind = isfinite(figure) ? FS_VALUE_FIXED : FS_VALUE_NULL, .real = figure};
}

static char *write_health(char *at, const double *figures)
{
    at = stpcpy(at, ",\"health\":{");
    for (uint32_t i = 0; i < FS_HEALTH_FIGURES; i++) {
        at = stpcpy(fs_write_item(at, fs_health_figure_names[i]), ":");
        at = fs_write_derived(at, fs_health_value(figures[i]));
    }
    return stpcpy(at, "}");
}

static char *write_verdict(char *at, const struct fs_judgement *judgement)
{
    const struct fs_check *checks = fs_settings_checks(judgement->settings);
    at = stpcpy(at, fs_judgement_passes(judgement) ? ",\"pass\":true,\"failed\":["
                                                   : ",\"pass\":false,\"failed\":[");
    for (uint32_t i = 0; i < judgement->settings->check_count; i++)
        if (!fs_check_passes(&checks[i], judgement->figures[i]))
            at = fs_write_item(at, checks[i].name);
    return stpcpy(at, "]");
}

/* It writes nothing unless an alarm is set up. */
static char *write_alarms(char *start, const struct fs_judgement *judgement)
{
    const struct fs_settings *settings = judgement->settings;
    const struct fs_check *checks = fs_settings_checks(settings);
    bool any = false;
    char *at = stpcpy(start, ",\"alarms\":[");
    for (uint32_t i = 0; i < settings->check_count; i++) {
        any |= checks[i].is_alarm;
        if (checks[i].is_alarm && judgement->check_alarms[i])
            at = fs_write_item(at, checks[i].name);
    }
    for (enum fs_health_alarm alarm = 0; alarm < FS_HEALTH_ALARMS; alarm++) {
        any |= fs_health_has_alarm(&settings->health, alarm);
        if (fs_health_has_alarm(&settings->health, alarm) && judgement->health_alarms[alarm])
            at = fs_write_item(at, fs_health_alarm_names[alarm]);
    }
    return any ? stpcpy(at, "]") : start;
}

void fs_judgement_append(struct fs_reply *reply, const struct fs_judgement *judgement)
{
    char *at = reply->line + reply->bytes - strlen("}\n");
    if (judgement->health)
        at = write_health(at, judgement->health);
    if (judgement->settings->check_count)
        at = write_verdict(at, judgement);
    reply->bytes = stpcpy(write_alarms(at, judgement), "}\n") - reply->line;
}
