/* The one error convention: a function that can fail returns false or NULL and fills a `struct fs_error`. */
#pragma once

#include "stats/util.h"

/* The protocol's error codes. */
enum fs_code {
    FS_BAD_MESSAGE,
    FS_BAD_REQUEST,
    FS_BAD_FRAME,
    FS_TRUNCATED,
    FS_TOO_LARGE,
    FS_TIMEOUT,
    FS_BUSY,
    FS_SHUTDOWN,
    FS_DROPPED,
    FS_INTERNAL,
};

struct fs_error {
    enum fs_code code;
    bool fatal;
    char message[1024]; /* may quote any bytes of a client's: escape it when writing it out */
};

const char *fs_code_name(enum fs_code code);

/* Fills `error` and returns false. `fatal` follows from the code; FS_TOO_LARGE starts as not fatal. */
bool fs_fail(struct fs_error *error, enum fs_code code, const char *format, ...) FS_PRINTF(3);
