#include "stats/settings.h"

#include "stats/beam.h"
#include "stats/statistics.h"

const char *const fs_filter_names[FS_FILTER_KINDS] = {[FS_SUBSAMPLE] = "subsample",
                                                      [FS_MEDIAN3] = "median3",
                                                      [FS_SUBTRACT_ROW_MEAN] = "subtract_row_mean",
                                                      [FS_CORRECT] = "correct"};

const char *const fs_health_alarm_names[FS_HEALTH_ALARMS] = {
    [FS_ALARM_DARK] = "dark",       [FS_ALARM_BRIGHT] = "bright",
    [FS_ALARM_BLURRED] = "blurred", [FS_ALARM_SCENE_CHANGE] = "scene_change",
    [FS_ALARM_FROZEN] = "frozen",   [FS_ALARM_OFFLINE] = "offline"};

_Static_assert(FS_SETTING_COUNT < 32, "a set of settings has 32 bits");

static const uint32_t default_percentiles[] = {1000, 50000, 99000};

void fs_settings_init(struct fs_settings *settings)
{
    memset(settings, 0, offsetof(struct fs_settings, regions));
    settings->stats = 1U << FS_STAT_COUNT | 1U << FS_STAT_BLOCK_SUMS | 1U << FS_STAT_ROW_MEANS;
    settings->block_width = settings->block_height = 16;
    settings->bins = 256;
    settings->percentile_count = FS_COUNT(default_percentiles);
    memcpy(settings->percentiles, default_percentiles, sizeof default_percentiles);
    settings->border = 1;
    settings->min_area = 1;
    settings->max_spots = 16;
    settings->clip = FS_BEAM_CLIP;
    settings->replies = true;
    settings->max_pending = 256;
}

#define MEMBERS(key, first, last, same)                                                                      \
    {offsetof(struct fs_settings, first),                                                                    \
     offsetof(struct fs_settings, last) + sizeof((struct fs_settings *)0)->last},

static const struct {
    size_t start, end;
} members[] = {FS_SETTINGS(MEMBERS)};

static size_t bytes_in_use(const struct fs_settings *settings, enum fs_setting setting)
{
    size_t end = (const char *)fs_settings_checks(settings) - (const char *)settings;
    return FS_MIN(members[setting].end, end) - members[setting].start;
}

void fs_settings_open(struct fs_settings *settings, uint32_t chosen)
{
    memmove(settings->loose_checks, fs_settings_checks(settings),
            settings->check_count * sizeof(struct fs_check));
    for (enum fs_setting setting = 0; setting < FS_SETTING_COUNT; setting++)
        if (chosen & 1U << setting)
            memset((char *)settings + members[setting].start, 0, bytes_in_use(settings, setting));
}

void fs_settings_close(struct fs_settings *settings)
{
    memmove((void *)fs_settings_checks(settings), settings->loose_checks,
            settings->check_count * sizeof(struct fs_check));
}

void fs_settings_take(struct fs_settings *settings, const struct fs_settings *from, uint32_t chosen)
{
    if (!chosen)
        return;
    fs_settings_open(settings, 0);
    for (enum fs_setting setting = 0; setting < FS_SETTING_COUNT; setting++)
        if (chosen & 1U << setting)
            memcpy((char *)settings + members[setting].start, (const char *)from + members[setting].start,
                   bytes_in_use(from, setting));
    if (chosen & FS_SETTING_BIT(checks))
        memcpy(settings->loose_checks, fs_settings_checks(from), from->check_count * sizeof(struct fs_check));
    fs_settings_close(settings);
}

static bool same_block(const struct fs_settings *a, const struct fs_settings *b)
{
    return a->block_width == b->block_width && a->block_height == b->block_height;
}

static bool same_channels(const struct fs_settings *a, const struct fs_settings *b)
{
    return a->each_channel == b->each_channel;
}

static bool same_valid(const struct fs_settings *a, const struct fs_settings *b)
{
    return a->has_valid == b->has_valid && a->valid_low == b->valid_low && a->valid_high == b->valid_high;
}

static bool same_mask(const struct fs_settings *a, const struct fs_settings *b)
{
    return strcmp(a->mask, b->mask) == 0;
}

static bool same_filter(const struct fs_filter *a, const struct fs_filter *b)
{
    return a->kind == b->kind && a->factor == b->factor && a->has_gain == b->has_gain && a->gain == b->gain &&
           a->dark_level == b->dark_level && strcmp(a->dark, b->dark) == 0 && strcmp(a->flat, b->flat) == 0;
}

static bool same_filters(const struct fs_settings *a, const struct fs_settings *b)
{
    if (a->filter_count != b->filter_count)
        return false;
    for (uint32_t i = 0; i < a->filter_count; i++)
        if (!same_filter(&a->filters[i], &b->filters[i]))
            return false;
    return true;
}

static bool same_stream(const struct fs_settings *a, const struct fs_settings *b)
{
    return strcmp(a->stream, b->stream) == 0;
}

typedef bool comparison(const struct fs_settings *a, const struct fs_settings *b);

#define COMPARISON(key, first, last, same) same,
static comparison *const comparisons[] = {FS_SETTINGS(COMPARISON)};

bool fs_settings_comparable(const struct fs_settings *a, const struct fs_settings *b)
{
    for (size_t i = 0; i < FS_COUNT(comparisons); i++)
        if (comparisons[i] && !comparisons[i](a, b))
            return false;
    return true;
}
