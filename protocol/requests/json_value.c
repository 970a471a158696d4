#include "protocol/requests/json_value.h"

#include "stats/reference.h"

#include "protocol/requests/name_list.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

bool fs_json_refuse(const cJSON *value, const char *key, const char *expected, struct fs_error *error)
{
    if (!value)
        return fs_fail(error, FS_BAD_REQUEST, "\"%s\" is missing; it must be %s", key, expected);
    char *text = cJSON_PrintUnformatted(value);
    bool infinite = cJSON_IsNumber(value) && isinf(value->valuedouble); /* cJSON prints it as null */
    fs_fail(error, FS_BAD_REQUEST, "\"%s\" must be %s, not %.80s", key, expected,
            text && !infinite ? text : "this value");
    cJSON_free(text);
    return false;
}

static bool refuse_key(const char *key, const char *what, const char *const *known, struct fs_error *error)
{
    struct fs_name_list list = {""};
    for (; *known; known++)
        fs_name_list_add(&list, *known);
    return fs_fail(error, FS_BAD_REQUEST, "unknown key \"%.80s\" in %s, which takes %s", key, what,
                   list.text);
}

bool fs_json_check_keys(const cJSON *object, const char *what, const char *const *known,
                        struct fs_error *error)
{
    if (!cJSON_IsObject(object))
        return fs_fail(error, FS_BAD_REQUEST, "%s must be a JSON object", what);
    uint32_t seen = 0;
    for (const cJSON *member = object->child; member; member = member->next) {
        unsigned index = 0;
        while (known[index] && strcmp(known[index], member->string) != 0)
            index++;
        if (!known[index])
            return refuse_key(member->string, what, known, error);
        if (seen & 1U << index)
            return fs_fail(error, FS_BAD_REQUEST, "the key \"%s\" is repeated in %s", member->string, what);
        seen |= 1U << index;
    }
    return true;
}

bool fs_json_whole(const cJSON *value, const char *key, uint64_t least, uint64_t most, uint64_t *number,
                   struct fs_error *error)
{
    double given = cJSON_GetNumberValue(value); /* NaN for any other type */
    if (given >= (double)least && given <= (double)most && given == floor(given)) {
        *number = (uint64_t)given;
        return true;
    }
    char expected[80];
    snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64, least, most);
    return fs_json_refuse(value, key, expected, error);
}

bool fs_json_whole32(const cJSON *value, const char *key, uint32_t least, uint32_t most, uint32_t *number,
                     struct fs_error *error)
{
    uint64_t wide = 0;
    if (!fs_json_whole(value, key, least, most, &wide, error))
        return false;
    *number = (uint32_t)wide;
    return true;
}

bool fs_json_signed32(const cJSON *value, const char *key, int32_t least, int32_t most, int32_t *number,
                      struct fs_error *error)
{
    double given = cJSON_GetNumberValue(value);
    if (given >= least && given <= most && given == floor(given)) {
        *number = (int32_t)given;
        return true;
    }
    char expected[80];
    snprintf(expected, sizeof expected, "a whole number from %d to %d", least, most);
    return fs_json_refuse(value, key, expected, error);
}

bool fs_json_finite(const cJSON *value, const char *key, double *number, struct fs_error *error)
{
    *number = cJSON_GetNumberValue(value);
    return isfinite(*number) || fs_json_refuse(value, key, "a finite number", error);
}

bool fs_json_boolean(const cJSON *value, const char *key, bool *boolean, struct fs_error *error)
{
    *boolean = cJSON_IsTrue(value);
    return cJSON_IsBool(value) || fs_json_refuse(value, key, "true or false", error);
}

bool fs_json_string(const cJSON *value, const char *key, char *string, size_t capacity,
                    struct fs_error *error)
{
    const char *given = cJSON_GetStringValue(value);
    if (given && strlen(given) < capacity) {
        memset(string, 0, capacity);
        memcpy(string, given, strlen(given) + 1);
        return true;
    }
    char expected[64];
    snprintf(expected, sizeof expected, "a string of up to %zu bytes", capacity - 1);
    return fs_json_refuse(value, key, expected, error);
}

bool fs_json_reference_name(const cJSON *value, const char *key, char *name, struct fs_error *error)
{
    const char *given = cJSON_GetStringValue(value);
    if (given && fs_is_reference_name(given))
        return fs_json_string(value, key, name, FS_MAX_REFERENCE_NAME + 1, error);
    return fs_json_refuse(
        value, key,
        "the name of a reference: 1 to 64 of A-Z a-z 0-9 _ - and ., starting with a letter or digit", error);
}

bool fs_json_list(const cJSON *value, const char *key, int least, int most, struct fs_error *error)
{
    if (!cJSON_IsArray(value))
        return fs_json_refuse(value, key, "a list, in [ ]", error);
    int count = cJSON_GetArraySize(value);
    return (count >= least && count <= most) ||
           fs_fail(error, FS_BAD_REQUEST, "\"%s\" takes %d to %d items, not %d", key, least, most, count);
}

bool fs_json_choice(const cJSON *value, const char *key, const char *const *choices, unsigned count,
                    unsigned *index, struct fs_error *error)
{
    const char *given = cJSON_GetStringValue(value);
    struct fs_name_list list = {""};
    for (*index = 0; *index < count; ++*index) {
        if (given && strcmp(given, choices[*index]) == 0)
            return true;
        fs_name_list_add(&list, choices[*index]);
    }
    char expected[sizeof list.text + 8];
    snprintf(expected, sizeof expected, "one of %s", list.text);
    return fs_json_refuse(value, key, expected, error);
}

bool fs_json_choices(const cJSON *value, const char *key, const char *const *choices, unsigned count,
                     uint32_t *chosen, struct fs_error *error)
{
    if (!fs_json_list(value, key, 0, INT32_MAX, error))
        return false;
    for (const cJSON *item = value->child; item; item = item->next) {
        unsigned index;
        if (!fs_json_choice(item, key, choices, count, &index, error))
            return false;
        *chosen |= 1U << index;
    }
    return true;
}

bool fs_error_locate(struct fs_error *error, const char *format, ...)
{
    char place[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    struct fs_error inner = *error;
    return fs_fail(error, inner.code, "%s: %s", place, inner.message);
}
