#include "protocol/requests/settings_json.h"

#include "protocol/requests/check_json.h"
#include "protocol/requests/region_json.h"
#include "stats/statistics.h"

#include <math.h>
#include <string.h>

typedef bool value_reader(struct fs_settings *settings, const cJSON *value, struct fs_error *error);

static bool read_items(struct fs_settings *settings, const cJSON *value, int least, int most,
                       value_reader *read_item, struct fs_error *error)
{
    if (!fs_json_list(value, value->string, least, most, error))
        return false;
    for (const cJSON *item = value->child; item; item = item->next)
        if (!read_item(settings, item, error))
            return false;
    return true;
}

static bool read_stats(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_stats_read(&settings->stats, value, error);
}

static bool read_threshold(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_thresholds_read(&settings->thresholds, value, error);
}

static bool read_block(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    bool pair = cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2;
    if (!pair && !cJSON_IsNumber(value))
        return fs_json_refuse(value, "block", "a number or [width,height]", error);
    return fs_json_whole32(pair ? value->child : value, "block", 1, FS_MAX_SIDE, &settings->block_width,
                           error) &&
           fs_json_whole32(pair ? value->child->next : value, "block", 1, FS_MAX_SIDE,
                           &settings->block_height, error);
}

static bool read_bins(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_whole32(value, "bins", 1, 65536, &settings->bins, error);
}

static bool read_range(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    settings->has_range = true;
    settings->range_low = cJSON_GetNumberValue(cJSON_GetArrayItem(value, 0));
    settings->range_high = cJSON_GetNumberValue(cJSON_GetArrayItem(value, 1));
    double span = settings->range_high - settings->range_low;
    return (cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2 && isfinite(span) && span > 0) ||
           fs_json_refuse(value, "range", "[low,high], with low below high and a finite span", error);
}

static bool add_percentile(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    double percent = cJSON_GetNumberValue(value), thousandths = round(percent * 1000);
    if (!(percent >= 0 && percent <= 100 && fabs(percent * 1000 - thousandths) < 1e-6))
        return fs_json_refuse(value, "percentiles", "numbers from 0 to 100 with up to three decimals", error);
    settings->percentiles[settings->percentile_count++] = (uint32_t)thousandths;
    return true;
}

static bool read_percentiles(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_items(settings, value, 1, FS_MAX_PERCENTILES, add_percentile, error);
}

static bool read_motion_threshold(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    settings->has_motion_threshold = true;
    settings->motion_threshold = cJSON_GetNumberValue(value);
    return (isfinite(settings->motion_threshold) && settings->motion_threshold >= 0) ||
           fs_json_refuse(value, "motion_threshold", "a finite number from 0 up", error);
}

static bool read_border(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_whole32(value, "border", 1, FS_MAX_SIDE, &settings->border, error);
}

static bool read_labels(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_reference_name(value, "labels", settings->labels, error);
}

static bool read_min_area(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_whole32(value, "min_area", 1, UINT32_MAX, &settings->min_area, error);
}

static bool read_max_spots(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_whole32(value, "max_spots", 0, FS_MAX_SPOTS, &settings->max_spots, error);
}

static bool read_clip(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    settings->strict_beam = cJSON_IsFalse(value);
    settings->clip = settings->strict_beam ? FS_BEAM_CLIP : cJSON_GetNumberValue(value);
    return (isfinite(settings->clip) && settings->clip >= 0) ||
           fs_json_refuse(value, "clip", "a finite number from 0 up, or false", error);
}

/* NaN if it is neither null nor a finite number. */
static double valid_end(const cJSON *end, double open)
{
    double number = cJSON_GetNumberValue(end);
    return cJSON_IsNull(end) ? open : isfinite(number) ? number : NAN;
}

static bool read_valid(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    settings->has_valid = true;
    settings->valid_low = valid_end(cJSON_GetArrayItem(value, 0), -INFINITY);
    settings->valid_high = valid_end(cJSON_GetArrayItem(value, 1), INFINITY);
    return (cJSON_IsArray(value) && cJSON_GetArraySize(value) == 2 &&
            settings->valid_low <= settings->valid_high) ||
           fs_json_refuse(value, "valid",
                          "[low,high], each a finite number or null, with low no more than high", error);
}

static bool read_mask(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_reference_name(value, "mask", settings->mask, error);
}

static bool read_switch(const cJSON *value, const char *off, const char *on, bool *is_on,
                        struct fs_error *error)
{
    unsigned index;
    bool ok = fs_json_choice(value, value->string, (const char *[]){off, on}, 2, &index, error);
    *is_on = index == 1;
    return ok;
}

static bool read_channels(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_switch(value, "luma", "each", &settings->each_channel, error);
}

static bool read_operands(struct fs_filter *filter, const cJSON *value, struct fs_error *error)
{
    const cJSON *dark = fs_json_member(value, "dark"), *flat = fs_json_member(value, "flat");
    if (flat && !cJSON_IsNull(flat) && !fs_json_reference_name(flat, "flat", filter->flat, error))
        return false;
    if (!dark || cJSON_IsNull(dark))
        return true;
    if (cJSON_IsString(dark))
        return fs_json_reference_name(dark, "dark", filter->dark, error);
    filter->dark_level = cJSON_GetNumberValue(dark);
    return isfinite(filter->dark_level) ||
           fs_json_refuse(dark, "dark", "a finite number or the name of a reference", error);
}

static bool read_filter(struct fs_filter *filter, const cJSON *value, struct fs_error *error)
{
    static const char *const keys[FS_FILTER_KINDS][5] = {[FS_SUBSAMPLE] = {"name", "factor"},
                                                         [FS_MEDIAN3] = {"name"},
                                                         [FS_SUBTRACT_ROW_MEAN] = {"name", "gain"},
                                                         [FS_CORRECT] = {"name", "dark", "flat", "gain"}};
    bool bare = !cJSON_IsObject(value);
    unsigned kind;
    if (!fs_json_choice(bare ? value : fs_json_member(value, "name"), "name", fs_filter_names,
                        FS_FILTER_KINDS, &kind, error) ||
        (!bare && !fs_json_check_keys(value, fs_filter_names[kind], keys[kind], error)))
        return false;
    filter->kind = kind;
    filter->factor = kind == FS_SUBSAMPLE ? 2 : 0;
    filter->gain = kind == FS_SUBTRACT_ROW_MEAN ? 1 : 0;
    const cJSON *factor = bare ? NULL : fs_json_member(value, "factor"),
                *gain = bare ? NULL : fs_json_member(value, "gain");
    if (kind == FS_CORRECT) {
        gain = cJSON_IsNull(gain) ? NULL : gain;
        filter->has_gain = gain;
    }
    return (bare || read_operands(filter, value, error)) &&
           (!factor || fs_json_whole32(factor, "factor", 2, 64, &filter->factor, error)) &&
           (!gain || fs_json_finite(gain, "gain", &filter->gain, error));
}

static bool add_filter(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    uint32_t index = settings->filter_count++;
    return read_filter(&settings->filters[index], value, error) ||
           fs_error_locate(error, "filters[%u]", index);
}

static bool read_filters(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_items(settings, value, 0, FS_MAX_FILTERS, add_filter, error);
}

static bool add_region(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    uint32_t index = settings->region_count++;
    struct fs_region *region = &settings->regions[index];
    *region = (struct fs_region){0};
    if (!fs_region_read(region, value, error))
        return fs_error_locate(error, "regions[%u]", index);
    for (uint32_t i = 0; i < index; i++)
        if (strcmp(settings->regions[i].name, region->name) == 0)
            return fs_fail(error, FS_BAD_REQUEST, "two of \"regions\" have the name \"%s\"", region->name);
    return true;
}

static bool read_regions(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_items(settings, value, 0, FS_MAX_REGIONS, add_region, error);
}

static bool add_check(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    uint32_t index = settings->check_count++;
    struct fs_check *check = memset(&settings->loose_checks[index], 0, sizeof *check);
    if (!fs_check_read(check, value, error))
        return fs_error_locate(error, "checks[%u]", index);
    for (uint32_t i = 0; i < index; i++)
        if (strcmp(settings->loose_checks[i].name, check->name) == 0)
            return fs_fail(error, FS_BAD_REQUEST, "two of \"checks\" have the name \"%s\"", check->name);
    return true;
}

static bool read_checks(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_items(settings, value, 0, FS_MAX_CHECKS, add_check, error);
}

static bool read_health(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_health_options_read(&settings->health, value, error);
}

static bool read_stream(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    settings->has_stream = true;
    return fs_json_string(value, "stream", settings->stream, sizeof settings->stream, error);
}

static bool read_replies(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_boolean(value, "replies", &settings->replies, error);
}

static bool read_max_pending(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return fs_json_whole32(value, "max_pending", 1, 1024, &settings->max_pending, error);
}

static bool read_when_busy(struct fs_settings *settings, const cJSON *value, struct fs_error *error)
{
    return read_switch(value, "wait", "drop", &settings->drop_when_busy, error);
}

#define READER(key, first, last, same) {#key, read_##key},

static const struct {
    const char *key;
    value_reader *read; /* finds its members zeroed */
} readers[] = {FS_SETTINGS(READER)};

struct fs_named_settings fs_settings_named(const cJSON *object)
{
    struct fs_named_settings named = {0};
    for (enum fs_setting setting = 0; setting < FS_SETTING_COUNT; setting++) {
        const cJSON *value = fs_json_member(object, readers[setting].key);
        if (value)
            *(cJSON_IsNull(value) ? &named.nulls : &named.given) |= 1U << setting;
    }
    return named;
}

static bool read_given(struct fs_settings *settings, const cJSON *object, bool is_set, struct fs_error *error)
{
    const char *keys[FS_SETTING_COUNT + 2] = {[FS_SETTING_COUNT] = is_set ? "op" : NULL};
    for (enum fs_setting setting = 0; setting < FS_SETTING_COUNT; setting++)
        keys[setting] = readers[setting].key;
    if (!fs_json_check_keys(object, is_set ? "set" : "\"settings\"", keys, error))
        return false;

    uint32_t given = fs_settings_named(object).given;
    fs_settings_open(settings, given);
    for (enum fs_setting setting = 0; setting < FS_SETTING_COUNT; setting++)
        if (given & 1U << setting &&
            !readers[setting].read(settings, fs_json_member(object, readers[setting].key), error))
            return false;
    fs_settings_close(settings);
    return true;
}

bool fs_settings_apply(struct fs_settings *settings, const struct fs_settings *base, const cJSON *object,
                       struct fs_error *error)
{
    const char *op = cJSON_GetStringValue(fs_json_member(object, "op"));
    if (!read_given(settings, object, op && strcmp(op, "set") == 0, error))
        return false;
    if (base != settings)
        fs_settings_take(settings, base, fs_settings_named(object).nulls);
    if (!settings->replies && fs_settings_ask_for(settings, FS_STAT_IMAGE))
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"image\" in \"stats\" needs \"replies\": watchers don't get it");
    return true;
}

bool fs_settings_read_tuned(struct fs_settings *settings, const cJSON *object, struct fs_error *error)
{
    const uint32_t senders_own = FS_SETTING_BIT(stream) | FS_SETTING_BIT(replies) |
                                 FS_SETTING_BIT(max_pending) | FS_SETTING_BIT(when_busy);
    fs_settings_init(settings);
    if (!read_given(settings, object, false, error))
        return false;
    struct fs_named_settings named = fs_settings_named(object);
    uint32_t refused = (named.given | named.nulls) & senders_own;
    if (refused)
        return fs_fail(error, FS_BAD_REQUEST, "\"%s\" can't be tuned: it is the sender's own",
                       readers[__builtin_ctz(refused)].key);
    return !fs_settings_ask_for(settings, FS_STAT_IMAGE) ||
           fs_fail(error, FS_BAD_REQUEST,
                   "tuned \"stats\" can't hold \"image\": to see the picture, \"record\" the stream");
}
