#include "client/command/options/json_argument.h"

#include "client/command/options/option.h"

#include <stdlib.h>
#include <string.h>

cJSON *fs_argument_list(const char *argument)
{
    double numbers[64];
    int count = fs_split_numbers(argument, ",xX", numbers, FS_COUNT(numbers));
    return count ? fs_need(cJSON_CreateDoubleArray(numbers, count)) : NULL;
}

cJSON *fs_argument_number_or_list(const char *argument)
{
    double number;
    if (fs_split_numbers(argument, ",xX", &number, 1))
        return fs_need(cJSON_CreateNumber(number));
    return fs_argument_list(argument);
}

cJSON *fs_argument_names(const char *argument)
{
    cJSON *names = fs_need(cJSON_CreateArray());
    char *copy = fs_need(strdup(argument)), *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        cJSON_AddItemToArray(names, fs_need(cJSON_CreateString(name)));
    free(copy);
    return names;
}

cJSON *fs_add_named(cJSON *settings, const char *list, const char *name, size_t name_length)
{
    if (!cJSON_IsArray(fs_member(settings, list)))
        fs_put(settings, list, cJSON_CreateArray());
    cJSON *entry = fs_need(cJSON_CreateObject());
    char *copy = fs_need(strndup(name, name_length));
    fs_put(entry, "name", cJSON_CreateString(copy));
    free(copy);
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(settings, list), entry);
    return entry;
}
