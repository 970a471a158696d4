#include "client/command/options/regions.h"

#include "client/command/options/json_argument.h"

#include <stdlib.h>
#include <string.h>

/* In NAME=VALUE the name may hold '=' too. */
static const char *value_of(const char *argument)
{
    const char *equals = strrchr(argument, '=');
    return equals ? equals + 1 : NULL;
}

static cJSON *add_region(cJSON *settings, const char *argument)
{
    return fs_add_named(settings, "regions", argument, value_of(argument) - 1 - argument);
}

static cJSON *add_rectangle(cJSON *settings, const char *argument)
{
    static const char *const keys[] = {"x", "y", "width", "height"};
    double numbers[4];
    if (!value_of(argument) || fs_split_numbers(value_of(argument), ",xX", numbers, 4) != 4)
        return NULL;
    cJSON *region = add_region(settings, argument);
    for (size_t i = 0; i < FS_COUNT(keys); i++)
        fs_put(region, keys[i], cJSON_CreateNumber(numbers[i]));
    return region;
}

bool fs_read_rectangle(const struct fs_option *option, const char *argument)
{
    return add_rectangle(option->target, argument);
}

bool fs_read_ellipse(const struct fs_option *option, const char *argument)
{
    cJSON *region = add_rectangle(option->target, argument);
    return region && fs_put(region, "shape", cJSON_CreateString("ellipse"));
}

bool fs_read_polygon(const struct fs_option *option, const char *argument)
{
    /* Corners get pasted from SVG, JSON and Python. */
    static const char separators[] = ",;: ()[]";
    if (!value_of(argument))
        return false;
    cJSON *corners = fs_need(cJSON_CreateArray());
    fs_put(add_region(option->target, argument), "polygon", corners);
    char *copy = fs_need(strdup(value_of(argument))), *rest = NULL;
    char *x = strtok_r(copy, separators, &rest);
    for (; x; x = strtok_r(NULL, separators, &rest)) {
        const char *y = strtok_r(NULL, separators, &rest);
        double corner[2];
        if (!y || !fs_split_numbers(x, "", &corner[0], 1) || !fs_split_numbers(y, "", &corner[1], 1))
            break;
        cJSON_AddItemToArray(corners, fs_need(cJSON_CreateDoubleArray(corner, 2)));
    }
    bool whole = !x;
    free(copy);
    return whole;
}

static cJSON *find_region(const struct fs_option *option, const char *argument)
{
    int length = (int)(value_of(argument) - 1 - argument);
    cJSON *region;
    cJSON_ArrayForEach (region, fs_member(option->target, "regions")) {
        const char *name = fs_string(region, "name");
        if (cJSON_IsObject(region) && strncmp(name, argument, length) == 0 && !name[length])
            return region;
    }
    fs_die(FS_EXIT_USAGE, "--%s must follow the --region, --ellipse or --polygon named \"%.*s\"",
           option->name, length, argument);
}

bool fs_read_region_stats(const struct fs_option *option, const char *argument)
{
    return value_of(argument) &&
           fs_put(find_region(option, argument), "stats", fs_argument_names(value_of(argument)));
}

bool fs_read_region_threshold(const struct fs_option *option, const char *argument)
{
    cJSON *region = value_of(argument) ? find_region(option, argument) : NULL;
    cJSON *threshold = region ? fs_argument_number_or_list(value_of(argument)) : NULL;
    return threshold && fs_put(region, "threshold", threshold);
}
