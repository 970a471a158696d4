#include "protocol/requests/operator_json.h"

#include "protocol/replies/line_keys.h"
#include "protocol/requests/check_json.h"

#include <math.h>
#include <string.h>

static bool read_pattern(struct fs_operator_request *request, const cJSON *command, struct fs_error *error)
{
    const cJSON *stream = fs_json_given(command, "stream");
    request->stream = stream ? cJSON_GetStringValue(stream) : "*";
    return (request->stream && strlen(request->stream) <= FS_MAX_NAME) ||
           fs_json_refuse(stream, "stream", "a shell pattern of up to 256 bytes", error);
}

static bool read_name(struct fs_operator_request *request, const cJSON *command, struct fs_error *error)
{
    const cJSON *stream = fs_json_member(command, "stream");
    request->stream = cJSON_GetStringValue(stream);
    return (request->stream && strlen(request->stream) <= FS_MAX_NAME) ||
           fs_json_refuse(stream, "stream", "a name of up to 256 bytes", error);
}

static bool read_fields(uint64_t *fields, const cJSON *list, struct fs_error *error)
{
    if (!fs_json_list(list, "fields", 0, INT32_MAX, error))
        return false;
    *fields = 1ULL << FS_LINE_TYPE | 1ULL << FS_LINE_STREAM | 1ULL << FS_LINE_SEQ | 1ULL << FS_LINE_TIME;
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *name = cJSON_GetStringValue(item);
        enum fs_line_key key = name ? fs_line_key_find(name, strlen(name)) : FS_LINE_KEYS;
        if (key == FS_LINE_KEYS)
            return fs_json_refuse(item, "fields",
                                  "keys at the top of a frame's line, such as mean, regions or pass", error);
        *fields |= 1ULL << key;
    }
    return true;
}

static bool read_filter(struct fs_watch_filter *filter, const cJSON *command, struct fs_error *error)
{
    static const char *const names[FS_LINE_TYPES] = {[FS_FRAME_LINE] = "frame",
                                                     [FS_ERROR_LINE] = "error",
                                                     [FS_END_LINE] = "end",
                                                     [FS_ALARM_LINE] = "alarm"};
    const cJSON *types = fs_json_given(command, "types"), *every = fs_json_given(command, "every"),
                *fields = fs_json_given(command, "fields");
    double seconds = 0;
    filter->types = types ? 0 : FS_ALL_LINE_TYPES;
    if ((types && !fs_json_choices(types, "types", names, FS_LINE_TYPES, &filter->types, error)) ||
        (every && !fs_json_seconds(every, "every", &seconds, error)))
        return false;
    filter->every_us = llround(seconds * 1e6);
    return !fields || read_fields(&filter->fields, fields, error);
}

bool fs_operator_request_read(struct fs_operator_request *request, enum fs_message_kind kind,
                              const cJSON *command, struct fs_error *error)
{
    static const char *const watch_keys[] = {"op", "stream", "types", "every", "fields", NULL};
    static const char *const settings_keys[] = {"op", "stream", "settings", NULL};
    static const char *const learn_keys[] = {"op", "stream", NULL};
    const cJSON *settings = fs_json_given(command, "settings");
    *request = (struct fs_operator_request){0};
    switch (kind) {
    case FS_MESSAGE_WATCH:
        return fs_json_check_keys(command, "watch", watch_keys, error) &&
               read_pattern(request, command, error) && read_filter(&request->filter, command, error);
    case FS_MESSAGE_STATUS:
        return fs_json_check_keys(command, "status", settings_keys, error) &&
               read_pattern(request, command, error) &&
               (!settings || fs_json_boolean(settings, "settings", &request->with_settings, error));
    case FS_MESSAGE_TUNE:
        request->settings = settings;
        return fs_json_check_keys(command, "tune", settings_keys, error) &&
               read_name(request, command, error);
    default:
        return fs_json_check_keys(command, "learn", learn_keys, error) && read_name(request, command, error);
    }
}
