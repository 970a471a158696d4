#include "client/command/send/columns.h"

#include "client/command/options/checks.h"
#include "health/health.h"
#include "stats/statistics.h"

#include <stdlib.h>
#include <string.h>

enum { BOX_NUMBERS = 4 };

/* The child lasts until its parent gets another. */
static struct fs_column *add(struct fs_column *parent, const char *key)
{
    parent->children = fs_need(reallocarray(parent->children, parent->child_count + 1, sizeof *parent));
    parent->children[parent->child_count] = (struct fs_column){.key = fs_need(strdup(key))};
    return &parent->children[parent->child_count++];
}

static void add_all(struct fs_column *parent, const char *const *keys)
{
    for (; *keys; keys++)
        add(parent, *keys);
}

static void add_entries(struct fs_column *list, int count)
{
    for (int i = 0; i < count; i++) {
        char key[16];
        snprintf(key, sizeof key, "%d", i);
        add(list, key);
    }
}

/* A list whose length follows the frame stays one column. */
static void add_statistic(struct fs_column *window, enum fs_statistic_id id, const cJSON *settings,
                          const cJSON *threshold)
{
    const struct fs_statistic *statistic = &fs_statistics[id];
    struct fs_column *figure = add(window, statistic->name);
    if (statistic->shape == FS_SHAPE_LIST)
        add_entries(figure, cJSON_GetArraySize(id == FS_STAT_COUNT ? threshold
                                                                   : fs_member(settings, statistic->name)));
    if (statistic->shape != FS_SHAPE_RECORD && statistic->shape != FS_SHAPE_SPOTS)
        return;
    for (uint32_t i = 0; i < fs_field_count(statistic); i++) {
        const char *key = statistic->fields[i].key;
        add_entries(add(figure, key), strcmp(key, "box") == 0 ? BOX_NUMBERS : 0);
    }
    if (statistic->shape == FS_SHAPE_SPOTS)
        add(figure, "list");
}

static const cJSON *in_force(const cJSON *settings, const cJSON *region, const char *key)
{
    const cJSON *own = fs_member(region, key);
    return own && !cJSON_IsNull(own) ? own : fs_member(settings, key);
}

/* `region` is NULL for the whole plane. */
static void add_figures(struct fs_column *window, const cJSON *settings, const cJSON *region)
{
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (fs_lists(in_force(settings, region, "stats"), fs_statistics[id].name) &&
            !(region && id == FS_STAT_IMAGE))
            add_statistic(window, id, settings, in_force(settings, region, "threshold"));
    add(window, "invalid");
}

static struct fs_column *add_window(struct fs_column *parent, const char *name)
{
    struct fs_column *window = add(parent, name);
    add_all(window, (const char *[]){"width", "height", NULL});
    return window;
}

static void add_plane(struct fs_column *plane, const cJSON *settings)
{
    add_figures(plane, settings, NULL);
    const cJSON *regions = fs_member(settings, "regions"), *region;
    if (!cJSON_GetArraySize(regions))
        return;
    struct fs_column *named = add(plane, "regions");
    cJSON_ArrayForEach (region, regions)
        add_figures(add_window(named, fs_string(region, "name")), settings, region);
}

static void add_health(struct fs_column *health)
{
    for (size_t i = 0; i < FS_HEALTH_FIGURES; i++)
        add(health, fs_health_figure_names[i]);
}

static size_t number(struct fs_column *column, size_t next) // NOLINT(misc-no-recursion)
{
    column->index = next;
    for (size_t i = 0; i < column->child_count; i++)
        next = number(&column->children[i], next);
    return next + !column->child_count;
}

size_t fs_columns_choose(struct fs_column *root, const cJSON *settings, const cJSON *channels)
{
    add_all(root, (const char *[]){"file", "type", "stream", "seq", "index", "id", "number", "missed",
                                   "captured", "time", "revision", "width", "height", NULL});
    if (cJSON_GetArraySize(fs_member(settings, "checks")))
        add_all(root, (const char *[]){"pass", "failed", NULL});
    if (fs_has_alarms(settings))
        add(root, "alarms");
    if (fs_has_health(settings))
        add_health(add(root, "health"));
    if (strcmp(fs_string(settings, "channels"), "each") != 0) {
        if (fs_lists(fs_member(settings, "filters"), "subsample"))
            add_entries(add(root, "filtered"), 2);
        add_plane(root, settings);
    } else if (channels) {
        struct fs_column *named = add(root, "channels");
        for (const cJSON *channel = channels->child; channel; channel = channel->next)
            add_plane(add_window(named, channel->string), settings);
    }
    add_all(root, (const char *[]){"warning", "code", "message", "fatal", NULL});
    return number(root, 0);
}

void fs_columns_destroy(struct fs_column *column) // NOLINT(misc-no-recursion)
{
    for (size_t i = 0; i < column->child_count; i++)
        fs_columns_destroy(&column->children[i]);
    free(column->children);
    free(column->key);
}

const struct fs_column *fs_column_child(const struct fs_column *parent, const char *key)
{
    for (size_t i = 0; parent && i < parent->child_count; i++)
        if (strcmp(parent->children[i].key, key) == 0)
            return &parent->children[i];
    return NULL;
}
