/* The named streams, and the daemon's totals of frames. Any thread may call these functions.
 *
 * A stream stays while a connection, a listener or a command uses it. After that it stays for as long as it
 * is tuned, and otherwise until too many later ones are idle. */
#pragma once

#include "daemon/registry/named_stream.h"

#define FS_LISTED_STREAMS 1024
#define FS_LATENCIES 4096

struct fs_registry {
    struct fs_stream_services services;
    atomic_uint_fast64_t verdicts[FS_VERDICTS];
    atomic_uint latencies[FS_LATENCIES];

    uint64_t next_walk; /* the main thread's: no search for `offline` streams comes sooner */

    pthread_mutex_t changes; /* one `tune`, `learn` or `forget` at a time; it guards the next */
    size_t tuned;

    pthread_mutex_t lock;
    size_t count, capacity;
    struct fs_named_stream **sorted;
    struct fs_idle_streams {
        TAILQ_HEAD(, fs_named_stream) oldest_first;
        size_t count, bytes;
    } idle[FS_WORTH_NOTHING];
};

void fs_registry_init(struct fs_registry *registry, uv_async_t *alert);
void fs_registry_destroy(struct fs_registry *registry);

/* The stream of that name, until fs_registry_leave(). The first gives NULL for an unknown one. The second
 * makes it, and gives NULL if memory ran out. */
struct fs_named_stream *fs_registry_use_known(struct fs_registry *registry, const char *name);
struct fs_named_stream *fs_registry_use(struct fs_registry *registry, const char *name);

bool fs_registry_has(struct fs_registry *registry, const char *name);

/* Takes NULL too. */
void fs_registry_leave(struct fs_registry *registry, struct fs_named_stream *stream);

/* Walks the streams by name, from NULL to NULL. It releases `before`; a walk that stops early releases its
 * last with fs_named_stream_release(). */
struct fs_named_stream *fs_registry_next(struct fs_registry *registry, struct fs_named_stream *before);

/* Adds a frame to the totals. */
void fs_registry_count(struct fs_registry *registry, const struct fs_answer *answer);

/* For the main thread. Raises the `offline` alarms that are due, and returns when to call again, or
 * UINT64_MAX. The alert is sent if that changes. */
uint64_t fs_registry_check_offline(struct fs_registry *registry);
