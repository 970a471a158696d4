#include "client/command/top/streams.h"

#include "client/command/status/summary.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_MS = 2000, MOST_PATTERN = 256 };

static int compare(const void *left, const void *right)
{
    const cJSON *a = ((const struct fs_top_stream *)left)->entry,
                *b = ((const struct fs_top_stream *)right)->entry;
    int live = cJSON_IsTrue(fs_member(b, "connected")) - cJSON_IsTrue(fs_member(a, "connected"));
    return live ? live : strverscmp(a->string, b->string);
}

static void clear(struct fs_top_streams *streams)
{
    for (size_t i = 0; i < streams->count; i++) {
        fs_top_stream_unwatch(&streams->list[i]);
        cJSON_Delete(streams->list[i].frame);
    }
    free(streams->list);
    cJSON_Delete(streams->status);
}

/* Takes over what the last list knew of a stream, and says whether it was the chosen one. */
static bool inherit(struct fs_top_stream *stream, struct fs_top_streams *last, double seconds)
{
    for (size_t i = 0; i < last->count; i++) {
        struct fs_top_stream *old = &last->list[i];
        if (strcmp(old->entry->string, stream->entry->string) != 0)
            continue;
        double frames = fs_number(stream->entry, "frames") - fs_number(old->entry, "frames");
        *stream = (struct fs_top_stream){stream->entry, frames < 0 ? NAN : frames / seconds, old->latency,
                                         old->frame, old->watcher};
        *old = (struct fs_top_stream){.entry = old->entry};
        return i == last->chosen;
    }
    return false;
}

static void adopt(struct fs_top_streams *streams, cJSON *status)
{
    struct fs_top_streams last = *streams;
    const cJSON *entries = fs_member(status, "streams"), *entry;
    streams->status = status;
    streams->refreshed = fs_now();
    streams->list = fs_need(calloc(cJSON_GetArraySize(entries) + 1, sizeof *streams->list));
    streams->count = streams->chosen = 0;
    cJSON_ArrayForEach (entry, entries)
        streams->list[streams->count++] = (struct fs_top_stream){.entry = entry, .rate = NAN, .latency = NAN};
    qsort(streams->list, streams->count, sizeof *streams->list, compare);
    for (size_t i = 0; i < streams->count; i++)
        if (inherit(&streams->list[i], &last, streams->refreshed - last.refreshed))
            streams->chosen = i;
    clear(&last);
}

void fs_top_streams_refresh(struct fs_top_streams *streams)
{
    if (streams->error) {
        framestat_close(streams->client);
        streams->error = framestat_connect(&streams->client, streams->socket);
    }
    if (streams->error)
        return;
    framestat_set_timeout(streams->client, PATIENCE_MS);
    streams->error = framestat_status(streams->client);
    if (!streams->error)
        adopt(streams, fs_need(cJSON_Parse(framestat_answer(streams->client))));
}

void fs_top_streams_destroy(struct fs_top_streams *streams)
{
    clear(streams);
    framestat_close(streams->client);
}

void fs_top_stream_watch(struct fs_top_stream *stream, const char *socket)
{
    if (stream->watcher || framestat_connect(&stream->watcher, socket))
        return;
    /* Escapes could pass the pattern's limit, so a special character matches any, and names are compared. */
    char pattern[MOST_PATTERN + 1];
    snprintf(pattern, sizeof pattern, "%s", stream->entry->string);
    for (char *special = pattern; (special = strpbrk(special, "*[\\"));)
        *special = '?';
    framestat_set_timeout(stream->watcher, PATIENCE_MS);
    if (framestat_watch(stream->watcher, pattern))
        fs_top_stream_unwatch(stream);
    fs_top_stream_collect(stream);
}

void fs_top_stream_unwatch(struct fs_top_stream *stream)
{
    framestat_close(stream->watcher);
    stream->watcher = NULL;
}

void fs_top_stream_collect(struct fs_top_stream *stream)
{
    for (bool first = true; stream->watcher && (first || framestat_unread(stream->watcher)); first = false) {
        const char *line;
        int error = framestat_receive(stream->watcher, &line, NULL, 0);
        if (error && error != -EAGAIN)
            fs_top_stream_unwatch(stream);
        if (error || !fs_line_has_type(line, "frame"))
            continue;
        double arrival = fs_age(0);
        cJSON *frame = cJSON_Parse(line);
        if (strcmp(fs_string(frame, "stream"), stream->entry->string) != 0) {
            cJSON_Delete(frame);
            continue;
        }
        cJSON_Delete(stream->frame);
        stream->frame = frame;
        stream->latency = arrival - fs_number(frame, "time");
        fs_top_stream_unwatch(stream);
    }
}
