/* A connection's settings, as plain values that can be copied. */
#pragma once

#include "stats/util.h"

#define FS_MAX_THRESHOLDS 8
#define FS_MAX_PERCENTILES 16
#define FS_MAX_FILTERS 8
#define FS_MAX_REGIONS 64
#define FS_MAX_NAME 256

enum fs_filter_kind { FS_SUBSAMPLE, FS_MEDIAN3, FS_SUBTRACT_ROW_MEAN, FS_FILTER_KINDS };

/* Members that a kind doesn't use are 0. */
struct fs_filter {
    enum fs_filter_kind kind;
    uint32_t factor;
    double gain;
};

struct fs_rectangle {
    uint32_t x, y, width, height;
};

struct fs_region {
    char name[FS_MAX_NAME + 1];
    struct fs_rectangle rectangle;
};

struct fs_settings {
    uint32_t stats;           /* bit i asks for fs_statistics[i] */
    bool threshold_is_list;   /* `count` is then a list too */
    uint32_t threshold_count; /* 0 follows the frame's full scale */
    double thresholds[FS_MAX_THRESHOLDS];
    uint32_t block_width, block_height;
    uint32_t bins;
    bool has_range;
    double range_low, range_high; /* finite, and low < high */
    uint32_t percentile_count;
    uint32_t percentiles[FS_MAX_PERCENTILES]; /* in thousandths of a percent */
    bool has_motion_threshold;
    double motion_threshold;
    bool each_channel;
    uint32_t filter_count;
    struct fs_filter filters[FS_MAX_FILTERS];
    uint32_t region_count;
    struct fs_region regions[FS_MAX_REGIONS];
    bool has_stream; /* if not, the daemon names the stream after the connection */
    char stream[FS_MAX_NAME + 1];
    bool replies;
    uint32_t max_pending;
    bool drop_when_busy;
};

/* The table of settings, as X(key, first, last, same), in the order in which they are printed.
 * - The adjacent members from `first` to `last` hold the setting.
 * - read_KEY() in protocol/requests/settings_json.c reads it, and print_KEY() in settings_print.c prints it.
 * - `same`, in settings.c, compares it, where a change leaves nothing to compare the next frame with. */
// clang-format off
#define FS_SETTINGS(X) \
    X(stats,            stats,                stats,            NULL) \
    X(threshold,        threshold_is_list,    thresholds,       NULL) \
    X(block,            block_width,          block_height,     same_block) \
    X(bins,             bins,                 bins,             NULL) \
    X(range,            has_range,            range_high,       NULL) \
    X(percentiles,      percentile_count,     percentiles,      NULL) \
    X(motion_threshold, has_motion_threshold, motion_threshold, NULL) \
    X(channels,         each_channel,         each_channel,     same_channels) \
    X(filters,          filter_count,         filters,          same_filters) \
    X(regions,          region_count,         regions,          NULL) /* history.c matches each by itself */ \
    X(stream,           has_stream,           stream,           same_stream) \
    X(replies,          replies,              replies,          NULL) \
    X(max_pending,      max_pending,          max_pending,      NULL) \
    X(when_busy,        drop_when_busy,       drop_when_busy,   NULL)
// clang-format on

extern const char *const fs_filter_names[FS_FILTER_KINDS];

/* The protocol's defaults. */
void fs_settings_init(struct fs_settings *settings);

/* Whether a frame measured with one may be compared with a frame measured with the other. */
bool fs_settings_comparable(const struct fs_settings *a, const struct fs_settings *b);
