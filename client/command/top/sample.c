#include "client/command/top/sample.h"

#include "client/command/status/summary.h"
#include "client/command/top/streams.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void unwatch(struct fs_top_sample *sample)
{
    framestat_close(sample->watcher);
    sample->watcher = NULL;
}

static void watch(struct fs_top_sample *sample, const char *socket)
{
    if (sample->watcher || framestat_connect(&sample->watcher, socket))
        return;
    /* Escapes could pass the pattern's limit, so a special character matches any, and names are compared. */
    char *pattern = fs_need(strdup(sample->stream));
    for (char *special = pattern; (special = strpbrk(special, "*[\\"));)
        *special = '?';
    framestat_set_timeout(sample->watcher, FS_TOP_PATIENCE_MS);
    if (framestat_watch(sample->watcher, pattern))
        unwatch(sample);
    free(pattern);
    fs_top_sample_collect(sample);
}

void fs_top_sample_choose(struct fs_top_sample *sample, const char *socket, const char *stream, bool renew)
{
    if (!stream || !sample->stream || strcmp(stream, sample->stream) != 0) {
        fs_top_sample_clear(sample);
        sample->stream = stream ? fs_need(strdup(stream)) : NULL;
        renew = true;
    }
    if (stream && renew)
        watch(sample, socket);
}

static void take(struct fs_top_sample *sample, const char *text)
{
    double arrival = fs_age(0);
    cJSON *line = cJSON_Parse(text);
    if (strcmp(fs_string(line, "stream"), sample->stream) != 0) {
        cJSON_Delete(line);
        return;
    }
    cJSON_Delete(sample->error);
    sample->error = fs_line_has_type(text, "error") ? line : NULL;
    if (!sample->error) {
        cJSON_Delete(sample->frame);
        sample->frame = line;
        sample->latency = arrival - fs_number(line, "time");
    }
    unwatch(sample);
}

void fs_top_sample_collect(struct fs_top_sample *sample)
{
    for (bool first = true; sample->watcher && (first || framestat_unread(sample->watcher)); first = false) {
        const char *line;
        int error = framestat_receive(sample->watcher, &line, NULL, 0);
        if (error && error != -EAGAIN)
            unwatch(sample);
        if (!error && (fs_line_has_type(line, "frame") || fs_line_has_type(line, "error")))
            take(sample, line);
    }
}

void fs_top_sample_clear(struct fs_top_sample *sample)
{
    unwatch(sample);
    free(sample->stream);
    cJSON_Delete(sample->frame);
    cJSON_Delete(sample->error);
    *sample = (struct fs_top_sample){0};
}
