/* Text as JSON. Each writer returns the new end; the caller has made room. */
#pragma once

#include "stats/util.h"

#define FS_ESCAPED_BYTES(length) (6 * (length))

/* Escapes control characters and replaces bytes that aren't UTF-8, so the result is safe on a terminal too.
 */
char *fs_write_escaped(char *at, const char *text);

/* The same as a JSON string, in quotes. */
char *fs_write_string(char *at, const char *text);

/* A string in a list, or a key in an object, after a comma unless it is the first. */
static inline char *fs_write_item(char *at, const char *text)
{
    if (at[-1] != '[' && at[-1] != '{')
        *at++ = ',';
    return fs_write_string(at, text);
}

/* The most that fs_write_string() writes for this text. */
size_t fs_string_bound(const char *text);

char *fs_write_base64(char *at, const uint8_t *bytes, size_t count);

/* Unix seconds, to the microsecond. */
char *fs_write_time(char *at, uint64_t microseconds);
