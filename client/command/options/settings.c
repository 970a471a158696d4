#include "client/command/options/settings.h"

#include "client/command/options/checks.h"
#include "client/command/options/filters.h"
#include "client/command/options/json_argument.h"
#include "client/command/options/regions.h"
#include "stats/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *fs_setting_key(char *option)
{
    if (fs_is_one_of(option, (const char *[]){"region", "ellipse", "polygon", NULL}))
        return "regions";
    for (char *hyphen; (hyphen = strchr(option, '-'));)
        *hyphen = '_';
    return strcmp(option, "check") == 0 ? "checks" : strcmp(option, "filter") == 0 ? "filters" : option;
}

/* No value is a malformed one. */
static bool put_option(const struct fs_option *option, cJSON *value)
{
    char name[32];
    snprintf(name, sizeof name, "%s", option->name);
    return value && fs_put(option->target, fs_setting_key(name), value);
}

static bool read_string(const struct fs_option *option, const char *argument)
{
    return put_option(option, fs_need(cJSON_CreateString(argument)));
}

static bool read_list(const struct fs_option *option, const char *argument)
{
    return put_option(option, fs_argument_list(argument));
}

static bool read_number_or_list(const struct fs_option *option, const char *argument)
{
    return put_option(option, fs_argument_number_or_list(argument));
}

static bool read_names(const struct fs_option *option, const char *argument)
{
    return put_option(option, fs_argument_names(argument));
}

static bool read_clip(const struct fs_option *option, const char *argument)
{
    if (fs_means_off(argument))
        return put_option(option, fs_need(cJSON_CreateFalse()));
    return read_number_or_list(option, argument);
}

static bool add_end(cJSON *ends, const char *text, const char *infinity)
{
    double number;
    text += strspn(text, " ");
    if (fs_is_one_of(text, (const char *[]){"", "null", "none", infinity, NULL}))
        return cJSON_AddItemToArray(ends, fs_need(cJSON_CreateNull()));
    return fs_split_numbers(text, "", &number, 1) &&
           cJSON_AddItemToArray(ends, fs_need(cJSON_CreateNumber(number)));
}

static bool read_valid(const struct fs_option *option, const char *argument)
{
    cJSON *ends = fs_need(cJSON_CreateArray());
    put_option(option, ends);
    char *copy = fs_need(strdup(argument)), *high = copy, *low = strsep(&high, ",:");
    bool valid = high && add_end(ends, low, "-inf") && add_end(ends, high, "inf");
    free(copy);
    return valid;
}

static bool read_json(const struct fs_option *option, const char *argument)
{
    cJSON *given = cJSON_ParseWithOpts(argument, NULL, true);
    bool valid = cJSON_IsObject(given);
    for (const cJSON *member = valid ? given->child : NULL; member; member = member->next)
        fs_put(option->target, member->string, cJSON_Duplicate(member, true));
    cJSON_Delete(given);
    return valid;
}

const struct fs_option fs_statistic_options[] = {
    {"stats", "A,B,...", "the statistics to measure", read_names, NULL},
    {"threshold", "T[,T...]", "count the samples above T", read_number_or_list, NULL},
    {"block", "N|WxH", "the size of a block", read_number_or_list, NULL},
    {"bins", "N", "the histogram's bins", read_number_or_list, NULL},
    {"range", "LOW,HIGH", "the histogram's range", read_list, NULL},
    {"percentiles", "P[,P...]", "from 0 to 100", read_list, NULL},
    {"motion-threshold", "T", "the change of a block's mean that is motion", read_number_or_list, NULL},
    {"border", "N", "the width of net's background", read_number_or_list, NULL},
    {"labels", "REFERENCE", "the map for label_sums and label_means", read_string, NULL},
    {"min-area", "N", "the fewest samples of a spot", read_number_or_list, NULL},
    {"max-spots", "N", "how many spots to list", read_number_or_list, NULL},
    {"clip", "SIGMAS|false", "what beam ignores above its background", read_clip, NULL},
    {"channels", "luma|each", "one plane, or each channel", read_string, NULL},
    {"region", "NAME=X,Y,W,H", "also measure a rectangle; repeatable", fs_read_rectangle, NULL},
    {"ellipse", "NAME=X,Y,W,H", "or the ellipse that fits one", fs_read_ellipse, NULL},
    {"polygon", "NAME=X,Y,X,Y,...", "or a polygon with these corners", fs_read_polygon, NULL},
    {"region-stats", "NAME=A,B,...", "an earlier region's own statistics", fs_read_region_stats, NULL},
    {"region-threshold", "NAME=T", "and its own threshold", fs_read_region_threshold, NULL},
    {"check", "CHECK", "limits, such as mean=50..200 or 'max<255'; repeatable", fs_read_check, NULL},
    {"health", "[=KEY=VALUE,...]", "alarms for a covered, blurred or dead camera", fs_read_health, NULL},
    {"stream", "NAME", "the name that watchers and status see", read_string, NULL},
    {0},
};

const struct fs_option fs_sample_options[] = {
    {"valid", "LOW,HIGH", "leave other samples out; either may be empty", read_valid, NULL},
    {"mask", "REFERENCE", "leave samples out where it isn't 0", read_string, NULL},
    {"filter", "NAME[=VALUE,...]", "one of the filters, such as subsample=2; repeatable", fs_read_filter,
     NULL},
    {"settings", "JSON", "any settings, as one JSON object", read_json, NULL},
    {0},
};

void fs_print_sample_help(bool takes_files)
{
    puts(takes_files
             ? "\nA REFERENCE is the name of one, or a file: a path with a slash, or a .npy, .pgm, .ppm,\n"
               ".pnm, .pfm, .y4m, .jpg, .jpeg, .mjpg, .mjpeg, .raw or .bslz4."
             : "\nA REFERENCE is the name of a shared one.");
    puts("\nFilters:\n  median3\n  subsample[=FACTOR]\n  subtract_row_mean[=GAIN]\n"
         "  correct[=DARK[,FLAT[,GAIN]]]  DARK is a REFERENCE or a number, FLAT a REFERENCE");
    if (!takes_files)
        return;
    puts("\n`framestat formats` lists the names that --format takes.");
}

void fs_print_statistics(void)
{
    puts("\nStatistics:");
    for (size_t i = 0; i < FS_STATISTICS; i++)
        printf("  %-14s%s\n", fs_statistics[i].name, fs_statistics[i].summary);
}

static void visit_name(cJSON *owner, const char *key, fs_reference_visitor *visit, void *context)
{
    if (cJSON_IsString(fs_member(owner, key)))
        visit(context, owner, key);
}

void fs_visit_references(cJSON *settings, fs_reference_visitor *visit, void *context)
{
    visit_name(settings, "mask", visit, context);
    visit_name(settings, "labels", visit, context);
    cJSON *filter;
    cJSON_ArrayForEach (filter, fs_member(settings, "filters")) {
        visit_name(filter, "dark", visit, context);
        visit_name(filter, "flat", visit, context);
    }
}

void fs_apply_settings(framestat_client *client, const cJSON *settings)
{
    cJSON *answered = fs_need(cJSON_Duplicate(settings, true));
    fs_put(answered, "replies", cJSON_CreateTrue());
    fs_check(client, fs_ask(client, "set", answered));
    cJSON_Delete(answered);
}

cJSON *fs_applied_settings(const framestat_client *client)
{
    cJSON *answer = fs_need(cJSON_Parse(framestat_answer(client)));
    cJSON *settings = cJSON_DetachItemFromObjectCaseSensitive(answer, "settings");
    cJSON_Delete(answer);
    return settings;
}
