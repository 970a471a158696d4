#include "daemon/net/timeouts.h"

#include "daemon/net/connection.h"
#include "stats/clock.h"

static bool awaits_rest_of_message(const struct fs_connection *connection)
{
    return connection->state == FS_READING && connection->input.wait != FS_WAIT_FOR_DAEMON &&
           (connection->intake.active || fs_parser_inside_message(connection->input.parser));
}

static bool replies_are_in_the_way(const struct fs_connection *connection)
{
    if (!connection->output.bytes || connection->watcher)
        return false;
    return connection->state != FS_READING || connection->input.wait == FS_WAIT_FOR_DAEMON ||
           connection->account.used > connection->account.share;
}

bool fs_timeouts_possible(const struct fs_connection *connection)
{
    return awaits_rest_of_message(connection) || replies_are_in_the_way(connection);
}

uint64_t fs_timeouts_tick_ms(const struct fs_connection *connection)
{
    double ms = connection->limits.stall_seconds * 1000 / 8;
    return (uint64_t)FS_MAX(10, FS_MIN(ms, 1000));
}

static bool overdue(const struct fs_connection *connection, uint64_t since)
{
    return (double)(fs_now() - since) >= connection->limits.stall_seconds * FS_SECOND;
}

bool fs_timeouts_enforce(struct fs_connection *connection)
{
    double seconds = connection->limits.stall_seconds;
    uint64_t wanted_since = fs_budget_wanted_since(&connection->server->budget, &connection->account);
    bool stops_reading =
        connection->state == FS_READING && (fs_writer_full(connection) || connection->account.waiting);
    struct fs_error error;

    if (replies_are_in_the_way(connection) && (stops_reading || wanted_since || connection->fatal_code) &&
        overdue(connection, connection->output.progress_at)) {
        fs_fail(&error, FS_TIMEOUT,
                "the client stalled: it read none of its replies for %g s; a sender that never reads needs "
                "\"replies\": false",
                seconds);
        fs_writer_discard(connection);
    } else if (awaits_rest_of_message(connection) && overdue(connection, connection->input.progress_at)) {
        fs_fail(&error, FS_TIMEOUT,
                "the client stalled: no byte came for %g s inside a message (stall_seconds)", seconds);
    } else if (awaits_rest_of_message(connection) && connection->intake.active &&
               !connection->intake.refused && wanted_since &&
               overdue(connection, FS_MAX(wanted_since, connection->intake.started_at))) {
        fs_fail(&error, FS_TIMEOUT,
                "the frame took over %g s to arrive while others waited for its memory (stall_seconds)",
                seconds);
    } else {
        return false;
    }
    fs_connection_end_input(connection, &error);
    return true;
}
