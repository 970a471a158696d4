#include "config/load.h"

#include "config/engine_keys.h"
#include "config/file.h"
#include "config/flags.h"
#include "config/processors.h"
#include "protocol/requests/json_value.h"
#include "protocol/requests/settings_json.h"
#include "stats/frame.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_MODE 0660
#define MAX_LISTENERS 1024
#define MAX_LIMIT ((uint64_t)1 << 50) /* sums of limits stay far inside 64 bits */

#define LIMIT(key, usual, least, most)                                                                       \
    {                                                                                                        \
#key, offsetof(struct fs_limits, key), usual, least, most                                            \
    }

static const struct limit {
    const char *key;
    size_t offset;
    uint64_t usual, least, most;
} whole_limits[] = {
    LIMIT(line_bytes, 64 * FS_KIB, 16, FS_GIB),
    LIMIT(frame_bytes, 256 * FS_MIB, 1, FS_MAX_STRIDE),
    LIMIT(reply_bytes, 256 * FS_MIB, 1, MAX_LIMIT),
    LIMIT(memory_bytes, 2 * FS_GIB, 1, MAX_LIMIT),
    LIMIT(history_bytes, 0, 1, MAX_LIMIT),
    LIMIT(attached_bytes, 2 * FS_GIB, 0, MAX_LIMIT),
    LIMIT(attached_total_bytes, 8 * FS_GIB, 0, MAX_LIMIT),
    LIMIT(reference_bytes, FS_GIB, 0, MAX_LIMIT),
    LIMIT(reference_total_bytes, 4 * FS_GIB, 0, MAX_LIMIT),
    LIMIT(watcher_bytes, 16 * FS_MIB, 1, MAX_LIMIT),
    LIMIT(watcher_total_bytes, 256 * FS_MIB, 1, MAX_LIMIT),
    LIMIT(connections, 1024, 1, 1 << 20),
    LIMIT(unread_bytes, 16 * FS_MIB, 1, MAX_LIMIT),
};

static uint64_t *limit_in(struct fs_limits *limits, const struct limit *limit)
{
    return (uint64_t *)((char *)limits + limit->offset);
}

static void set_defaults(struct fs_config *config)
{
    unsigned threads = fs_usable_processors(FS_MAX_THREADS);
    *config = (struct fs_config){
        .cuda_streams = 4, .threads = threads, .gpu_decode = true, .limits.stall_seconds = 30};
    for (size_t i = 0; i < FS_COUNT(whole_limits); i++)
        *limit_in(&config->limits, &whole_limits[i]) = whole_limits[i].usual;
    fs_settings_init(&config->settings);
}

static bool read_limits(struct fs_limits *limits, const cJSON *object, struct fs_error *error)
{
    const char *keys[FS_COUNT(whole_limits) + 2] = {[FS_COUNT(whole_limits)] = "stall_seconds"};
    for (size_t i = 0; i < FS_COUNT(whole_limits); i++)
        keys[i] = whole_limits[i].key;
    if (!fs_json_check_keys(object, "\"limits\"", keys, error))
        return false;
    for (const struct limit *limit = whole_limits; limit < whole_limits + FS_COUNT(whole_limits); limit++) {
        const cJSON *value = fs_json_member(object, limit->key);
        if (value &&
            !fs_json_whole(value, limit->key, limit->least, limit->most, limit_in(limits, limit), error))
            return false;
    }
    const cJSON *stall = fs_json_member(object, "stall_seconds");
    if (stall)
        limits->stall_seconds = cJSON_GetNumberValue(stall);
    return (limits->stall_seconds >= 0.001 && limits->stall_seconds <= 1e9) ||
           fs_json_refuse(stall, "stall_seconds", "a number from 0.001 to 1000000000", error);
}

/* Applies an object of settings, if there is one. In it, `null` keeps what was there. */
static bool overlay(struct fs_settings *settings, const cJSON *object, struct fs_error *error)
{
    return !object || fs_settings_apply(settings, settings, object, error);
}

static bool read_mode(const cJSON *value, unsigned *mode, struct fs_error *error)
{
    const char *text = cJSON_GetStringValue(value);
    bool octal = text && strlen(text) >= 3 && !text[strspn(text, "01234567")];
    if (!octal || strtoul(text, NULL, 8) > 0777)
        return fs_json_refuse(value, "mode", "octal permissions in quotes, such as \"0660\"", error);
    *mode = strtoul(text, NULL, 8);
    return true;
}

static bool read_control(const cJSON *value, enum fs_control *control, struct fs_error *error)
{
    bool all = false;
    if (!fs_json_boolean(value, "control", &all, error))
        return false;
    *control = all ? FS_CONTROL_ALL : FS_CONTROL_NONE;
    return true;
}

static bool read_state(struct fs_config *config, const cJSON *value, struct fs_error *error)
{
    return !value || (fs_json_string(value, "state", config->state, sizeof config->state, error) &&
                      (*config->state || fs_fail(error, FS_BAD_REQUEST, "\"state\" is empty")));
}

static struct fs_listener_config *add_listener(struct fs_config *config)
{
    struct fs_listener_config *listener = &config->listeners[config->listener_count++];
    listener->mode = DEFAULT_MODE;
    listener->watch = true;
    listener->control = FS_CONTROL_OWNER;
    memcpy(&listener->settings, &config->settings, fs_settings_bytes(&config->settings));
    return listener;
}

static bool read_listener(struct fs_config *config, const cJSON *object, struct fs_error *error)
{
    static const char *const keys[] = {"path", "mode", "watch", "control", "settings", NULL};
    struct fs_listener_config *listener = add_listener(config);
    if (!fs_json_check_keys(object, "a listener", keys, error) ||
        !fs_json_string(fs_json_member(object, "path"), "path", listener->path, sizeof listener->path, error))
        return false;
    if (!listener->path[0])
        return fs_fail(error, FS_BAD_REQUEST, "\"path\" is empty");
    for (const struct fs_listener_config *other = config->listeners; other < listener; other++)
        if (strcmp(other->path, listener->path) == 0)
            return fs_fail(error, FS_BAD_REQUEST, "an earlier listener has the \"path\" %s too", other->path);
    const cJSON *mode = fs_json_member(object, "mode"), *watch = fs_json_member(object, "watch");
    const cJSON *control = fs_json_member(object, "control");
    return (!control || read_control(control, &listener->control, error)) &&
           (!mode || read_mode(mode, &listener->mode, error)) &&
           (!watch || fs_json_boolean(watch, "watch", &listener->watch, error)) &&
           overlay(&listener->settings, fs_json_member(object, "settings"), error);
}

/* Leaves room for one listener, even if there is no list. */
static bool read_listeners(struct fs_config *config, const cJSON *list, struct fs_error *error)
{
    int count = cJSON_GetArraySize(list);
    if (list && (!cJSON_IsArray(list) || count > MAX_LISTENERS))
        return fs_json_refuse(list, "listeners", "a list of up to 1024 objects, each with a \"path\"", error);
    config->listeners = calloc(FS_MAX(count, 1), sizeof *config->listeners);
    if (!config->listeners)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next)
        if (!read_listener(config, item, error))
            return fs_error_locate(error, "listeners[%zu]", config->listener_count - 1);
    return true;
}

static bool read_file(struct fs_config *config, const char *path, struct fs_error *error)
{
    static const char *const keys[] = {"backend", "device",    "cuda_streams", "threads",    "settings",
                                       "limits",  "listeners", "state",        "gpu_decode", "busy_poll_us",
                                       NULL};
    cJSON *root = fs_config_file_read(path, error);
    const cJSON *limits = fs_json_member(root, "limits");
    bool ok = root && fs_json_check_keys(root, "the file", keys, error) &&
              fs_engine_keys_apply(config, root, error) &&
              read_state(config, fs_json_member(root, "state"), error) &&
              (!limits || read_limits(&config->limits, limits, error)) &&
              overlay(&config->settings, fs_json_member(root, "settings"), error) &&
              read_listeners(config, fs_json_member(root, "listeners"), error);
    cJSON_Delete(root);
    return ok || fs_error_locate(error, "%s", path);
}

static bool apply_flags(struct fs_config *config, const struct fs_flags *flags, struct fs_error *error)
{
    if (flags->state)
        snprintf(config->state, sizeof config->state, "%s", flags->state);
    if (flags->socket || !config->listener_count) {
        config->default_listener = !flags->socket;
        config->listener_count = 0;
        struct fs_listener_config *listener = add_listener(config);
        snprintf(listener->path, sizeof listener->path, "%s",
                 flags->socket ? flags->socket : FS_DEFAULT_SOCKET);
    }
    for (size_t i = 0; i < config->listener_count; i++)
        if (!overlay(&config->listeners[i].settings, flags->settings, error))
            return fs_error_locate(error, "the flags, on %s", config->listeners[i].path);
    return overlay(&config->settings, flags->settings, error) &&
           fs_engine_keys_apply(config, flags->engine, error);
}

bool fs_config_load(struct fs_config *config, int argc, char **argv, struct fs_error *error)
{
    set_defaults(config);
    struct fs_flags flags;
    bool ok = fs_flags_read(&flags, argc, argv, error);
    config->action = flags.action;
    bool needs_file = flags.file && (flags.action == FS_SERVE || flags.action == FS_CHECK_CONFIG);
    ok = ok && (needs_file ? read_file(config, flags.file, error) : read_listeners(config, NULL, error)) &&
         apply_flags(config, &flags, error);
    fs_flags_destroy(&flags);
    if (!ok)
        fs_config_destroy(config);
    return ok;
}

void fs_config_destroy(struct fs_config *config)
{
    free(config->listeners);
    config->listeners = NULL;
    config->listener_count = 0;
}
