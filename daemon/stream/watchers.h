/* Passes streams' lines to the connections that watch them. Publishing never waits for a watcher: a line that
 * finds no room is counted, and becomes a `gap`. */
#pragma once

#include "daemon/base/wakeup.h"
#include "protocol/limits.h"
#include "protocol/replies/reply.h"

struct fs_watcher;

struct fs_watchers {
    pthread_mutex_t lock;
    atomic_size_t count;
    uint64_t bytes, limit;
    LIST_HEAD(, fs_watcher) all;
};

void fs_watchers_init(struct fs_watchers *watchers);
void fs_watchers_configure(struct fs_watchers *watchers, const struct fs_limits *limits);

/* `wakeup` is posted when lines wait. NULL if memory ran out. */
struct fs_watcher *fs_watchers_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup,
                                   const char *pattern, uint64_t limit);
void fs_watchers_remove(struct fs_watchers *watchers, struct fs_watcher *watcher);

void fs_watchers_publish(struct fs_watchers *watchers, const char *stream, const struct fs_reply *reply);
void fs_watchers_publish_end(struct fs_watchers *watchers, const char *stream, const char *reason);

/* Hands some of the waiting lines to `deliver`, oldest first. False if there were none. */
bool fs_watchers_collect(struct fs_watchers *watchers, struct fs_watcher *watcher,
                         void (*deliver)(void *context, const char *line, size_t bytes), void *context);
