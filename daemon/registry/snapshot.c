#include "daemon/registry/snapshot.h"

#include "protocol/replies/settings_print.h"

#include <fnmatch.h>
#include <stdlib.h>

#define MOST_DETAIL (16 * FS_MIB) /* of `last` and `settings` in one answer */
#define OMITTED "{\"omitted\":true}"

struct candidate {
    struct fs_named_stream *stream; /* with a reference */
    uint64_t last_event;
    bool always;   /* it is listed however old it is */
    size_t detail; /* about the bytes of its `last`, and of its settings if they are asked for */
    bool omitted;  /* those are */
};

struct candidates {
    size_t count, capacity;
    struct candidate *all;
};

static size_t settings_bytes(const struct fs_shared_settings *settings)
{
    return settings ? fs_settings_bytes(settings->values) : 0;
}

static bool consider(struct candidates *candidates, struct fs_named_stream *stream, bool with_settings)
{
    pthread_mutex_lock(&stream->lock);
    struct candidate candidate = {stream, stream->last_event,
                                  stream->tuning || fs_alarms_any(&stream->alarms),
                                  stream->last ? strlen(stream->last) : 0, false};
    if (with_settings)
        candidate.detail += settings_bytes(stream->own) + settings_bytes(stream->tuning);
    bool listed = stream->listed || candidate.always;
    pthread_mutex_unlock(&stream->lock);
    if (!listed)
        return true;
    if (candidates->count == candidates->capacity) {
        size_t capacity = 2 * candidates->capacity + 16;
        struct candidate *grown = reallocarray(candidates->all, capacity, sizeof *grown);
        if (!grown)
            return false;
        candidates->all = grown;
        candidates->capacity = capacity;
    }
    stream->references++;
    candidates->all[candidates->count++] = candidate;
    return true;
}

static int latest_first(const void *a, const void *b)
{
    uint64_t left = ((const struct candidate *)a)->last_event,
             right = ((const struct candidate *)b)->last_event;
    return (left < right) - (left > right);
}

static void keep_listed(struct candidates *candidates)
{
    qsort(candidates->all, candidates->count, sizeof *candidates->all, latest_first);
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        if (i < FS_LISTED_STREAMS || candidates->all[i].always)
            candidates->all[kept++] = candidates->all[i];
        else
            fs_named_stream_release(candidates->all[i].stream);
    }
    candidates->count = kept;
}

static int lightest_first(const void *a, const void *b)
{
    size_t left = ((const struct candidate *)a)->detail, right = ((const struct candidate *)b)->detail;
    return left != right ? (left > right) - (left < right) : latest_first(a, b);
}

static void omit_heaviest(struct candidates *candidates)
{
    qsort(candidates->all, candidates->count, sizeof *candidates->all, lightest_first);
    for (size_t i = 0, total = 0; i < candidates->count; i++) {
        total += candidates->all[i].detail;
        candidates->all[i].omitted = total > MOST_DETAIL;
    }
    qsort(candidates->all, candidates->count, sizeof *candidates->all, latest_first);
}

/* One block holds the alarms, and then all the text. */
static bool copy_locked(const struct fs_named_stream *stream, bool omitted, struct fs_stream_status *status)
{
    const char *name, *last = omitted && stream->last ? OMITTED : stream->last;
    uint32_t places = fs_alarms_places(&stream->alarms);
    size_t bytes = places * sizeof *status->alarms + strlen(stream->name) + 1 + (last ? strlen(last) + 1 : 0);
    for (uint32_t i = 0; i < places; i++)
        bytes += fs_alarms_at(&stream->alarms, i, &name) ? strlen(name) + 1 : 0;
    *status = (struct fs_stream_status){
        .alarms = malloc(bytes),
        .senders = stream->senders,
        .revision = stream->tuning && stream->tuning->tuned ? stream->tuning->revision : 0,
        .missed = stream->missed,
        .failed = stream->failed,
        .last_time_us = stream->last_time_us};
    if (!status->alarms)
        return false;
    memcpy(status->verdicts, stream->verdicts, sizeof status->verdicts);
    char *text = (char *)(status->alarms + places);
    status->name = text;
    text = stpcpy(text, stream->name) + 1;
    for (uint32_t i = 0; i < places; i++) {
        const struct fs_alarm *alarm = fs_alarms_at(&stream->alarms, i, &name);
        if (alarm) {
            status->alarms[status->alarm_count++] = (struct fs_alarm_status){text, alarm->active};
            text = stpcpy(text, name) + 1;
        }
    }
    status->last = last ? memcpy(text, last, strlen(last) + 1) : NULL;
    return true;
}

static char *print_in_force(struct fs_shared_settings *own, const struct fs_shared_settings *tuning)
{
    if (!own)
        return strdup("null");
    struct fs_shared_settings *settings = fs_settings_overlay(own, tuning);
    char *text = settings ? fs_settings_print(settings->values, FS_ALL_SETTINGS) : NULL;
    fs_settings_release(settings);
    return text;
}

static bool copy(struct fs_named_stream *stream, bool with_settings, bool omitted,
                 struct fs_stream_status *status)
{
    pthread_mutex_lock(&stream->lock);
    bool copied = copy_locked(stream, omitted, status);
    struct fs_shared_settings *own = fs_settings_hold(stream->own),
                              *tuning = fs_settings_hold(stream->tuning);
    pthread_mutex_unlock(&stream->lock);
    if (copied && with_settings)
        copied = (status->settings = omitted ? strdup(OMITTED) : print_in_force(own, tuning));
    fs_settings_release(own);
    fs_settings_release(tuning);
    return copied;
}

static bool copy_streams(struct fs_registry *registry, const char *pattern, bool with_settings,
                         struct fs_status *status)
{
    struct candidates candidates = {0};
    bool copied = true;
    for (struct fs_named_stream *stream = NULL; (stream = fs_registry_next(registry, stream));)
        copied = copied &&
                 (fnmatch(pattern, stream->name, 0) != 0 || consider(&candidates, stream, with_settings));
    if (candidates.count) {
        keep_listed(&candidates);
        omit_heaviest(&candidates);
        status->streams = calloc(candidates.count, sizeof *status->streams);
        copied = copied && status->streams;
    }
    for (size_t i = 0; i < candidates.count; i++) {
        copied = copied && copy(candidates.all[i].stream, with_settings, candidates.all[i].omitted,
                                &status->streams[status->stream_count++]);
        fs_named_stream_release(candidates.all[i].stream);
    }
    free(candidates.all);
    return copied;
}

static int compare_latencies(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void copy_totals(struct fs_registry *registry, struct fs_status *status)
{
    uint32_t latencies[FS_LATENCIES];
    for (enum fs_verdict verdict = 0; verdict < FS_VERDICTS; verdict++)
        status->verdicts[verdict] = registry->verdicts[verdict];
    size_t count = FS_MIN(status->verdicts[FS_VERDICT_FRAME], FS_LATENCIES);
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        latencies[i] = registry->latencies[i];
    qsort(latencies, count, sizeof *latencies, compare_latencies);
    status->latency_p50_us = latencies[fs_rank(50000, count) - 1];
    status->latency_p99_us = latencies[fs_rank(99000, count) - 1];
}

bool fs_snapshot_take(struct fs_registry *registry, const char *pattern, bool with_settings,
                      struct fs_status *status)
{
    bool copied = copy_streams(registry, pattern, with_settings, status);
    copy_totals(registry, status);
    return copied;
}

void fs_snapshot_free(struct fs_status *status)
{
    for (size_t i = 0; i < status->stream_count; i++) {
        free(status->streams[i].alarms);
        free(status->streams[i].settings);
    }
    free(status->streams);
}
