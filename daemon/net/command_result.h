/* What came of a command. */
#pragma once

#include "daemon/stream/stream.h"
#include "protocol/replies/lines.h"

enum fs_command_state {
    FS_COMMAND_ANSWERED,
    FS_COMMAND_FAILED,
    FS_COMMAND_RUNNING,
    FS_COMMAND_DEFERRED, /* there is no room for its answer yet: make the same call again */
};

struct fs_command_result {
    const char *line;
    char *allocated;    /* what to release with free() when the line has been used; may be NULL */
    struct fs_job *job; /* a long line, charged already, in place of `line`; now the caller's */
    struct fs_applied_set set;
    struct fs_watcher *watcher; /* made by `watch`, and now the caller's */
    char short_line[FS_SHORT_LINE_BYTES];
    struct fs_error error;
};
