#include "daemon/stream/registry.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

#define LISTED_STREAMS 1024
#define LATENCIES 4096

struct fs_registry_entry {
    char name[FS_MAX_NAME + 1]; /* first, so that an entry is its own key */
    unsigned senders;
    bool listed;
    uint64_t verdicts[FS_VERDICTS];
    uint64_t missed, last_time_us;
    char *last;
    size_t last_capacity;
    TAILQ_ENTRY(fs_registry_entry) link;
};

struct fs_registry {
    pthread_mutex_t lock;
    void *by_name;
    TAILQ_HEAD(entry_list, fs_registry_entry) latest;
    size_t listed;
    size_t snapshot_bytes; /* the most that a copy of the listed entries takes */
    uint64_t verdicts[FS_VERDICTS];
    uint32_t latencies[LATENCIES];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void free_entry(void *entry)
{
    free(((struct fs_registry_entry *)entry)->last);
    free(entry);
}

struct fs_registry *fs_registry_create(void)
{
    struct fs_registry *registry = calloc(1, sizeof *registry);
    if (!registry)
        return NULL;
    pthread_mutex_init(&registry->lock, NULL);
    TAILQ_INIT(&registry->latest);
    return registry;
}

void fs_registry_destroy(struct fs_registry *registry)
{
    tdestroy(registry->by_name, free_entry);
    free(registry);
}

static void forget_if_unused(struct fs_registry *registry, struct fs_registry_entry *entry)
{
    if (entry->senders || entry->listed)
        return;
    tdelete(entry, &registry->by_name, compare_names);
    free_entry(entry);
}

static struct fs_registry_entry *hold(struct fs_registry *registry, const char *name)
{
    struct fs_registry_entry **found = tfind(name, &registry->by_name, compare_names);
    struct fs_registry_entry *entry = found ? *found : calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    if (!found) {
        snprintf(entry->name, sizeof entry->name, "%s", name);
        if (!tsearch(entry, &registry->by_name, compare_names)) {
            free(entry);
            return NULL;
        }
    }
    entry->senders++;
    return entry;
}

static size_t copy_bytes(const struct fs_registry_entry *entry)
{
    return sizeof(struct fs_stream_status) + sizeof entry->name + entry->last_capacity;
}

static void unlist(struct fs_registry *registry, struct fs_registry_entry *entry)
{
    TAILQ_REMOVE(&registry->latest, entry, link);
    entry->listed = false;
    registry->listed--;
    registry->snapshot_bytes -= copy_bytes(entry);
}

static void list_first(struct fs_registry *registry, struct fs_registry_entry *entry)
{
    if (registry->listed == LISTED_STREAMS) {
        struct fs_registry_entry *oldest = TAILQ_LAST(&registry->latest, entry_list);
        unlist(registry, oldest);
        forget_if_unused(registry, oldest);
    }
    TAILQ_INSERT_HEAD(&registry->latest, entry, link);
    entry->listed = true;
    registry->listed++;
    registry->snapshot_bytes += copy_bytes(entry);
}

static void keep_last(struct fs_registry_entry *entry, const struct fs_reply *reply)
{
    if (reply->brief_bytes >= entry->last_capacity) {
        free(entry->last);
        entry->last = malloc(reply->brief_bytes + 1);
        entry->last_capacity = entry->last ? reply->brief_bytes + 1 : 0;
    }
    if (entry->last)
        *(char *)mempcpy(entry->last, reply->brief, reply->brief_bytes) = '\0';
}

void fs_registry_record(struct fs_registry *registry, struct fs_registry_entry **held,
                        const struct fs_answer *answer)
{
    enum fs_verdict verdict = answer->verdict;
    pthread_mutex_lock(&registry->lock);
    if (verdict == FS_VERDICT_FRAME)
        registry->latencies[registry->verdicts[verdict] % LATENCIES] = FS_MIN(answer->latency_us, UINT32_MAX);
    registry->verdicts[verdict]++;

    if (held && !*held)
        *held = hold(registry, answer->report->label.stream);
    struct fs_registry_entry *entry = held ? *held : NULL;
    if (entry) {
        if (entry->listed)
            unlist(registry, entry);
        entry->verdicts[verdict]++;
        entry->missed += FS_MIN(answer->report->label.missed, UINT64_MAX - entry->missed);
        entry->last_time_us = answer->report->time_us;
        if (verdict == FS_VERDICT_FRAME)
            keep_last(entry, answer->reply);
        list_first(registry, entry);
    }
    pthread_mutex_unlock(&registry->lock);
}

void fs_registry_release(struct fs_registry *registry, struct fs_registry_entry **held)
{
    if (!*held)
        return;
    pthread_mutex_lock(&registry->lock);
    (*held)->senders--;
    forget_if_unused(registry, *held);
    pthread_mutex_unlock(&registry->lock);
    *held = NULL;
}

/* The streams' names and figures follow their array. */
static void copy_streams(const struct fs_registry *registry, struct fs_stream_status *stream)
{
    char *text = (char *)(stream + registry->listed);
    const struct fs_registry_entry *entry;
    TAILQ_FOREACH (entry, &registry->latest, link) {
        *stream = (struct fs_stream_status){.name = text,
                                            .connected = entry->senders,
                                            .missed = entry->missed,
                                            .last_time_us = entry->last_time_us};
        memcpy(stream->verdicts, entry->verdicts, sizeof stream->verdicts);
        text = stpcpy(text, entry->name) + 1;
        if (entry->last) {
            stream->last = text;
            text = stpcpy(text, entry->last) + 1;
        }
        stream++;
    }
}

/* Returns with the lock held, unless memory ran out. Every frame needs the lock, so it isn't held for
 * malloc(). */
static struct fs_stream_status *lock_with_room(struct fs_registry *registry)
{
    for (size_t room = FS_KIB;;) {
        struct fs_stream_status *streams = malloc(room);
        if (!streams)
            return NULL;
        pthread_mutex_lock(&registry->lock);
        if (registry->snapshot_bytes <= room)
            return streams;
        room = 2 * registry->snapshot_bytes;
        pthread_mutex_unlock(&registry->lock);
        free(streams);
    }
}

static int compare_latencies(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

bool fs_registry_snapshot(struct fs_registry *registry, struct fs_status *status)
{
    uint32_t latencies[LATENCIES];
    status->streams = lock_with_room(registry);
    if (!status->streams)
        return false;
    status->stream_count = registry->listed;
    copy_streams(registry, status->streams);
    memcpy(status->verdicts, registry->verdicts, sizeof status->verdicts);
    memcpy(latencies, registry->latencies, sizeof latencies);
    pthread_mutex_unlock(&registry->lock);

    size_t count = FS_MIN(status->verdicts[FS_VERDICT_FRAME], LATENCIES);
    qsort(latencies, count, sizeof *latencies, compare_latencies);
    status->latency_p50_us = latencies[fs_rank(50000, count) - 1];
    status->latency_p99_us = latencies[fs_rank(99000, count) - 1];
    return true;
}
