/* Decides when a connection has kept the daemon waiting too long. Waiting between frames, or for the daemon,
 * is no stall. Times are from fs_now(). */
#pragma once

#include "daemon/memory/budget.h"
#include "stats/error.h"

/* What the daemon waits for from a client, in one direction. */
struct fs_client_wait {
    bool overdue_closes; /* `stall_seconds` without progress end the connection, whatever others need */
    uint64_t bytes;      /* the memory that it holds meanwhile */
    uint64_t since, progress_at;
};

struct fs_waits {
    struct fs_client_wait message, replies; /* the rest of a message; the reading of replies */
};

struct fs_timeouts {
    double stall_seconds;
    uint64_t check_due;  /* of the next check */
    uint64_t resumed_at; /* after the last pause of the daemon */
};

/* Returns the milliseconds until the next check, which the caller schedules. */
uint64_t fs_timeouts_schedule(struct fs_timeouts *timeouts, uint64_t now);

enum fs_stall { FS_NO_STALL, FS_STALLED_MESSAGE, FS_STALLED_REPLIES };

/* Fills `error` if there is a stall. */
enum fs_stall fs_timeouts_check(struct fs_timeouts *timeouts, uint64_t now, const struct fs_waits *waits,
                                const struct fs_pressure *pressure, struct fs_error *error);
