#include "protocol/requests/check_json.h"

#include "protocol/requests/path.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_SECONDS 1e9

bool fs_json_seconds(const cJSON *value, const char *key, double *seconds, struct fs_error *error)
{
    *seconds = cJSON_GetNumberValue(value);
    return (*seconds >= 0 && *seconds <= MOST_SECONDS) ||
           fs_json_refuse(value, key, "seconds from 0 to 1000000000", error);
}

/* False if it doesn't fit. */
static bool add_key(struct fs_path *path, size_t *used, const char *key, size_t bytes)
{
    if (path->count == FS_MAX_PATH_KEYS || bytes > FS_MAX_NAME || *used + bytes >= sizeof path->keys)
        return false;
    memcpy(path->keys + *used, key, bytes);
    *used += bytes + 1;
    path->count++;
    return true;
}

static bool split_at_dots(struct fs_path *path, const char *text)
{
    for (size_t used = 0;; text++) {
        size_t bytes = strcspn(text, ".");
        if (!add_key(path, &used, text, bytes))
            return false;
        text += bytes;
        if (!*text)
            return true;
    }
}

static bool copy_keys(struct fs_path *path, const cJSON *list)
{
    size_t used = 0;
    path->is_list = true;
    for (const cJSON *item = list->child; item; item = item->next) {
        char digits[16];
        const char *key = cJSON_GetStringValue(item);
        if (cJSON_IsNumber(item) && item->valueint >= 0 && item->valueint == item->valuedouble) {
            snprintf(digits, sizeof digits, "%d", item->valueint);
            key = digits;
            path->numbers |= 1U << path->count;
        }
        if (!key || !add_key(path, &used, key, strlen(key)))
            return false;
    }
    return path->count;
}

static bool read_figure(struct fs_path *path, const cJSON *value, struct fs_error *error)
{
    if (!(cJSON_IsString(value) ? split_at_dots(path, value->valuestring)
                                : cJSON_IsArray(value) && copy_keys(path, value)))
        return fs_json_refuse(value, "figure", "a path such as \"regions.cap.mean\", or a list of its keys",
                              error);
    struct fs_figure_place place;
    return fs_path_follow(path, &place, error) || fs_error_locate(error, "\"figure\" is in no reply");
}

static bool read_bounds(struct fs_check *check, const cJSON *value, struct fs_error *error)
{
    const cJSON *min = fs_json_given(value, "min"), *max = fs_json_given(value, "max");
    check->min = -INFINITY;
    check->max = INFINITY;
    if (!min && !max)
        return fs_fail(error, FS_BAD_REQUEST, "a check needs \"min\", \"max\" or both");
    return (!min || fs_json_finite(min, "min", &check->min, error)) &&
           (!max || fs_json_finite(max, "max", &check->max, error)) &&
           (check->min <= check->max ||
            fs_fail(error, FS_BAD_REQUEST, "\"min\" is above \"max\", so no frame could pass"));
}

bool fs_check_read(struct fs_check *check, const cJSON *value, struct fs_error *error)
{
    static const char *const keys[] = {"name", "figure", "min", "max", "for", NULL};
    if (!fs_json_check_keys(value, "a check", keys, error) ||
        !fs_json_string(fs_json_member(value, "name"), "name", check->name, sizeof check->name, error))
        return false;
    for (enum fs_health_alarm alarm = 0; alarm < FS_HEALTH_ALARMS; alarm++)
        if (strcmp(check->name, fs_health_alarm_names[alarm]) == 0)
            return fs_fail(error, FS_BAD_REQUEST,
                           "\"%s\" is the name of an alarm of \"health\": choose another", check->name);
    const cJSON *seconds = fs_json_given(value, "for");
    check->is_alarm = seconds;
    return read_figure(&check->figure, fs_json_member(value, "figure"), error) &&
           read_bounds(check, value, error) &&
           (!seconds || fs_json_seconds(seconds, "for", &check->seconds, error));
}

/* It leaves the default if the key is absent. */
static bool read_wait(const cJSON *object, const char *key, double *seconds, struct fs_error *error)
{
    const cJSON *value = fs_json_given(object, key);
    return !value || fs_json_seconds(value, key, seconds, error);
}

static bool read_health_object(struct fs_health_options *health, const cJSON *value, struct fs_error *error)
{
    static const char *const keys[] = {"for", "frozen", "offline", "ignore", NULL};
    if (!fs_json_check_keys(value, "it", keys, error) || !read_wait(value, "for", &health->seconds, error) ||
        !read_wait(value, "frozen", &health->frozen_seconds, error) ||
        !read_wait(value, "offline", &health->offline_seconds, error))
        return false;
    if (!health->offline_seconds)
        return fs_fail(error, FS_BAD_REQUEST, "\"offline\" must be above 0; to do without it, \"ignore\" it");
    const cJSON *ignore = fs_json_given(value, "ignore");
    return !ignore || fs_json_choices(ignore, "ignore", fs_health_alarm_names, FS_HEALTH_ALARMS,
                                      &health->ignored, error);
}

bool fs_health_options_read(struct fs_health_options *health, const cJSON *value, struct fs_error *error)
{
    if (cJSON_IsFalse(value))
        return true;
    *health =
        (struct fs_health_options){.on = true, .seconds = 2, .frozen_seconds = 30, .offline_seconds = 10};
    if (cJSON_IsTrue(value))
        return true;
    if (!cJSON_IsObject(value))
        return fs_json_refuse(value, "health", "true, false or an object", error);
    return read_health_object(health, value, error) || fs_error_locate(error, "health");
}
