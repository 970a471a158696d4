/* Commands, and finding their answers among frames' replies. */
#include "client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *line, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(line, start, strlen(start)) == 0;
}

static bool is_error(const char *line, size_t length)
{
    return starts_with(line, length, "{\"type\":\"error\"");
}

/* Quotes inside a JSON string are escaped, so only a key can match. */
static bool answers_command(const char *line, size_t length)
{
    static const char seq[] = ",\"seq\":";
    if (is_error(line, length))
        return !memmem(line, length, seq, strlen(seq));
    return starts_with(line, length, "{\"type\":\"ok\"") || starts_with(line, length, "{\"type\":\"status\"");
}

static int keep_answer(framestat_client *client, char *line, size_t length)
{
    int result = is_error(line, length) ? -EREMOTEIO : 0;
    client->answer = strndup(line, length);
    fs_inbox_remove(&client->inbox, line, length);
    /* Replies come in order, so every frame has had its own. */
    client->answered = client->sent;
    client->uncounted = false;
    return client->answer ? result : -ENOMEM;
}

static int await_answer(framestat_client *client)
{
    for (size_t passed = 0, skip = 0;; passed++) {
        while (passed == client->inbox.lines) {
            int error = fs_await(client, client->answered + 1, client->timeout_ms);
            if (error && error != -EINTR)
                return fs_abandon(client, error == -EAGAIN ? -ETIMEDOUT : error);
        }
        size_t length;
        char *line = fs_inbox_peek(&client->inbox, skip, &length);
        if (answers_command(line, length))
            return keep_answer(client, line, length);
        skip += length + 1;
    }
}

int fs_command(framestat_client *client, int descriptor)
{
    free(client->answer);
    client->answer = NULL;
    int error = fs_outbox_end_line(&client->outbox);
    if (!error)
        error = fs_transmit(client, NULL, 0, descriptor);
    /* A daemon that has turned the connection away has left a line that says why. */
    return error && error != -EPIPE ? error : await_answer(client);
}

int framestat_command(framestat_client *client, const char *op, const char *arguments)
{
    static const char space[] = " \t\r\n";
    arguments = arguments ? arguments + strspn(arguments, space) : "{}";
    if (*arguments++ != '{')
        return -EINVAL;
    arguments += strspn(arguments, space);

    fs_outbox_string(&client->outbox, "{\"op\":", op);
    fs_outbox_text(&client->outbox, *arguments == '}' ? "" : ",");
    fs_outbox_json(&client->outbox, arguments);
    return fs_command(client, -1);
}

int framestat_set(framestat_client *client, const char *settings)
{
    return framestat_command(client, "set", settings);
}

int framestat_status(framestat_client *client)
{
    return framestat_command(client, "status", NULL);
}

int framestat_watch(framestat_client *client, const char *pattern)
{
    fs_outbox_string(&client->outbox, "{\"op\":\"watch\",\"stream\":", pattern ? pattern : "*");
    fs_outbox_text(&client->outbox, "}");
    return fs_command(client, -1);
}

const char *framestat_answer(const framestat_client *client)
{
    return client->answer ? client->answer : "";
}
