/* The watchers, with the lines that wait for each. A line is stored once, however many get it. Nobody waits
 * for a watcher: a line that finds no room is counted, and becomes a `gap`. */
#pragma once

#include "daemon/base/wakeup.h"
#include "protocol/limits.h"
#include "protocol/replies/reply.h"

struct fs_watched_line;

/* Shared by all loops. The lock covers the watchers and their lines too. */
struct fs_watchers {
    pthread_mutex_t lock;
    atomic_uint_fast64_t newest; /* the serial number of the last one added */
    uint64_t bytes, limit;
    LIST_HEAD(, fs_watcher) all; /* the newest first */
};

struct fs_watcher {
    struct fs_watchers *watchers;
    LIST_ENTRY(fs_watcher) link;
    uint64_t serial;
    unsigned references; /* its connection's, and one for each audience */
    bool stopped;
    atomic_bool cut_off;
    struct fs_wakeup *wakeup;
    char pattern[FS_MAX_NAME + 1];
    struct fs_watch_filter filter;
    bool read_gap;
    TAILQ_HEAD(fs_queued_lines, fs_queued_line) items;
    size_t offset; /* how much of the first line has been read */
    uint64_t bytes, limit;
    uint64_t missed; /* after the last of `items` */
};

void fs_watchers_init(struct fs_watchers *watchers);
void fs_watchers_configure(struct fs_watchers *watchers, const struct fs_limits *limits);

/* A frame's reply as watchers get it. Any thread may make one; NULL if memory ran out. */
struct fs_watched_line *fs_watched_line_create(const struct fs_reply *reply);

/* The same for any line. Watchers pick their `fields` only from one that is `indexed`. */
struct fs_watched_line *fs_watched_line_create_as(const struct fs_reply *reply, bool indexed);

/* These five are for audiences, which hold the lock. A line is admitted, which makes room for it in that many
 * queues, then offered, and then released. */
void fs_watched_line_admit(struct fs_watchers *watchers, const struct fs_watched_line *line, size_t takers);
void fs_watched_line_release(struct fs_watchers *watchers, struct fs_watched_line *line);

/* One that has read everything can take a line of any size. */
bool fs_watcher_has_room(const struct fs_watcher *watcher, size_t bytes);

/* `line` is NULL if there was no memory for it. */
void fs_watcher_offer(struct fs_watcher *watcher, struct fs_watched_line *line);
void fs_watcher_release(struct fs_watcher *watcher);

/* The rest is for the watcher's own loop. `wakeup` is posted when there is something to read. NULL if memory
 * ran out. */
struct fs_watcher *fs_watcher_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup, const char *pattern,
                                  const struct fs_watch_filter *filter, uint64_t limit);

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
