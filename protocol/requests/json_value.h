/* Checked reading of cJSON values. Failures are FS_BAD_REQUEST, and name the key. */
#pragma once

#include "stats/error.h"

#include <cJSON.h>

/* Fails, saying that `key` must be `expected` and what it is instead. `value` is NULL if it is missing. */
bool fs_json_refuse(const cJSON *value, const char *key, const char *expected, struct fs_error *error);

/* Checks that it is an object with no keys but the `known` ones, up to 32 and then NULL, and none twice. */
bool fs_json_check_keys(const cJSON *object, const char *what, const char *const *known,
                        struct fs_error *error);

bool fs_json_whole(const cJSON *value, const char *key, uint64_t least, uint64_t most, uint64_t *number,
                   struct fs_error *error);
bool fs_json_whole32(const cJSON *value, const char *key, uint32_t least, uint32_t most, uint32_t *number,
                     struct fs_error *error);
bool fs_json_signed32(const cJSON *value, const char *key, int32_t least, int32_t most, int32_t *number,
                      struct fs_error *error);
bool fs_json_finite(const cJSON *value, const char *key, double *number, struct fs_error *error);
bool fs_json_boolean(const cJSON *value, const char *key, bool *boolean, struct fs_error *error);
bool fs_json_string(const cJSON *value, const char *key, char *string, size_t capacity,
                    struct fs_error *error);

/* `name` has room for FS_MAX_REFERENCE_NAME and a terminator. A valid name is safe as a file's. */
bool fs_json_reference_name(const cJSON *value, const char *key, char *name, struct fs_error *error);

/* Checks that it is a list of `least` to `most` items. */
bool fs_json_list(const cJSON *value, const char *key, int least, int most, struct fs_error *error);

/* Finds a string among `count` choices. */
bool fs_json_choice(const cJSON *value, const char *key, const char *const *choices, unsigned count,
                    unsigned *index, struct fs_error *error);

/* Reads a list of them, and sets the bit of each. */
bool fs_json_choices(const cJSON *value, const char *key, const char *const *choices, unsigned count,
                     uint32_t *chosen, struct fs_error *error);

/* Puts the place of a fault, and a colon, before the error's message. Returns false. */
bool fs_error_locate(struct fs_error *error, const char *format, ...) FS_PRINTF(2);

/* cJSON's usual look-up ignores case. */
static inline const cJSON *fs_json_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* A null is as good as no member. */
static inline const cJSON *fs_json_given(const cJSON *object, const char *key)
{
    const cJSON *member = fs_json_member(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}
