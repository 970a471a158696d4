/* `alarm` lines bring each change at once, however brief. The status settles the rest: streams that come and
 * go, and whatever happened while a connection was down or behind. */
#include "client/command/watch/bridge.h"

#include "client/command/command.h"
#include "client/command/status/request.h"
#include "client/command/watch/topics.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_SECONDS = 1, MOST_RETRY_SECONDS = 8 };

struct bridge {
    struct fs_broker *broker;
    struct fs_topics topics;
    const char *socket, *pattern;
    framestat_client *watcher, *asker; /* NULL while the daemon is away */
    double status_due;
    bool told_away, told_behind;
};

static void leave_daemon(struct bridge *bridge)
{
    framestat_close(bridge->watcher);
    framestat_close(bridge->asker);
    bridge->watcher = bridge->asker = NULL;
}

/* Whether a call to the daemon worked. */
static bool check(struct bridge *bridge, const framestat_client *client, int error)
{
    if (!error)
        return true;
    if (!fs_daemon_away(client, error)) {
        if (!client)
            fs_cannot_connect(bridge->socket, error);
        fs_check(client, error);
    }
    if (!bridge->told_away)
        fs_say("%s: %s; waiting to reconnect", bridge->socket, framestat_strerror(error));
    bridge->told_away = true;
    leave_daemon(bridge);
    fs_broker_set_online(bridge->broker, false);
    return false;
}

static bool open_client(struct bridge *bridge, framestat_client **client)
{
    if (!check(bridge, NULL, framestat_connect(client, bridge->socket)))
        return false;
    framestat_set_timeout(*client, FS_ANSWER_TIMEOUT_MS);
    return true;
}

static bool join_daemon(struct bridge *bridge)
{
    if (!open_client(bridge, &bridge->watcher) || !open_client(bridge, &bridge->asker))
        return false;
    cJSON *arguments = fs_need(cJSON_Parse("{\"types\":[\"alarm\"]}"));
    fs_put(arguments, "stream", cJSON_CreateString(bridge->pattern));
    int error = fs_ask(bridge->watcher, "watch", arguments);
    cJSON_Delete(arguments);
    return check(bridge, bridge->watcher, error);
}

static void match_status(struct bridge *bridge)
{
    if (!check(bridge, bridge->asker, fs_ask_status(bridge->asker, bridge->pattern)))
        return;
    cJSON *status = fs_need(cJSON_Parse(framestat_answer(bridge->asker)));
    fs_topics_match(&bridge->topics, fs_member(status, "streams"));
    cJSON_Delete(status);
    fs_broker_set_online(bridge->broker, true);
    if (bridge->told_away)
        fs_say("connected to %s", bridge->socket);
    bridge->told_away = false;
}

static void pass_on(struct bridge *bridge, const char *text)
{
    if (fs_broker_behind(bridge->broker)) {
        if (!bridge->told_behind)
            fs_say("alarms change faster than the broker takes them; it gets only their latest state");
        bridge->told_behind = true;
        return;
    }
    cJSON *line = fs_need(cJSON_Parse(text));
    if (!fs_topics_change(&bridge->topics, line) && cJSON_IsTrue(fs_member(line, "active"))) {
        match_status(bridge);
        fs_topics_change(&bridge->topics, line);
    }
    cJSON_Delete(line);
}

/* Takes what one read brings, so that the broker is served however fast lines come. */
static void read_lines(struct bridge *bridge)
{
    for (bool first = true; bridge->watcher && (first || framestat_unread(bridge->watcher)); first = false) {
        const char *line;
        int error = framestat_receive(bridge->watcher, &line, NULL, 0);
        if (error != -EAGAIN && check(bridge, bridge->watcher, error) && fs_line_has_type(line, "alarm"))
            pass_on(bridge, line);
    }
}

/* Until the broker is lost. */
static void relay(struct bridge *bridge)
{
    bridge->status_due = 0;
    bridge->told_behind = false;
    do {
        if (fs_now() >= bridge->status_due && !fs_broker_behind(bridge->broker)) {
            if (bridge->watcher || join_daemon(bridge))
                match_status(bridge);
            bridge->status_due = fs_now() + STATUS_SECONDS;
        }
        read_lines(bridge);
    } while (fs_broker_serve(bridge->broker, bridge->watcher ? framestat_fd(bridge->watcher) : -1));
    leave_daemon(bridge);
}

void fs_run_bridge(struct fs_broker *broker, const char *socket, const char *pattern)
{
    struct bridge bridge = {.broker = broker, .socket = socket, .pattern = pattern};
    const struct fs_mqtt_url *url = &broker->url;
    char told[sizeof broker->failure] = "";
    bool has_worked = false;
    fs_broker_init();
    for (unsigned pause = 1;; pause = FS_MIN(2 * pause, MOST_RETRY_SECONDS)) {
        if (fs_topics_open(&bridge.topics, broker)) {
            fs_say("publishing under %s/ on %s port %d", url->prefix, url->host, url->port);
            has_worked = true;
            told[0] = '\0';
            pause = 1;
            relay(&bridge);
        }
        fs_topics_close(&bridge.topics);
        if (broker->misconfigured && !has_worked)
            fs_die(FS_EXIT_USAGE, "%s port %d: %s", url->host, url->port, broker->failure);
        if (strcmp(told, broker->failure) != 0)
            fs_say("waiting to reconnect to %s port %d: %s", url->host, url->port, broker->failure);
        memcpy(told, broker->failure, sizeof told);
        sleep(pause);
    }
}
