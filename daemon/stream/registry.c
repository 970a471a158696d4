#include "daemon/stream/registry.h"

#include "protocol/replies/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#define LISTED_STREAMS 1024
#define LATENCIES 4096

struct fs_stream {
    char name[FS_MAX_NAME + 1]; /* first, so that a stream is its own key */
    unsigned holders;
    bool listed;
    uint64_t verdicts[FS_VERDICTS];
    uint64_t last_time_us;
    char *last;
    size_t last_bytes, last_capacity;
    TAILQ_ENTRY(fs_stream) link;
};

struct fs_registry {
    pthread_mutex_t lock;
    void *by_name;
    TAILQ_HEAD(stream_list, fs_stream) latest;
    size_t listed;
    uint64_t verdicts[FS_VERDICTS];
    uint32_t latencies[LATENCIES];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void free_stream(void *stream)
{
    free(((struct fs_stream *)stream)->last);
    free(stream);
}

struct fs_registry *fs_registry_create(void)
{
    struct fs_registry *streams = calloc(1, sizeof *streams);
    if (!streams)
        return NULL;
    pthread_mutex_init(&streams->lock, NULL);
    TAILQ_INIT(&streams->latest);
    return streams;
}

void fs_registry_destroy(struct fs_registry *streams)
{
    tdestroy(streams->by_name, free_stream);
    free(streams);
}

static void forget_if_unused(struct fs_registry *streams, struct fs_stream *stream)
{
    if (stream->holders || stream->listed)
        return;
    tdelete(stream, &streams->by_name, compare_names);
    free_stream(stream);
}

static void release(struct fs_registry *streams, struct fs_stream *stream)
{
    if (!stream)
        return;
    stream->holders--;
    forget_if_unused(streams, stream);
}

static struct fs_stream *hold(struct fs_registry *streams, const char *name)
{
    struct fs_stream **found = tfind(name, &streams->by_name, compare_names);
    struct fs_stream *stream = found ? *found : calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    if (!found) {
        snprintf(stream->name, sizeof stream->name, "%s", name);
        if (!tsearch(stream, &streams->by_name, compare_names)) {
            free(stream);
            return NULL;
        }
    }
    stream->holders++;
    return stream;
}

static void unlist(struct fs_registry *streams, struct fs_stream *stream)
{
    TAILQ_REMOVE(&streams->latest, stream, link);
    stream->listed = false;
    streams->listed--;
}

static void list_first(struct fs_registry *streams, struct fs_stream *stream)
{
    if (stream->listed) {
        unlist(streams, stream);
    } else if (streams->listed == LISTED_STREAMS) {
        struct fs_stream *oldest = TAILQ_LAST(&streams->latest, stream_list);
        unlist(streams, oldest);
        forget_if_unused(streams, oldest);
    }
    TAILQ_INSERT_HEAD(&streams->latest, stream, link);
    stream->listed = true;
    streams->listed++;
}

static void keep_last(struct fs_stream *stream, const struct fs_reply *reply)
{
    if (reply->brief_bytes > stream->last_capacity) {
        free(stream->last);
        stream->last = malloc(reply->brief_bytes);
        stream->last_capacity = stream->last ? reply->brief_bytes : 0;
    }
    stream->last_bytes = reply->brief_bytes;
    if (stream->last)
        memcpy(stream->last, reply->brief, reply->brief_bytes);
}

void fs_registry_record(struct fs_registry *streams, struct fs_stream **held, enum fs_verdict verdict,
                        const struct fs_report *report, const struct fs_reply *reply, uint64_t latency_us)
{
    pthread_mutex_lock(&streams->lock);
    if (verdict == FS_VERDICT_FRAME)
        streams->latencies[streams->verdicts[verdict] % LATENCIES] = FS_MIN(latency_us, UINT32_MAX);
    streams->verdicts[verdict]++;

    if (!*held || strcmp((*held)->name, report->label.stream) != 0) {
        release(streams, *held);
        *held = hold(streams, report->label.stream);
    }
    struct fs_stream *stream = *held;
    if (stream) {
        list_first(streams, stream);
        stream->verdicts[verdict]++;
        stream->last_time_us = report->time_us;
        if (verdict == FS_VERDICT_FRAME)
            keep_last(stream, reply);
    }
    pthread_mutex_unlock(&streams->lock);
}

void fs_registry_release(struct fs_registry *streams, struct fs_stream **held)
{
    pthread_mutex_lock(&streams->lock);
    release(streams, *held);
    pthread_mutex_unlock(&streams->lock);
    *held = NULL;
}

const char *fs_stream_name(const struct fs_stream *stream)
{
    return stream->name;
}

static int compare_latencies(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void print_latency(uint32_t *latencies, size_t count, FILE *out)
{
    if (!count) {
        fputs("\"latency_us\":{\"p50\":null,\"p99\":null}", out);
        return;
    }
    qsort(latencies, count, sizeof *latencies, compare_latencies);
    fprintf(out, "\"latency_us\":{\"p50\":%" PRIu32 ",\"p99\":%" PRIu32 "}",
            latencies[fs_rank(50000, count) - 1], latencies[fs_rank(99000, count) - 1]);
}

static void print_verdicts(const uint64_t *verdicts, FILE *out)
{
    fprintf(out, "\"frames\":%" PRIu64 ",\"errors\":%" PRIu64 ",\"dropped\":%" PRIu64,
            verdicts[FS_VERDICT_FRAME], verdicts[FS_VERDICT_ERROR], verdicts[FS_VERDICT_DROPPED]);
}

static void print_stream(const struct fs_stream *stream, FILE *out)
{
    char text[FS_ESCAPED_BYTES(FS_MAX_NAME) + FS_WRITE_SLACK];
    *fs_write_string(text, stream->name) = '\0';
    fprintf(out, "%s:{\"connected\":%s,", text, stream->holders ? "true" : "false");
    print_verdicts(stream->verdicts, out);
    *fs_write_time(text, stream->last_time_us) = '\0';
    if (stream->last)
        fprintf(out, ",\"last_time\":%s,\"last\":%.*s}", text, (int)stream->last_bytes, stream->last);
    else
        fprintf(out, ",\"last_time\":%s,\"last\":null}", text);
}

void fs_registry_print(struct fs_registry *streams, FILE *out)
{
    uint32_t latencies[LATENCIES];
    pthread_mutex_lock(&streams->lock);
    size_t count = FS_MIN(streams->verdicts[FS_VERDICT_FRAME], LATENCIES);
    memcpy(latencies, streams->latencies, sizeof latencies);
    print_verdicts(streams->verdicts, out);
    fputs(",\"streams\":{", out);
    const struct fs_stream *stream;
    TAILQ_FOREACH (stream, &streams->latest, link) {
        print_stream(stream, out);
        if (TAILQ_NEXT(stream, link))
            fputc(',', out);
    }
    pthread_mutex_unlock(&streams->lock);
    fputs("},", out);
    print_latency(latencies, count, out);
}
