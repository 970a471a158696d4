#include "client/command/settings.h"

#include "stats/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool put(cJSON *settings, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(settings, key);
    return cJSON_AddItemToObject(settings, key, fs_need(value));
}

/* An option is named after its setting, with a hyphen for an underscore. */
static bool put_option(const struct fs_option *option, cJSON *value)
{
    char key[32];
    snprintf(key, sizeof key, "%s", option->name);
    for (char *hyphen; (hyphen = strchr(key, '-'));)
        *hyphen = '_';
    return put(option->target, key, value);
}

static cJSON *add_entry(cJSON *settings, const char *list, const char *name, size_t name_length)
{
    if (!cJSON_IsArray(fs_member(settings, list)))
        put(settings, list, cJSON_CreateArray());
    cJSON *entry = fs_need(cJSON_CreateObject());
    char *copy = fs_need(strndup(name, name_length));
    put(entry, "name", cJSON_CreateString(copy));
    free(copy);
    cJSON_AddItemToArray(cJSON_GetObjectItemCaseSensitive(settings, list), entry);
    return entry;
}

static bool read_string(const struct fs_option *option, const char *argument)
{
    return put_option(option, cJSON_CreateString(argument));
}

static bool read_list(const struct fs_option *option, const char *argument)
{
    double numbers[64];
    int count = fs_split_numbers(argument, ",xX", numbers, FS_COUNT(numbers));
    return count && put_option(option, cJSON_CreateDoubleArray(numbers, count));
}

static bool read_number_or_list(const struct fs_option *option, const char *argument)
{
    double number;
    if (fs_split_numbers(argument, ",xX", &number, 1))
        return put_option(option, cJSON_CreateNumber(number));
    return read_list(option, argument);
}

static bool read_names(const struct fs_option *option, const char *argument)
{
    cJSON *names = fs_need(cJSON_CreateArray());
    char *copy = fs_need(strdup(argument)), *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        cJSON_AddItemToArray(names, fs_need(cJSON_CreateString(name)));
    free(copy);
    return put_option(option, names);
}

static bool read_filter(const struct fs_option *option, const char *argument)
{
    size_t length = strcspn(argument, "=");
    cJSON *filter = add_entry(option->target, "filters", argument, length);
    const char *key = strcmp(fs_string(filter, "name"), "subsample") == 0 ? "factor" : "gain";
    double value;
    return !argument[length] || (fs_split_numbers(argument + length + 1, "", &value, 1) &&
                                 put(filter, key, cJSON_CreateNumber(value)));
}

static bool read_region(const struct fs_option *option, const char *argument)
{
    static const char *const keys[] = {"x", "y", "width", "height"};
    const char *equals = strrchr(argument, '=');
    double numbers[4];
    if (!equals || fs_split_numbers(equals + 1, ",xX", numbers, 4) != 4)
        return false;
    cJSON *region = add_entry(option->target, "regions", argument, equals - argument);
    for (size_t i = 0; i < FS_COUNT(keys); i++)
        put(region, keys[i], cJSON_CreateNumber(numbers[i]));
    return true;
}

static bool read_json(const struct fs_option *option, const char *argument)
{
    cJSON *given = cJSON_ParseWithOpts(argument, NULL, true);
    bool valid = cJSON_IsObject(given);
    for (const cJSON *member = valid ? given->child : NULL; member; member = member->next)
        put(option->target, member->string, cJSON_Duplicate(member, true));
    cJSON_Delete(given);
    return valid;
}

const struct fs_option fs_setting_options[] = {
    {"stats", "A,B,...", "the statistics to measure", read_names, NULL},
    {"threshold", "T[,T...]", "count the samples above T", read_number_or_list, NULL},
    {"block", "N|WxH", "the size of a block", read_number_or_list, NULL},
    {"bins", "N", "the histogram's bins", read_number_or_list, NULL},
    {"range", "LOW,HIGH", "the histogram's range", read_list, NULL},
    {"percentiles", "P[,P...]", "from 0 to 100", read_list, NULL},
    {"motion-threshold", "T", "the change of a block's mean that is motion", read_number_or_list, NULL},
    {"channels", "luma|each", "one plane, or each channel", read_string, NULL},
    {"filter", "NAME[=VALUE]", "median3, subsample=2, subtract_row_mean=1; repeatable", read_filter, NULL},
    {"region", "NAME=X,Y,W,H", "also measure a rectangle; repeatable", read_region, NULL},
    {"stream", "NAME", "the name that watchers and status see", read_string, NULL},
    {"settings", "JSON", "any settings, as one JSON object", read_json, NULL},
    {0},
};

void fs_print_vocabulary(void)
{
    fputs("\nFormats:", stdout);
    for (size_t i = 0; fs_format_name(i); i++)
        printf("%s%s", i % 9 ? " " : "\n  ", fs_format_name(i));
    putchar('\n');
    puts("\nStatistics:");
    for (size_t i = 0; i < FS_STATISTICS; i++)
        printf("  %-14s%s\n", fs_statistics[i].name, fs_statistics[i].summary);
}

framestat_client *fs_connect_with(const char *path, const cJSON *settings)
{
    cJSON *answered = fs_need(cJSON_Duplicate(settings, true));
    put(answered, "replies", cJSON_CreateTrue());
    char *text = fs_need(cJSON_PrintUnformatted(answered));
    framestat_client *client = fs_connect(path);
    fs_check(client, framestat_set(client, text));
    free(text);
    cJSON_Delete(answered);
    return client;
}

struct fs_frame fs_raw_frame(const char *format, struct fs_size size)
{
    struct fs_frame frame;
    if (fs_frame_init(&frame, format, size.width, size.height))
        return frame;
    char known[1024] = "";
    for (size_t i = 0, used = 0; fs_format_name(i) && used < sizeof known; i++)
        used += snprintf(known + used, sizeof known - used, " %s", fs_format_name(i));
    fs_die(FS_EXIT_USAGE, "unknown raw format \"%s\"; the formats are%s, and GenICam's Bayer names", format,
           known);
}
