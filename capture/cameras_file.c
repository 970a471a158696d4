#include "capture/cameras_file.h"

#include "capture/secrets.h"
#include "capture/url.h"
#include "config/file.h"
#include "protocol/requests/json_value.h"
#include "protocol/requests/settings_json.h"

#include <string.h>

#define FORMAT_VERSION 1
#define MAX_CAMERAS 1024
#define MAX_SOURCE_BYTES 4096
#define DEFAULT_TIMEOUT 5

/* Not fs_json_refuse, which quotes the value. */
static bool refuse(const char *key, const char *expected, struct fs_error *error)
{
    return fs_fail(error, FS_BAD_REQUEST, "\"%s\" must be %s", key, expected);
}

static bool read_name(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    const char *name = cJSON_GetStringValue(value);
    size_t most = sizeof((struct fs_settings *)NULL)->stream - 1;
    if (!name || !*name || strlen(name) > most)
        return fs_fail(error, FS_BAD_REQUEST, "\"name\" must be a string of 1 to %zu bytes", most);
    if (strstr(name, "://"))
        return refuse("name", "a name, and no URL: every client of the daemon can read it", error);
    entry->name = g_strdup(name);
    return true;
}

static bool starts(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_ANCHORED, 0);
}

static bool classify_source(struct fs_entry *entry, struct fs_error *error)
{
    const char *source = entry->source;
    if (starts(source, "(rtsp[stuh]?|https?)://")) {
        entry->kind = starts(source, "rtsp") ? FS_SOURCE_RTSP : FS_SOURCE_HTTP;
        struct fs_url url;
        bool sound = fs_url_split(&url, source);
        fs_url_clear(&url);
        return sound ||
               refuse("source",
                      "a URL with a host, and any port from 1 to 65535; in a password, write / as %2F",
                      error);
    }
    if (starts(source, FS_GENICAM_PREFIX)) {
        entry->kind = FS_SOURCE_GENICAM;
        return starts(source, FS_GENICAM_PREFIX "[^/ ]") ||
               refuse("source", "\"" FS_GENICAM_PREFIX "\" and then the camera's address or name", error);
    }
    entry->kind = *source == '/' ? FS_SOURCE_V4L2 : FS_SOURCE_DESCRIPTION;
    /* A description starts with an element's name, which an address or another URL doesn't. */
    return starts(source, "/dev/|[a-z][\\w-]*(\\s|!|$)") ||
           refuse("source",
                  "an rtsp:// or http:// URL, a device such as /dev/video0, " FS_GENICAM_PREFIX
                  "ADDRESS, or a GStreamer description",
                  error);
}

static bool read_source(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    const char *source = cJSON_GetStringValue(value);
    if (!source || strlen(source) > MAX_SOURCE_BYTES)
        return refuse("source", "a string of up to " G_STRINGIFY(MAX_SOURCE_BYTES) " bytes", error);
    entry->source = g_strstrip(g_strdup(source));
    fs_secrets_learn(entry->source);
    return classify_source(entry, error);
}

static bool read_rate(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    if (!value)
        return true;
    entry->rate = cJSON_GetNumberValue(value);
    return (entry->rate >= 1e-5 && entry->rate <= 1e6) ||
           fs_json_refuse(value, "rate", "frames a second, from 0.00001 to 1000000", error);
}

static bool read_timeout(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    entry->timeout_given = value != NULL;
    entry->timeout = value ? cJSON_GetNumberValue(value) : DEFAULT_TIMEOUT;
    return entry->timeout == 0 || (entry->timeout >= 0.1 && entry->timeout <= 3600) ||
           fs_json_refuse(value, "timeout", "seconds from 0.1 to 3600, or 0 for no limit", error);
}

static bool read_settings(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    static const char *const reserved[] = {"stream", "replies", "when_busy"};
    g_autofree struct fs_settings *trial = g_new(struct fs_settings, 1);
    fs_settings_init(trial);
    if (value && !fs_settings_apply(trial, trial, value, error))
        return fs_error_locate(error, "settings");
    for (size_t i = 0; i < FS_COUNT(reserved); i++)
        if (fs_json_member(value, reserved[i]))
            return fs_fail(error, FS_BAD_REQUEST, "settings: framestat-capture sets \"%s\" itself",
                           reserved[i]);
    entry->settings = value ? cJSON_PrintUnformatted(value) : NULL;
    return !value || entry->settings || fs_fail(error, FS_INTERNAL, "out of memory");
}

static bool add_features(cJSON *list, const cJSON *object, struct fs_error *error)
{
    if (!cJSON_IsObject(object))
        return refuse("features", "an object, or a list of objects", error);
    const cJSON *feature;
    cJSON_ArrayForEach (feature, object) {
        if (!cJSON_IsString(feature) && !cJSON_IsNumber(feature) && !cJSON_IsBool(feature))
            return fs_json_refuse(feature, feature->string, "a string, a number, true or false", error);
        if (!cJSON_AddItemToArray(list, cJSON_Duplicate(feature, false)))
            return fs_fail(error, FS_INTERNAL, "out of memory");
    }
    return true;
}

static bool read_features(struct fs_entry *entry, const cJSON *value, struct fs_error *error)
{
    if (!value)
        return true;
    if (entry->kind != FS_SOURCE_GENICAM)
        return fs_fail(error, FS_BAD_REQUEST, "\"features\" is only for a " FS_GENICAM_PREFIX " source");
    entry->features = cJSON_CreateArray();
    if (!cJSON_IsArray(value))
        return add_features(entry->features, value, error);
    const cJSON *object;
    cJSON_ArrayForEach (object, value)
        if (!add_features(entry->features, object, error))
            return false;
    return true;
}

static bool read_camera(struct fs_entry *entry, const cJSON *object, struct fs_error *error)
{
    static const char *const keys[] = {"name", "source", "rate", "timeout", "settings", "features", NULL};
    return fs_json_check_keys(object, "a camera", keys, error) &&
           read_name(entry, fs_json_given(object, "name"), error) &&
           read_source(entry, fs_json_given(object, "source"), error) &&
           read_rate(entry, fs_json_given(object, "rate"), error) &&
           read_timeout(entry, fs_json_given(object, "timeout"), error) &&
           read_settings(entry, fs_json_given(object, "settings"), error) &&
           read_features(entry, fs_json_given(object, "features"), error);
}

static bool read_cameras(GPtrArray *entries, const cJSON *root, struct fs_error *error)
{
    static const char *const keys[] = {"version", "cameras", NULL};
    const cJSON *version = fs_json_given(root, "version"), *cameras = fs_json_given(root, "cameras"), *camera;
    if (version && cJSON_GetNumberValue(version) != FORMAT_VERSION)
        return fs_json_refuse(version, "version", G_STRINGIFY(FORMAT_VERSION) " for this release", error);
    if (!fs_json_check_keys(root, "the file", keys, error))
        return false;
    if (cameras && (!cJSON_IsArray(cameras) || cJSON_GetArraySize(cameras) > MAX_CAMERAS))
        return refuse("cameras", "a list of up to " G_STRINGIFY(MAX_CAMERAS) " cameras", error);

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON_ArrayForEach (camera, cameras) {
        struct fs_entry *entry = g_atomic_rc_box_new0(struct fs_entry);
        g_ptr_array_add(entries, entry);
        if (!read_camera(entry, camera, error))
            return entry->name ? fs_error_locate(error, "camera \"%s\"", entry->name)
                               : fs_error_locate(error, "camera %u", entries->len);
        if (!g_hash_table_add(names, entry->name))
            return fs_fail(error, FS_BAD_REQUEST, "two cameras are named \"%s\"", entry->name);
    }
    return true;
}

/* An error quotes a bad key or value, which may be a URL in the wrong place. A password can hold a quotation
 * mark, so the rest of the message goes with it. */
static void hide_misplaced_login(struct fs_error *error)
{
    g_autoptr(GRegex) url = g_regex_new("://[^ ].*", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *shown = g_regex_replace_literal(url, error->message, -1, 0, "://***\"", 0, NULL);
    if (shown)
        g_strlcpy(error->message, shown, sizeof error->message);
}

GPtrArray *fs_cameras_file_read(const char *path, struct fs_error *error)
{
    cJSON *root = fs_config_file_read(path, error);
    GPtrArray *entries = g_ptr_array_new_with_free_func(fs_entry_unref);
    if (!root || !read_cameras(entries, root, error)) {
        hide_misplaced_login(error);
        fs_error_locate(error, "%s", path);
        g_clear_pointer(&entries, g_ptr_array_unref);
    }
    cJSON_Delete(root);
    return entries;
}
