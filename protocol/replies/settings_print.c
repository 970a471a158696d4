#include "protocol/replies/settings_print.h"

#include "protocol/replies/digits.h"
#include "stats/statistics.h"

#include <cJSON.h>
#include <math.h>

/* Adds an item to an object, or with no key to a list. If memory ran out, the parent becomes NULL. */
static void add(cJSON **parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObjectCS(*parent, key, item) : cJSON_AddItemToArray(*parent, item))
        return;
    cJSON_Delete(item);
    cJSON_Delete(*parent);
    *parent = NULL;
}

/* cJSON may drop a last digit, and a stored threshold must come back as it was. */
static cJSON *create_exact(double value)
{
    char text[FS_WRITE_SLACK];
    fs_write_exact(text, value);
    return isfinite(value) ? cJSON_CreateRaw(text) : cJSON_CreateNull();
}

static cJSON *create_list(const double *values, uint32_t count)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < count; i++)
        add(&list, NULL, create_exact(values[i]));
    return list;
}

static cJSON *create_pair(double first, double second)
{
    return create_list((double[]){first, second}, 2);
}

static cJSON *create_name(const char *reference)
{
    return *reference ? cJSON_CreateString(reference) : cJSON_CreateNull();
}

static cJSON *create_stats(uint32_t stats)
{
    cJSON *list = cJSON_CreateArray();
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (stats & 1U << id)
            add(&list, NULL, cJSON_CreateString(fs_statistics[id].name));
    return list;
}

static cJSON *create_thresholds(const struct fs_thresholds *thresholds)
{
    if (!thresholds->count)
        return cJSON_CreateNull();
    if (!thresholds->is_list)
        return create_exact(thresholds->values[0]);
    return create_list(thresholds->values, thresholds->count);
}

static cJSON *print_stats(const struct fs_settings *settings)
{
    return create_stats(settings->stats);
}

static cJSON *print_threshold(const struct fs_settings *settings)
{
    return create_thresholds(&settings->thresholds);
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
    return settings->has_motion_threshold ? create_exact(settings->motion_threshold) : cJSON_CreateNull();
}

static cJSON *print_channels(const struct fs_settings *settings)
{
    return cJSON_CreateString(settings->each_channel ? "each" : "luma");
}

static cJSON *print_border(const struct fs_settings *settings)
{
    return cJSON_CreateNumber(settings->border);
}

static cJSON *print_labels(const struct fs_settings *settings)
{
    return create_name(settings->labels);
}

static cJSON *print_min_area(const struct fs_settings *settings)
{
    return cJSON_CreateNumber(settings->min_area);
}

static cJSON *print_max_spots(const struct fs_settings *settings)
{
    return cJSON_CreateNumber(settings->max_spots);
}

static cJSON *print_clip(const struct fs_settings *settings)
{
    return settings->strict_beam ? cJSON_CreateFalse() : create_exact(settings->clip);
}

static cJSON *print_valid(const struct fs_settings *settings)
{
    return settings->has_valid ? create_pair(settings->valid_low, settings->valid_high) : cJSON_CreateNull();
}

static cJSON *print_mask(const struct fs_settings *settings)
{
    return create_name(settings->mask);
}

static cJSON *create_filter(const struct fs_filter *filter)
{
    cJSON *object = cJSON_CreateObject();
    add(&object, "name", cJSON_CreateString(fs_filter_names[filter->kind]));
    if (filter->kind == FS_SUBSAMPLE)
        add(&object, "factor", cJSON_CreateNumber(filter->factor));
    if (filter->kind == FS_CORRECT)
        add(&object, "dark", *filter->dark ? create_name(filter->dark) : create_exact(filter->dark_level));
    if (*filter->flat)
        add(&object, "flat", create_name(filter->flat));
    if (filter->kind == FS_SUBTRACT_ROW_MEAN || filter->has_gain)
        add(&object, "gain", create_exact(filter->gain));
    return object;
}

static cJSON *print_filters(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->filter_count; i++)
        add(&list, NULL, create_filter(&settings->filters[i]));
    return list;
}

static void add_outline(cJSON **region, const struct fs_outline *outline)
{
    if (outline->kind == FS_POLYGON) {
        cJSON *corners = cJSON_CreateArray();
        for (uint32_t i = 0; i < outline->corner_count; i++)
            add(&corners, NULL, create_pair(outline->corners[i].x, outline->corners[i].y));
        add(region, "polygon", corners);
        return;
    }
    add(region, "x", cJSON_CreateNumber(outline->bounds.x));
    add(region, "y", cJSON_CreateNumber(outline->bounds.y));
    add(region, "width", cJSON_CreateNumber(outline->bounds.width));
    add(region, "height", cJSON_CreateNumber(outline->bounds.height));
    if (outline->kind == FS_ELLIPSE)
        add(region, "shape", cJSON_CreateString("ellipse"));
}

static cJSON *create_region(const struct fs_region *region)
{
    cJSON *object = cJSON_CreateObject();
    add(&object, "name", cJSON_CreateString(region->name));
    add_outline(&object, &region->outline);
    if (region->has_stats)
        add(&object, "stats", create_stats(region->stats));
    if (region->thresholds.count)
        add(&object, "threshold", create_thresholds(&region->thresholds));
    return object;
}

static cJSON *print_regions(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->region_count; i++)
        add(&list, NULL, create_region(&settings->regions[i]));
    return list;
}

static cJSON *create_path(const struct fs_path *path)
{
    struct fs_path dotted = *path;
    cJSON *list = path->is_list ? cJSON_CreateArray() : NULL;
    for (size_t i = 0, at = 0; i < path->count; at += strlen(path->keys + at) + 1, i++) {
        if (path->is_list)
            add(&list, NULL,
                (path->numbers & 1U << i ? cJSON_CreateRaw : cJSON_CreateString)(path->keys + at));
        else if (i)
            dotted.keys[at - 1] = '.';
    }
    return path->is_list ? list : cJSON_CreateString(dotted.keys);
}

static cJSON *create_check(const struct fs_check *check)
{
    cJSON *object = cJSON_CreateObject();
    add(&object, "name", cJSON_CreateString(check->name));
    add(&object, "figure", create_path(&check->figure));
    if (isfinite(check->min))
        add(&object, "min", create_exact(check->min));
    if (isfinite(check->max))
        add(&object, "max", create_exact(check->max));
    if (check->is_alarm)
        add(&object, "for", create_exact(check->seconds));
    return object;
}

static cJSON *print_checks(const struct fs_settings *settings)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < settings->check_count; i++)
        add(&list, NULL, create_check(&fs_settings_checks(settings)[i]));
    return list;
}

static cJSON *print_health(const struct fs_settings *settings)
{
    const struct fs_health_options *health = &settings->health;
    if (!health->on)
        return cJSON_CreateFalse();
    cJSON *object = cJSON_CreateObject(), *ignored = cJSON_CreateArray();
    add(&object, "for", create_exact(health->seconds));
    add(&object, "frozen", create_exact(health->frozen_seconds));
    add(&object, "offline", create_exact(health->offline_seconds));
    for (enum fs_health_alarm alarm = 0; alarm < FS_HEALTH_ALARMS; alarm++)
        if (health->ignored & 1U << alarm)
            add(&ignored, NULL, cJSON_CreateString(fs_health_alarm_names[alarm]));
    add(&object, "ignore", ignored);
    return object;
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

char *fs_settings_print(const struct fs_settings *settings, uint32_t chosen)
{
    cJSON *root = cJSON_CreateObject();
    for (size_t i = 0; i < FS_COUNT(printers); i++)
        if (chosen & 1U << i)
            add(&root, printers[i].key, printers[i].print(settings));
    char *text = root ? cJSON_PrintUnformatted(root) : NULL;
    cJSON_Delete(root);
    return text;
}
