/* A strict JSON check that allocates nothing. cJSON accepts text that isn't JSON or UTF-8, rounds large
 * integers and is too slow for a header on every frame, so all JSON passes through here first. */
#pragma once

#include "stats/util.h"

enum fs_token_kind { FS_TOKEN_NULL, FS_TOKEN_NUMBER, FS_TOKEN_STRING, FS_TOKEN_OBJECT, FS_TOKEN_OTHER };

/* A value as it was written, a string's quotes included. */
struct fs_token {
    const char *text;
    size_t bytes;
    size_t string_bytes; /* of a string, once its escapes are decoded */
    enum fs_token_kind kind;
    bool holds_nul; /* \u0000 stands somewhere inside it, where cJSON would cut a string short */
};

struct fs_json_fault {
    const char *cause;
    size_t offset;
};

typedef void fs_member_visitor(void *context, const struct fs_token *key, const struct fs_token *value);

/* Checks that the text is one object and nothing else, and shows `visit` each of its own members. */
bool fs_json_scan(const char *text, size_t bytes, fs_member_visitor *visit, void *context,
                  struct fs_json_fault *fault);

/* False unless it is a string without NUL that fits. */
bool fs_token_string(const struct fs_token *token, char *string, size_t capacity);

/* False unless it is written with digits alone, and fits. */
bool fs_digits_value(const char *text, size_t bytes, uint64_t *value);

/* False unless it is a whole number from 0 up, such as 16 or 16.0. */
bool fs_token_whole(const struct fs_token *token, uint64_t *value);

/* False unless it is a list of exactly `count` such numbers, which is at least one. */
bool fs_token_wholes(const struct fs_token *token, uint64_t *values, size_t count);
