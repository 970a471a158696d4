/* A connection's settings, as plain values. */
#pragma once

#include "stats/check.h"
#include "stats/outline.h"
#include "stats/reference.h"

#define FS_MAX_THRESHOLDS 8
#define FS_MAX_PERCENTILES 16
#define FS_MAX_FILTERS 8
#define FS_MAX_REGIONS 256
#define FS_MAX_SPOTS 4096

enum fs_filter_kind { FS_SUBSAMPLE, FS_MEDIAN3, FS_SUBTRACT_ROW_MEAN, FS_CORRECT, FS_FILTER_KINDS };

/* Members that a kind doesn't use are 0. */
struct fs_filter {
    enum fs_filter_kind kind;
    uint32_t factor;
    bool has_gain; /* if not, that of `correct` follows its flat field */
    double gain;
    double dark_level; /* where `dark` names no reference */
    char dark[FS_MAX_REFERENCE_NAME + 1], flat[FS_MAX_REFERENCE_NAME + 1];
};

struct fs_thresholds {
    bool is_list; /* the statistic `count` is then a list too */
    uint32_t count;
    double values[FS_MAX_THRESHOLDS];
};

struct fs_region {
    char name[FS_MAX_NAME + 1];
    struct fs_outline outline;
    bool has_stats;
    uint32_t stats;
    struct fs_thresholds thresholds; /* with none, the connection's */
};

/* The name of a reference is empty for none. */
struct fs_settings {
    uint32_t stats;                  /* bit i asks for fs_statistics[i] */
    struct fs_thresholds thresholds; /* with none, half of the frame's full scale */
    uint32_t block_width, block_height;
    uint32_t bins;
    bool has_range;
    double range_low, range_high; /* finite, and low < high */
    uint32_t percentile_count;
    uint32_t percentiles[FS_MAX_PERCENTILES]; /* in thousandths of a percent */
    bool has_motion_threshold;
    double motion_threshold;
    uint32_t border;
    char labels[FS_MAX_REFERENCE_NAME + 1];
    uint32_t min_area, max_spots;
    bool strict_beam; /* "clip":false, whose first round clips at FS_BEAM_CLIP */
    double clip;
    bool each_channel;
    bool has_valid;               /* if not, it follows the format */
    double valid_low, valid_high; /* infinite for null */
    char mask[FS_MAX_REFERENCE_NAME + 1];
    uint32_t filter_count;
    struct fs_filter filters[FS_MAX_FILTERS];
    bool has_stream; /* if not, the daemon names the stream after the connection */
    char stream[FS_MAX_NAME + 1];
    bool replies;
    uint32_t max_pending;
    bool drop_when_busy;
    struct fs_health_options health;
    /* The checks lie right behind the regions in use, so that a copy can end with them: see
     * fs_settings_checks() and fs_settings_bytes(). */
    uint32_t check_count, region_count;
    struct fs_region regions[FS_MAX_REGIONS];
    struct fs_check loose_checks[FS_MAX_CHECKS]; /* where they wait while the regions change */
};

/* The table of settings, as X(key, first, last, same), in the order in which they are printed.
 * - The adjacent members from `first` to `last` hold the setting.
 * - read_KEY() in protocol/requests/settings_json.c reads it, and print_KEY() in
 *   protocol/replies/settings_print.c prints it.
 * - `same`, in settings.c, compares it, where a change leaves nothing to compare the next frame with. */
// clang-format off
#define FS_SETTINGS(X) \
    X(stats,            stats,                stats,            NULL) \
    X(threshold,        thresholds,           thresholds,       NULL) \
    X(block,            block_width,          block_height,     same_block) \
    X(bins,             bins,                 bins,             NULL) \
    X(range,            has_range,            range_high,       NULL) \
    X(percentiles,      percentile_count,     percentiles,      NULL) \
    X(motion_threshold, has_motion_threshold, motion_threshold, NULL) \
    X(border,           border,               border,           NULL) \
    X(labels,           labels,               labels,           NULL) \
    X(min_area,         min_area,             min_area,         NULL) \
    X(max_spots,        max_spots,            max_spots,        NULL) \
    X(clip,             strict_beam,          clip,             NULL) \
    X(channels,         each_channel,         each_channel,     same_channels) \
    X(valid,            has_valid,            valid_high,       same_valid) \
    X(mask,             mask,                 mask,             same_mask) \
    X(filters,          filter_count,         filters,          same_filters) \
    X(regions,          region_count,         regions,          NULL) /* history.c matches each by itself */ \
    X(checks,           check_count,          check_count,      NULL) \
    X(health,           health,               health,           NULL) \
    X(stream,           has_stream,           stream,           same_stream) \
    X(replies,          replies,              replies,          NULL) \
    X(max_pending,      max_pending,          max_pending,      NULL) \
    X(when_busy,        drop_when_busy,       drop_when_busy,   NULL)
// clang-format on

#define FS_SETTING_ID(key, first, last, same) FS_SETTING_##key,
enum fs_setting { FS_SETTINGS(FS_SETTING_ID) FS_SETTING_COUNT };

/* Sets of settings have a bit for each. */
#define FS_SETTING_BIT(key) (1U << FS_SETTING_##key)
#define FS_ALL_SETTINGS ((1U << FS_SETTING_COUNT) - 1)

extern const char *const fs_filter_names[FS_FILTER_KINDS];

/* The protocol's defaults. */
void fs_settings_init(struct fs_settings *settings);

/* How much of the struct is in use. All of it is about 400 kB, so copy and keep no more than this. */
static inline size_t fs_settings_bytes(const struct fs_settings *settings)
{
    return offsetof(struct fs_settings, regions) + settings->region_count * sizeof(struct fs_region) +
           settings->check_count * sizeof(struct fs_check);
}

static inline const struct fs_check *fs_settings_checks(const struct fs_settings *settings)
{
    return (const struct fs_check *)((const char *)settings + offsetof(struct fs_settings, regions) +
                                     settings->region_count * sizeof(struct fs_region));
}

/* These change a whole struct, not a copy that ends early. The first gives the chosen settings the values of
 * another struct's. */
void fs_settings_take(struct fs_settings *settings, const struct fs_settings *from, uint32_t chosen);

/* Zeroes the chosen settings, and moves the checks to `loose_checks` until fs_settings_close(). */
void fs_settings_open(struct fs_settings *settings, uint32_t chosen);
void fs_settings_close(struct fs_settings *settings);

/* Whether a frame measured with one may be compared with a frame measured with the other. */
bool fs_settings_comparable(const struct fs_settings *a, const struct fs_settings *b);
