/* Which watchers get which of a stream's lines. Any thread may call these functions. */
#pragma once

#include "daemon/registry/watchers.h"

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

/* Whether any watcher of the stream would take the line now. */
bool fs_watchers_want(struct fs_watchers *watchers, struct fs_audience *audience, const struct fs_news *news);

/* Each watcher's pattern is tried once for each audience; if none takes this type of line, this takes no
 * lock. It takes over `copy`, or if that is NULL makes its own. No watcher with a higher serial number than
 * it returns gets the line. */
uint64_t fs_watchers_publish(struct fs_watchers *watchers, struct fs_audience *audience,
                             const struct fs_news *news, struct fs_watched_line *copy);

void fs_audience_clear(struct fs_watchers *watchers, struct fs_audience *audience);
