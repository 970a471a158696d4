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

/* The watchers that match one stream. All zeros has not been matched yet. The atomic members may be read
 * without the lock. */
struct fs_audience {
    atomic_uint_fast64_t matched; /* watchers up to this serial number have been tried */
    atomic_uint types;            /* of line that any of them takes */
    atomic_size_t count;
    size_t capacity;
    struct fs_viewer *viewers;
};

/* A line for a stream's watchers. */
struct fs_news {
    const char *stream;
    enum fs_line_type type;
    uint64_t time_us; /* of a frame */
    const struct fs_reply *reply;
};

void fs_watchers_init(struct fs_watchers *watchers);
void fs_watchers_configure(struct fs_watchers *watchers, const struct fs_limits *limits);

/* A frame's reply as watchers get it. Any thread may make one; NULL if memory ran out. */
struct fs_watched_line *fs_watched_line_create(const struct fs_reply *reply);

/* Whether any watcher of the stream would take the line now. */
bool fs_watchers_want(struct fs_watchers *watchers, struct fs_audience *audience, const struct fs_news *news);

/* Each watcher's pattern is tried once for each audience; if none takes this type of line, this takes no
 * lock. It takes over `copy`, or if that is NULL makes its own. */
void fs_watchers_publish(struct fs_watchers *watchers, struct fs_audience *audience,
                         const struct fs_news *news, struct fs_watched_line *copy);

void fs_audience_clear(struct fs_watchers *watchers, struct fs_audience *audience);

/* The rest is for the watcher's own loop. `wakeup` is posted when there is something to read. NULL if memory
 * ran out. */
struct fs_watcher *fs_watcher_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup, const char *pattern,
                                  const struct fs_watch_filter *filter, uint64_t limit);

/* Its pattern if it takes alarms, or else NULL. */
const char *fs_watcher_alarm_pattern(const struct fs_watcher *watcher);

/* Whether it has read a `gap` since this last returned true, and stands between two lines. Unless `urgent`,
 * it must have read all its lines too. */
bool fs_watcher_take_gap(struct fs_watcher *watcher, bool urgent);

/* A long queue is freed in steps, so as not to hold up the loop: call it until it returns true. */
bool fs_watcher_remove(struct fs_watcher *watcher);

/* Copies the next bytes of its lines, and returns how many. `room` is at least FS_SHORT_LINE_BYTES. */
size_t fs_watcher_read(struct fs_watcher *watcher, char *to, size_t room);

/* From now on it gets only the rest of the line that it has begun to read. */
void fs_watcher_stop(struct fs_watcher *watcher);

/* Whether it lost the rest of such a line to `watcher_total_bytes`, so that no other line can follow. */
bool fs_watcher_cut_off(const struct fs_watcher *watcher);
