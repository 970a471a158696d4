/* A recording gives the picture and names its frame, and a watcher that started earlier has that frame's
 * line. */
#include "client/command/snapshot/shot.h"

#include "client/command/options/json_argument.h"
#include "protocol/requests/settings_json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { TRIES = 5 };

/* A pattern that matches the name, and few others: an escaped name might be too long for one. */
static char *pattern_of(const char *stream)
{
    char *pattern = fs_need(strdup(stream));
    for (char *special = pattern; (special = strpbrk(special, "*[\\"));)
        *special = '?';
    return pattern;
}

static framestat_client *start_watching(const char *socket, const char *pattern)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "stream", cJSON_CreateString(pattern));
    fs_put(request, "types", fs_argument_names("frame"));
    fs_put(request, "fields", fs_argument_names("spots,regions,channels,invalid,pass,failed,alarms"));
    framestat_client *watcher = fs_connect(socket);
    fs_check(watcher, fs_ask(watcher, "watch", request));
    cJSON_Delete(request);
    return watcher;
}

/* Returns the answer. */
static cJSON *record(framestat_client *client, const char *name, const char *stream, double timeout)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "name", cJSON_CreateString(name));
    fs_put(request, "stream", cJSON_CreateString(stream));
    fs_put(request, "timeout", cJSON_CreateNumber(timeout));
    fs_check(client, fs_ask(client, "record", request));
    cJSON_Delete(request);
    return fs_need(cJSON_Parse(framestat_answer(client)));
}

/* NULL if the watcher may have lost it. */
static cJSON *find_line(framestat_client *watcher, const char *stream, const cJSON *recorded)
{
    for (double deadline = fs_now() + FS_ANSWER_TIMEOUT_MS / 1e3; fs_now() < deadline;) {
        const char *text;
        int error = framestat_receive(watcher, &text, NULL, FS_ANSWER_TIMEOUT_MS);
        if (error == -EAGAIN || error == -EINTR)
            continue;
        fs_check(watcher, error);
        if (fs_line_has_type(text, "gap"))
            break;
        cJSON *line = fs_need(cJSON_Parse(text));
        if (fs_number(line, "seq") == fs_number(recorded, "seq") &&
            fs_number(line, "time") == fs_number(recorded, "time") &&
            strcmp(fs_string(line, "stream"), stream) == 0)
            return line;
        cJSON_Delete(line);
    }
    return NULL;
}

static void read_settings(struct fs_shot *shot, framestat_client *client, const char *stream,
                          const char *pattern)
{
    cJSON *request = fs_need(cJSON_CreateObject());
    fs_put(request, "stream", cJSON_CreateString(pattern));
    fs_put(request, "settings", cJSON_CreateTrue());
    fs_check(client, fs_ask(client, "status", request));
    cJSON_Delete(request);

    cJSON *status = cJSON_Parse(framestat_answer(client));
    const cJSON *all = fs_member(fs_member(fs_member(status, "streams"), stream), "settings");
    if (!cJSON_IsObject(all))
        fs_die(FS_EXIT_FAILED, "the daemon's status has no settings for the stream \"%s\"", stream);
    shot->checks = cJSON_Duplicate(fs_member(all, "checks"), true);

    /* Only those that are drawn, since a later daemon may have more. */
    static const char *const keys[] = {"valid", "mask", "regions", "filters"};
    cJSON *drawn = fs_need(cJSON_CreateObject());
    for (size_t i = 0; i < FS_COUNT(keys); i++)
        if (fs_member(all, keys[i]))
            fs_put(drawn, keys[i], cJSON_Duplicate(fs_member(all, keys[i]), true));
    static struct fs_settings defaults;
    fs_settings_init(&defaults);
    fs_settings_init(&shot->settings);
    struct fs_error error;
    if (!fs_settings_apply(&shot->settings, &defaults, drawn, &error))
        fs_die(FS_EXIT_FAILED, "cannot read the stream's settings: %s", error.message);
    cJSON_Delete(drawn);
    cJSON_Delete(status);
}

/* A sender's own mask is unknown here, or a shared one has its name. */
static void fetch_mask(struct fs_shot *shot, framestat_client *client)
{
    int error = fs_fetch_plane(client, shot->settings.mask, &shot->mask);
    if (error != -EREMOTEIO || fs_daemon_away(client, error))
        fs_check(client, error);
    if (shot->mask.width != shot->picture.width || shot->mask.height != shot->picture.height) {
        free(shot->mask.values);
        shot->mask.values = NULL;
    }
}

struct fs_shot *fs_shot_take(const char *socket, const char *stream, double timeout)
{
    struct fs_shot *shot = fs_need(calloc(1, sizeof *shot));
    char *pattern = pattern_of(stream);
    framestat_client *client = fs_connect(socket);
    for (int tries = 0; !shot->line; tries++) {
        if (tries == TRIES)
            fs_die(FS_EXIT_FAILED,
                   "the stream's lines come too fast to find the picture's; raise watcher_bytes");
        framestat_client *watcher = start_watching(socket, pattern);
        cJSON *recorded = record(client, "snapshot", stream, timeout);
        shot->line = find_line(watcher, stream, recorded);
        cJSON_Delete(recorded);
        framestat_close(watcher);
    }
    read_settings(shot, client, stream, pattern);
    fs_check(client, fs_fetch_plane(client, "snapshot", &shot->picture));
    if (*shot->settings.mask) {
        /* Otherwise the picture would hide a mask of its name. */
        fs_check(client, framestat_command(client, "forget", "{\"name\":\"snapshot\"}"));
        fetch_mask(shot, client);
    }
    framestat_close(client);
    free(pattern);
    return shot;
}

void fs_shot_free(struct fs_shot *shot)
{
    free(shot->picture.values);
    free(shot->mask.values);
    cJSON_Delete(shot->line);
    cJSON_Delete(shot->checks);
    free(shot);
}
