#include "daemon/net/timeouts.h"

#include "stats/clock.h"

#include <inttypes.h>

/* How long a client may hold more than its fair share of memory that others need now. */
#define GRACE_SECONDS 1
/* A check that comes this late shows that the daemon was paused, or had no processor. */
#define PAUSE FS_SECOND

uint64_t fs_timeouts_schedule(struct fs_timeouts *timeouts, uint64_t now)
{
    double ms = timeouts->stall_seconds * 1000 / 8;
    uint64_t delay = (uint64_t)FS_MAX(10, FS_MIN(ms, 500));
    timeouts->check_due = now + delay * 1000;
    return delay;
}

static bool has_passed(const struct fs_timeouts *timeouts, uint64_t now, uint64_t since, double seconds)
{
    return (double)now - (double)FS_MAX(since, timeouts->resumed_at) >= seconds * FS_SECOND;
}

static bool is_stalled(const struct fs_timeouts *timeouts, uint64_t now, const struct fs_client_wait *wait)
{
    return wait->overdue_closes && has_passed(timeouts, now, wait->progress_at, timeouts->stall_seconds);
}

/* The clock is the waiter's, so that clients who stall one after another don't each get all of it. */
static bool is_in_the_way(const struct fs_timeouts *timeouts, uint64_t now, const struct fs_client_wait *wait,
                          const struct fs_pressure *pressure)
{
    double seconds = timeouts->stall_seconds;
    bool needed = pressure->nearly_full ||
                  (pressure->waiting_since && has_passed(timeouts, now, pressure->waiting_since, seconds));
    return needed && wait->bytes > pressure->fair_share &&
           has_passed(timeouts, now, wait->since, FS_MIN(seconds, GRACE_SECONDS));
}

/* A sender that has stopped in mid-frame gives way at once to a client that needs about as much, or less. */
static bool blocks_a_lighter_client(const struct fs_timeouts *timeouts, uint64_t now,
                                    const struct fs_client_wait *wait, const struct fs_pressure *pressure)
{
    return wait->bytes > pressure->fair_share && pressure->least_wanted / 2 <= wait->bytes &&
           has_passed(timeouts, now, wait->progress_at, GRACE_SECONDS);
}

enum fs_stall fs_timeouts_check(struct fs_timeouts *timeouts, uint64_t now, const struct fs_waits *waits,
                                const struct fs_pressure *pressure, struct fs_error *error)
{
    if (now >= timeouts->check_due + PAUSE)
        timeouts->resumed_at = now;

    if (is_stalled(timeouts, now, &waits->replies)) {
        fs_fail(error, FS_TIMEOUT,
                "the client stalled: it read none of its replies for %g s; a sender that never reads needs "
                "\"replies\": false",
                timeouts->stall_seconds);
        return FS_STALLED_REPLIES;
    }
    if (is_in_the_way(timeouts, now, &waits->replies, pressure)) {
        fs_fail(error, FS_TIMEOUT,
                "the client reads too slowly: its replies held %" PRIu64
                " bytes, over its fair share of %" PRIu64
                ", while others needed them (memory_bytes); lower its max_pending",
                waits->replies.bytes, pressure->fair_share);
        return FS_STALLED_REPLIES;
    }
    if (is_stalled(timeouts, now, &waits->message)) {
        fs_fail(error, FS_TIMEOUT,
                "the client stalled: no byte came for %g s inside a message (stall_seconds)",
                timeouts->stall_seconds);
        return FS_STALLED_MESSAGE;
    }
    if (is_in_the_way(timeouts, now, &waits->message, pressure) ||
        blocks_a_lighter_client(timeouts, now, &waits->message, pressure)) {
        fs_fail(error, FS_TIMEOUT,
                "the frame came too slowly: it held %" PRIu64 " bytes, over its fair share of %" PRIu64
                ", while others needed them (memory_bytes, stall_seconds)",
                waits->message.bytes, pressure->fair_share);
        return FS_STALLED_MESSAGE;
    }
    return FS_NO_STALL;
}
