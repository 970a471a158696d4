#include "stats/settings.h"

#include "stats/beam.h"
#include "stats/statistics.h"

const char *const fs_filter_names[FS_FILTER_KINDS] = {[FS_SUBSAMPLE] = "subsample",
                                                      [FS_MEDIAN3] = "median3",
                                                      [FS_SUBTRACT_ROW_MEAN] = "subtract_row_mean",
                                                      [FS_CORRECT] = "correct"};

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
