#include "client/command/options/checks.h"

#include "client/command/options/condition.h"
#include "client/command/options/figure.h"
#include "client/command/options/json_argument.h"

#include <stdlib.h>
#include <string.h>

static bool put_seconds(cJSON *object, const char *key, char *text)
{
    char *unit = text + strspn(text, "0123456789. ");
    if (strcmp(fs_trim(unit), "s") == 0)
        *unit = '\0';
    double seconds;
    return fs_split_numbers(text, "", &seconds, 1) && fs_put(object, key, cJSON_CreateNumber(seconds));
}

/* Cuts off " for 2" or ",for=2" after a condition, and returns the seconds, or NULL. */
static char *cut_duration(char *text)
{
    char *word = strstr(text + strcspn(text, "<=>"), "for");
    if (!word || (word[-1] != ' ' && word[-1] != ','))
        return NULL;
    for (char *end = word - 1; *end == ' ' || *end == ','; end--)
        *end = '\0';
    return word + strlen("for") + (word[strlen("for")] == '=');
}

bool fs_read_check(const struct fs_option *option, const char *argument)
{
    char *copy = fs_need(strdup(argument)), *colon = strchr(copy, ':');
    char *condition = colon ? colon + 1 : copy, *seconds = cut_duration(condition);
    if (colon)
        *colon = '\0';
    const char *name = fs_trim(copy);
    cJSON *check = fs_add_named(option->target, "checks", name, strlen(name));
    bool valid =
        *name && fs_read_condition(check, condition) && (!seconds || put_seconds(check, "for", seconds));
    free(copy);
    return valid;
}

/* A word without a key is one more alarm to ignore. */
static bool put_health(cJSON *health, char *values)
{
    cJSON *ignored = NULL;
    for (char *value; (value = strsep(&values, ","));) {
        const char *key = strchr(value, '=') ? fs_trim(strsep(&value, "=")) : NULL;
        if (key && strcmp(key, "ignore") != 0) {
            if (!put_seconds(health, key, value))
                return false;
            continue;
        }
        if (key && !ignored)
            fs_put(health, key, ignored = cJSON_CreateArray());
        if (!ignored)
            return false;
        cJSON_AddItemToArray(ignored, fs_need(cJSON_CreateString(fs_trim(value))));
    }
    return true;
}

bool fs_read_health(const struct fs_option *option, const char *argument)
{
    bool on = !argument || fs_is_one_of(argument, (const char *[]){"true", "on", "yes", NULL});
    if (on || fs_means_off(argument))
        return fs_put(option->target, "health", cJSON_CreateBool(on));
    cJSON *health = cJSON_CreateObject();
    fs_put(option->target, "health", health);
    char *values = fs_need(strdup(argument));
    bool valid = put_health(health, values);
    free(values);
    return valid;
}

void fs_print_check_help(void)
{
    puts("\nA CHECK is [NAME:]CONDITION, and with \"for SECONDS\" also an alarm. Quote < and >:\n"
         "  mean=50..200   'max<4095'   '0.5<=motion.change<9'   'cap: regions.cap.count>=800 for 2'\n"
         "\nThe keys of --health are for, frozen and offline, in seconds, and ignore:\n"
         "  --health=for=5,offline=60,ignore=frozen,dark");
}

static void measure_also(cJSON *owner, const char *statistic, const cJSON *others)
{
    if (!cJSON_IsArray(fs_member(owner, "stats")))
        fs_put(owner, "stats", cJSON_IsArray(others) ? cJSON_Duplicate(others, true) : cJSON_CreateArray());
    cJSON *stats = cJSON_GetObjectItemCaseSensitive(owner, "stats");
    if (!fs_lists(stats, statistic))
        cJSON_AddItemToArray(stats, fs_need(cJSON_CreateString(statistic)));
}

/* The region's object if it has its own statistics, and otherwise the settings. */
static cJSON *owner_of_stats(cJSON *settings, const char *region_name)
{
    cJSON *region;
    cJSON_ArrayForEach (region, fs_member(settings, "regions"))
        if (region_name && strcmp(fs_string(region, "name"), region_name) == 0 &&
            cJSON_IsArray(fs_member(region, "stats")))
            return region;
    return settings;
}

void fs_settle_checks(cJSON *settings, const cJSON *others)
{
    cJSON *check;
    cJSON_ArrayForEach (check, fs_member(settings, "checks")) {
        cJSON *keys = fs_figure_keys(fs_member(check, "figure"), fs_member(settings, "regions"));
        const char *statistic = fs_figure_statistic(keys), *region = fs_figure_region(keys);
        if (statistic)
            measure_also(owner_of_stats(settings, region), statistic, others);
        if (region && strchr(region, '.'))
            fs_put(check, "figure", keys);
        else
            cJSON_Delete(keys);
    }
}

bool fs_has_health(const cJSON *settings)
{
    return cJSON_IsTrue(fs_member(settings, "health")) || cJSON_IsObject(fs_member(settings, "health"));
}

bool fs_has_alarms(const cJSON *settings)
{
    const cJSON *check;
    cJSON_ArrayForEach (check, fs_member(settings, "checks"))
        if (cJSON_IsNumber(fs_member(check, "for")))
            return true;
    return fs_has_health(settings);
}
