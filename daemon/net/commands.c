#include "daemon/net/commands.h"

#include "daemon/net/connection.h"
#include "protocol/requests/settings_json.h"

#include <stdlib.h>
#include <unistd.h>

static bool run_set(struct fs_connection *connection, const struct cJSON *command, struct fs_error *error)
{
    struct fs_settings values = connection->settings->values;
    if (!fs_settings_apply(&values, &connection->listener_settings->values, command, error))
        return false;

    struct fs_shared_settings *settings = fs_settings_share(&values);
    char *json = fs_settings_print(&values), *line = NULL;
    int bytes = settings && json ? asprintf(&line, "{\"type\":\"ok\",\"settings\":%s}\n", json) : -1;
    free(json);
    if (bytes < 0) {
        fs_settings_release(settings);
        return fs_fail(error, FS_INTERNAL, "out of memory");
    }
    fs_settings_release(connection->settings);
    connection->settings = settings;
    fs_reply_queue_add_line(connection, line, bytes);
    free(line);
    return true;
}

static bool run_status(struct fs_connection *connection, struct fs_error *error)
{
    char *line = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&line, &bytes);
    bool printed = out;
    if (out) {
        fs_server_print_status(connection->server, out);
        printed = !ferror(out);
        printed &= fclose(out) == 0;
    }
    if (printed)
        fs_reply_queue_add_line(connection, line, bytes);
    free(line);
    return printed || fs_fail(error, FS_INTERNAL, "out of memory");
}

static bool run_watch(struct fs_connection *connection, const char *pattern, struct fs_error *error)
{
    static const char ok[] = "{\"type\":\"ok\"}\n";
    connection->watcher = fs_watchers_add(&connection->server->watchers, &connection->source.wakeup, pattern,
                                          connection->limits.watcher_bytes);
    if (!connection->watcher)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    fs_reply_queue_add_line(connection, ok, strlen(ok));
    return true;
}

static bool run_attach(struct fs_connection *connection, int number, struct fs_error *error)
{
    int fd = fs_reader_claim_descriptor(&connection->input);
    if (fd == FS_DESCRIPTOR_LOST)
        return fs_fail(error, FS_INTERNAL,
                       "the daemon is out of file descriptors, and could not receive the memfd");
    if (fd < 0)
        return fs_fail(
            error, FS_BAD_REQUEST,
            "no descriptor came with \"attach\": send the memfd as SCM_RIGHTS with the line's first byte");
    bool attached = fs_attachments_attach(connection, number, fd, error);
    close(fd);
    return attached;
}

static bool allowed(const struct fs_connection *connection, enum fs_message_kind kind, struct fs_error *error)
{
    if ((kind == FS_MESSAGE_STATUS || kind == FS_MESSAGE_WATCH) && !connection->may_watch)
        return fs_fail(error, FS_BAD_REQUEST,
                       "this socket has \"watch\": false, which refuses \"watch\" and \"status\"");
    if (kind == FS_MESSAGE_ATTACH && !connection->settings->values.replies)
        return fs_fail(
            error, FS_BAD_REQUEST,
            "\"attach\" needs \"replies\": true, because a reply is what gives a frame's bytes back");
    return true;
}

static bool run(struct fs_connection *connection, const struct fs_message *message, struct fs_error *error)
{
    switch (message->kind) {
    case FS_MESSAGE_SET:
        return run_set(connection, message->settings, error);
    case FS_MESSAGE_STATUS:
        return run_status(connection, error);
    case FS_MESSAGE_WATCH:
        return run_watch(connection, message->pattern, error);
    case FS_MESSAGE_ATTACH:
        return run_attach(connection, message->buffer, error);
    case FS_MESSAGE_DETACH:
        return fs_attachments_detach(connection, message->buffer, error);
    default:
        *error = *message->error;
        return false;
    }
}

bool fs_command_run(struct fs_connection *connection, const struct fs_message *message)
{
    enum fs_message_kind kind = message->kind;
    bool after_earlier_frames =
        kind == FS_MESSAGE_STATUS || kind == FS_MESSAGE_DETACH || kind == FS_MESSAGE_WATCH;
    if (after_earlier_frames && !STAILQ_EMPTY(&connection->order.jobs))
        return false;

    struct fs_error error;
    if (allowed(connection, kind, &error) && run(connection, message, &error))
        return true;
    /* A sender that never reads would go on as if the command had worked. */
    error.fatal |= !connection->settings->values.replies;
    if (error.fatal)
        fs_connection_end_input(connection, &error);
    else
        fs_reply_queue_add_error(connection, NULL, &error);
    return true;
}
