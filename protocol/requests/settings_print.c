#include "protocol/requests/settings_json.h"

#include "stats/statistics.h"

#include <cJSON.h>

/* Adds an item to an object, or with no key to a list. If memory ran out, the parent becomes NULL. */
static void add(cJSON **parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObjectCS(*parent, key, item) : cJSON_AddItemToArray(*parent, item))
        return;
    cJSON_Delete(item);
    cJSON_Delete(*parent);
    *parent = NULL;
}

static cJSON *create_pair(double first, double second)
{
    return cJSON_CreateDoubleArray((double[]){first, second}, 2);
}

static cJSON *print_stats(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (fs_settings_ask_for(settings, id))
            add(&list, NULL, cJSON_CreateString(fs_statistics[id].name));
    return list;
}

static cJSON *print_threshold(const struct fs_settings *settings)
{
    if (!settings->threshold_count)
        return cJSON_CreateNull();
    if (!settings->threshold_is_list)
        return cJSON_CreateNumber(settings->thresholds[0]);
    return cJSON_CreateDoubleArray(settings->thresholds, (int)settings->threshold_count);
}

static cJSON *print_block(const struct fs_settings *settings)
{
    uint32_t width = settings->block_width, height = settings->block_height;
    return width == height ? cJSON_CreateNumber(width) : create_pair(width, height);
}

static cJSON *print_bins(const struct fs_settings *settings)
{
    return cJSON_CreateNumber(settings->bins);
}

static cJSON *print_range(const struct fs_settings *settings)
{
    return settings->has_range ? create_pair(settings->range_low, settings->range_high) : cJSON_CreateNull();
}

static cJSON *print_percentiles(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->percentile_count; i++)
        add(&list, NULL, cJSON_CreateNumber(settings->percentiles[i] / 1000.0));
    return list;
}

static cJSON *print_motion_threshold(const struct fs_settings *settings)
{
    return settings->has_motion_threshold ? cJSON_CreateNumber(settings->motion_threshold)
                                          : cJSON_CreateNull();
}

static cJSON *print_channels(const struct fs_settings *settings)
{
    return cJSON_CreateString(settings->each_channel ? "each" : "luma");
}

static cJSON *create_filter(const struct fs_filter *filter)
{
    cJSON *object = cJSON_CreateObject();
    add(&object, "name", cJSON_CreateString(fs_filter_names[filter->kind]));
    if (filter->kind == FS_SUBSAMPLE)
        add(&object, "factor", cJSON_CreateNumber(filter->factor));
    if (filter->kind == FS_SUBTRACT_ROW_MEAN)
        add(&object, "gain", cJSON_CreateNumber(filter->gain));
    return object;
}

static cJSON *print_filters(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->filter_count; i++)
        add(&list, NULL, create_filter(&settings->filters[i]));
    return list;
}

static cJSON *create_region(const struct fs_region *region)
{
    cJSON *object = cJSON_CreateObject();
    add(&object, "name", cJSON_CreateString(region->name));
    add(&object, "x", cJSON_CreateNumber(region->rectangle.x));
    add(&object, "y", cJSON_CreateNumber(region->rectangle.y));
    add(&object, "width", cJSON_CreateNumber(region->rectangle.width));
    add(&object, "height", cJSON_CreateNumber(region->rectangle.height));
    return object;
}

static cJSON *print_regions(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->region_count; i++)
        add(&list, NULL, create_region(&settings->regions[i]));
    return list;
}

static cJSON *print_stream(const struct fs_settings *settings)
{
    bool named = settings->has_stream || settings->stream[0];
    return named ? cJSON_CreateString(settings->stream) : cJSON_CreateNull();
}

static cJSON *print_replies(const struct fs_settings *settings)
{
    return cJSON_CreateBool(settings->replies);
}

static cJSON *print_max_pending(const struct fs_settings *settings)
{
    return cJSON_CreateNumber(settings->max_pending);
}

static cJSON *print_when_busy(const struct fs_settings *settings)
{
    return cJSON_CreateString(settings->drop_when_busy ? "drop" : "wait");
}

#define PRINTER(key, first, last, same) {#key, print_##key},

static const struct {
    const char *key;
    cJSON *(*print)(const struct fs_settings *settings); /* NULL if memory ran out */
} printers[] = {FS_SETTINGS(PRINTER)};

char *fs_settings_print(const struct fs_settings *settings)
{
    cJSON *root = cJSON_CreateObject();
    for (size_t i = 0; i < FS_COUNT(printers); i++)
        add(&root, printers[i].key, printers[i].print(settings));
    char *text = root ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(root);
    return text;
}
