#include "protocol/requests/settings_json.h"

#include "stats/statistics.h"

#include <cJSON.h>

/* Adds an item to an object, or with no key to a list, and returns it. If memory ran out it clears `ok`. */
static cJSON *add(cJSON *parent, const char *key, cJSON *item, bool *ok)
{
    if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    *ok = false;
    return NULL;
}

static cJSON *create_pair(double first, double second)
{
    return cJSON_CreateDoubleArray((double[]){first, second}, 2);
}

static cJSON *create_threshold(const struct fs_settings *settings)
{
    if (!settings->threshold_count)
        return cJSON_CreateNull();
    if (!settings->threshold_is_list)
        return cJSON_CreateNumber(settings->thresholds[0]);
    return cJSON_CreateDoubleArray(settings->thresholds, (int)settings->threshold_count);
}

static void add_measures(cJSON *root, const struct fs_settings *settings, bool *ok)
{
    cJSON *stats = add(root, "stats", cJSON_CreateArray(), ok);
    for (unsigned i = 0; i < FS_STATISTICS; i++)
        if (settings->stats & 1U << i)
            add(stats, NULL, cJSON_CreateString(fs_statistics[i].name), ok);
    add(root, "threshold", create_threshold(settings), ok);
    uint32_t width = settings->block_width, height = settings->block_height;
    add(root, "block", width == height ? cJSON_CreateNumber(width) : create_pair(width, height), ok);
    add(root, "bins", cJSON_CreateNumber(settings->bins), ok);
    add(root, "range",
        settings->has_range ? create_pair(settings->range_low, settings->range_high) : cJSON_CreateNull(),
        ok);
    cJSON *percentiles = add(root, "percentiles", cJSON_CreateArray(), ok);
    for (uint32_t i = 0; i < settings->percentile_count; i++)
        add(percentiles, NULL, cJSON_CreateNumber(settings->percentiles[i] / 1000.0), ok);
    add(root, "motion_threshold",
        settings->has_motion_threshold ? cJSON_CreateNumber(settings->motion_threshold) : cJSON_CreateNull(),
        ok);
}

static void add_filter(cJSON *list, const struct fs_filter *filter, bool *ok)
{
    cJSON *object = add(list, NULL, cJSON_CreateObject(), ok);
    add(object, "name", cJSON_CreateString(fs_filter_names[filter->kind]), ok);
    if (filter->kind == FS_SUBSAMPLE)
        add(object, "factor", cJSON_CreateNumber(filter->factor), ok);
    if (filter->kind == FS_SUBTRACT_ROW_MEAN)
        add(object, "gain", cJSON_CreateNumber(filter->gain), ok);
}

static void add_region(cJSON *list, const struct fs_region *region, bool *ok)
{
    cJSON *object = add(list, NULL, cJSON_CreateObject(), ok);
    add(object, "name", cJSON_CreateString(region->name), ok);
    add(object, "x", cJSON_CreateNumber(region->rectangle.x), ok);
    add(object, "y", cJSON_CreateNumber(region->rectangle.y), ok);
    add(object, "width", cJSON_CreateNumber(region->rectangle.width), ok);
    add(object, "height", cJSON_CreateNumber(region->rectangle.height), ok);
}

static void add_planes(cJSON *root, const struct fs_settings *settings, bool *ok)
{
    add(root, "channels", cJSON_CreateString(settings->each_channel ? "each" : "luma"), ok);
    cJSON *filters = add(root, "filters", cJSON_CreateArray(), ok);
    for (uint32_t i = 0; i < settings->filter_count; i++)
        add_filter(filters, &settings->filters[i], ok);
    cJSON *regions = add(root, "regions", cJSON_CreateArray(), ok);
    for (uint32_t i = 0; i < settings->region_count; i++)
        add_region(regions, &settings->regions[i], ok);
}

static void add_delivery(cJSON *root, const struct fs_settings *settings, bool *ok)
{
    bool named = settings->has_stream || settings->stream[0];
    add(root, "stream", named ? cJSON_CreateString(settings->stream) : cJSON_CreateNull(), ok);
    add(root, "replies", cJSON_CreateBool(settings->replies), ok);
    add(root, "max_pending", cJSON_CreateNumber(settings->max_pending), ok);
    add(root, "when_busy", cJSON_CreateString(settings->drop_when_busy ? "drop" : "wait"), ok);
}

char *fs_settings_print(const struct fs_settings *settings)
{
    bool ok = true;
    cJSON *root = cJSON_CreateObject();
    add_measures(root, settings, &ok);
    add_planes(root, settings, &ok);
    add_delivery(root, settings, &ok);
    char *text = ok ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(root);
    return text;
}
