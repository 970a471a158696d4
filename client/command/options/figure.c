#include "client/command/options/figure.h"

#include "stats/statistics.h"

#include <stdlib.h>
#include <string.h>

/* Of the first key of a dotted path: the longest of the regions' names that fits, or up to a dot. */
static size_t key_length(const char *path, const cJSON *regions)
{
    size_t longest = strcspn(path, ".");
    const cJSON *region;
    cJSON_ArrayForEach (region, regions) {
        const char *name = fs_string(region, "name");
        size_t length = strlen(name);
        if (length > longest && strncmp(path, name, length) == 0 && path[length] == '.')
            longest = length;
    }
    return longest;
}

cJSON *fs_figure_keys(const cJSON *figure, const cJSON *regions)
{
    if (cJSON_IsArray(figure))
        return fs_need(cJSON_Duplicate(figure, true));
    cJSON *keys = fs_need(cJSON_CreateArray());
    bool names_region = false;
    for (const char *path = cJSON_GetStringValue(figure); path;) {
        size_t length = key_length(path, names_region ? regions : NULL);
        char *key = fs_need(strndup(path, length));
        cJSON_AddItemToArray(keys, fs_need(cJSON_CreateString(key)));
        names_region = strcmp(key, "regions") == 0;
        free(key);
        path = path[length] ? path + length + 1 : NULL;
    }
    return keys;
}

static bool is_key(const cJSON *key, const char *text)
{
    return key && cJSON_IsString(key) && strcmp(key->valuestring, text) == 0;
}

/* Moves past a group's key, and the name of its member. */
static const cJSON *skip(const cJSON *key, const char *group)
{
    return is_key(key, group) && key->next ? key->next->next : key;
}

const char *fs_figure_region(const cJSON *keys)
{
    const cJSON *key = skip(keys->child, "channels");
    return is_key(key, "regions") ? cJSON_GetStringValue(key->next) : NULL;
}

const char *fs_figure_statistic(const cJSON *keys)
{
    const cJSON *key = skip(skip(keys->child, "channels"), "regions");
    for (size_t i = 0; i < FS_STATISTICS; i++)
        if (is_key(key, fs_statistics[i].name))
            return fs_statistics[i].name;
    return NULL;
}
