/* Passes streams' lines to the connections that watch them. A line is stored once, however many get it.
 * Publishing never waits for a watcher: a line that finds no room is counted, and becomes a `gap`. */
#pragma once

#include "daemon/base/wakeup.h"
#include "protocol/limits.h"
#include "protocol/replies/reply.h"

struct fs_watcher;
struct fs_watched_line;

/* Shared by all loops. The lock covers the watchers and their lines too. */
struct fs_watchers {
    pthread_mutex_t lock;
    atomic_uint_fast64_t newest; /* the serial number of the last one added */
    uint64_t bytes, limit;
    LIST_HEAD(, fs_watcher) all; /* the newest first */
};

/* The watchers that match one stream; its loop owns this. All zeros has not been matched yet. */
struct fs_audience {
    uint64_t matched; /* watchers up to this serial number have been tried */
    size_t count, capacity;
    struct fs_watcher **watchers;
};

void fs_watchers_init(struct fs_watchers *watchers);
void fs_watchers_configure(struct fs_watchers *watchers, const struct fs_limits *limits);

/* A reply as watchers get it. Any thread may make one; NULL if memory ran out. */
struct fs_watched_line *fs_watched_line_create(const struct fs_reply *reply);

/* Whether any watcher of the stream can take the reply now. */
bool fs_watchers_want(struct fs_watchers *watchers, struct fs_audience *audience, const char *stream,
                      const struct fs_reply *reply);

/* Each watcher's pattern is tried once for each audience; with no match, this takes no lock. It takes over
 * `copy`, or if that is NULL makes its own. */
void fs_watchers_publish(struct fs_watchers *watchers, struct fs_audience *audience, const char *stream,
                         const struct fs_reply *reply, struct fs_watched_line *copy);

void fs_audience_clear(struct fs_watchers *watchers, struct fs_audience *audience);

/* The rest is for the watcher's own loop. `wakeup` is posted when there is something to read. NULL if memory
 * ran out. */
struct fs_watcher *fs_watcher_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup, const char *pattern,
                                  uint64_t limit);

/* A long queue is freed in steps, so as not to hold up the loop: call it until it returns true. */
bool fs_watcher_remove(struct fs_watcher *watcher);

/* Copies the next bytes of its lines, and returns how many. `room` is at least FS_SHORT_LINE_BYTES. */
size_t fs_watcher_read(struct fs_watcher *watcher, char *to, size_t room);

/* From now on it gets only the rest of the line that it has begun to read. */
void fs_watcher_stop(struct fs_watcher *watcher);

/* Whether it lost the rest of such a line to `watcher_total_bytes`, so that no other line can follow. */
bool fs_watcher_cut_off(const struct fs_watcher *watcher);
