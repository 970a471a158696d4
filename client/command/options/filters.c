#include "client/command/options/filters.h"

#include "client/command/options/json_argument.h"

#include <stdlib.h>
#include <string.h>

/* In the order of their values, then NULL. */
static const char *const *keys_of(const char *filter)
{
    static const char *const subsample[] = {"factor", NULL},
                             *const correct[] = {"dark", "flat", "gain", NULL},
                             *const others[] = {"gain", NULL};
    return strcmp(filter, "subsample") == 0 ? subsample : strcmp(filter, "correct") == 0 ? correct : others;
}

static bool put_value(cJSON *filter, const char *key, const char *value)
{
    double number;
    bool is_flat = strcmp(key, "flat") == 0;
    if (!is_flat && fs_split_numbers(value, "", &number, 1))
        return fs_put(filter, key, cJSON_CreateNumber(number));
    return (is_flat || strcmp(key, "dark") == 0) && fs_put(filter, key, cJSON_CreateString(value));
}

/* A value without a name takes the first key that is free. An empty one uses its key up too. */
static bool put_values(cJSON *filter, char *values)
{
    const char *const *keys = keys_of(fs_string(filter, "name"));
    unsigned taken = 0;
    for (char *value; (value = strsep(&values, ","));) {
        value += strspn(value, " ");
        bool named = value[strspn(value, "abcdefghijklmnopqrstuvwxyz_")] == '=';
        const char *name = named ? strsep(&value, "=") : NULL;
        size_t i = 0;
        while (keys[i] && (taken >> i & 1 || (name && strcmp(name, keys[i]) != 0)))
            i++;
        if (!keys[i] || (*value && !put_value(filter, keys[i], value)))
            return false;
        taken |= 1U << i;
    }
    return true;
}

bool fs_read_filter(const struct fs_option *option, const char *argument)
{
    size_t length = strcspn(argument, "=:,");
    cJSON *filter = fs_add_named(option->target, "filters", argument, length);
    if (!argument[length])
        return true;
    char *values = fs_need(strdup(argument + length + 1));
    bool valid = *values && put_values(filter, values);
    free(values);
    return valid;
}
