#include "stats/error.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *name;
    bool fatal;
} codes[] = {
    [FS_BAD_MESSAGE] = {"bad_message", true},
    [FS_BAD_REQUEST] = {"bad_request", false},
    [FS_BAD_FRAME] = {"bad_frame", false},
    [FS_TRUNCATED] = {"truncated", true},
    [FS_TOO_LARGE] = {"too_large", false},
    [FS_TIMEOUT] = {"timeout", true},
    [FS_BUSY] = {"busy", true},
    [FS_SHUTDOWN] = {"shutdown", true},
    [FS_DROPPED] = {"dropped", false},
    [FS_INTERNAL] = {"internal", false},
};

const char *fs_code_name(enum fs_code code)
{
    return codes[code].name;
}

bool fs_fail(struct fs_error *error, enum fs_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->code = code;
    error->fatal = codes[code].fatal;
    return false;
}
