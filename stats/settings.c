#include "stats/settings.h"

#include "stats/statistics.h"

const char *const fs_filter_names[FS_FILTER_KINDS] = {
    [FS_SUBSAMPLE] = "subsample", [FS_MEDIAN3] = "median3", [FS_SUBTRACT_ROW_MEAN] = "subtract_row_mean"};

void fs_settings_init(struct fs_settings *settings)
{
    *settings = (struct fs_settings){
        .stats = 1U << FS_STAT_COUNT | 1U << FS_STAT_BLOCK_SUMS | 1U << FS_STAT_ROW_MEANS,
        .block_width = 16,
        .block_height = 16,
        .bins = 256,
        .percentile_count = 3,
        .percentiles = {1000, 50000, 99000},
        .replies = true,
        .max_pending = 256,
    };
}

static bool same_block(const struct fs_settings *a, const struct fs_settings *b)
{
    return a->block_width == b->block_width && a->block_height == b->block_height;
}

static bool same_channels(const struct fs_settings *a, const struct fs_settings *b)
{
    return a->each_channel == b->each_channel;
}

static bool same_filters(const struct fs_settings *a, const struct fs_settings *b)
{
    if (a->filter_count != b->filter_count)
        return false;
    for (uint32_t i = 0; i < a->filter_count; i++)
        if (a->filters[i].kind != b->filters[i].kind || a->filters[i].factor != b->filters[i].factor ||
            a->filters[i].gain != b->filters[i].gain)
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
