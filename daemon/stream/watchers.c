#include "daemon/stream/watchers.h"

#include "protocol/replies/text.h"
#include "stats/clock.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#define COLLECT_BYTES (128 * FS_KIB)

struct line {
    TAILQ_ENTRY(line) link;
    uint64_t missed_before;
    size_t bytes;
    char text[];
};

TAILQ_HEAD(line_list, line);

struct fs_watcher {
    LIST_ENTRY(fs_watcher) link;
    struct fs_wakeup *wakeup;
    char pattern[FS_MAX_NAME + 1];
    struct line_list lines;
    uint64_t bytes, limit;
    uint64_t missed; /* after the last of `lines` */
};

void fs_watchers_init(struct fs_watchers *watchers)
{
    *watchers = (struct fs_watchers){0};
    pthread_mutex_init(&watchers->lock, NULL);
}

void fs_watchers_configure(struct fs_watchers *watchers, const struct fs_limits *limits)
{
    pthread_mutex_lock(&watchers->lock);
    watchers->limit = limits->watcher_total_bytes;
    pthread_mutex_unlock(&watchers->lock);
}

struct fs_watcher *fs_watchers_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup,
                                   const char *pattern, uint64_t limit)
{
    struct fs_watcher *watcher = calloc(1, sizeof *watcher);
    if (!watcher)
        return NULL;
    watcher->wakeup = wakeup;
    watcher->limit = limit;
    snprintf(watcher->pattern, sizeof watcher->pattern, "%s", pattern);
    TAILQ_INIT(&watcher->lines);
    pthread_mutex_lock(&watchers->lock);
    LIST_INSERT_HEAD(&watchers->all, watcher, link);
    watchers->count++;
    pthread_mutex_unlock(&watchers->lock);
    return watcher;
}

static void unqueue(struct fs_watchers *watchers, struct fs_watcher *watcher, struct line *line)
{
    TAILQ_REMOVE(&watcher->lines, line, link);
    watcher->bytes -= line->bytes;
    watchers->bytes -= line->bytes;
}

static void drop_newest(struct fs_watchers *watchers, struct fs_watcher *watcher)
{
    struct line *line = TAILQ_LAST(&watcher->lines, line_list);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it can't see that TAILQ_REMOVE changes the last */
    unqueue(watchers, watcher, line);
    watcher->missed += line->missed_before + 1;
    free(line);
}

void fs_watchers_remove(struct fs_watchers *watchers, struct fs_watcher *watcher)
{
    pthread_mutex_lock(&watchers->lock);
    while (watcher->bytes)
        drop_newest(watchers, watcher);
    LIST_REMOVE(watcher, link);
    watchers->count--;
    pthread_mutex_unlock(&watchers->lock);
    free(watcher);
}

/* Past the limit for all, the watcher that is furthest behind pays, so that those who keep up lose nothing.
 */
static bool make_room(struct fs_watchers *watchers, const struct fs_watcher *watcher, size_t bytes)
{
    if (watcher->bytes + bytes > watcher->limit)
        return false;
    while (watchers->bytes + bytes > watchers->limit) {
        struct fs_watcher *slowest = LIST_FIRST(&watchers->all), *other;
        LIST_FOREACH (other, &watchers->all, link)
            slowest = other->bytes > slowest->bytes ? other : slowest;
        if (slowest->bytes <= watcher->bytes + bytes)
            return false;
        drop_newest(watchers, slowest);
    }
    return true;
}

static void offer(struct fs_watchers *watchers, struct fs_watcher *watcher, const struct fs_reply *reply)
{
    if (!watcher->bytes && !watcher->missed)
        fs_wakeup_post(watcher->wakeup);
    size_t bytes = fs_reply_watched_bytes(reply);
    struct line *line = make_room(watchers, watcher, bytes) ? malloc(sizeof *line + bytes) : NULL;
    if (!line) {
        watcher->missed++;
        return;
    }
    line->missed_before = watcher->missed;
    line->bytes = bytes;
    fs_reply_copy_watched(reply, line->text);
    TAILQ_INSERT_TAIL(&watcher->lines, line, link);
    watcher->missed = 0;
    watcher->bytes += bytes;
    watchers->bytes += bytes;
}

void fs_watchers_publish(struct fs_watchers *watchers, const char *stream, const struct fs_reply *reply)
{
    if (!watchers->count)
        return;
    pthread_mutex_lock(&watchers->lock);
    struct fs_watcher *watcher;
    LIST_FOREACH (watcher, &watchers->all, link) {
        if (fnmatch(watcher->pattern, stream, 0) == 0)
            offer(watchers, watcher, reply);
    }
    pthread_mutex_unlock(&watchers->lock);
}

void fs_watchers_publish_end(struct fs_watchers *watchers, const char *stream, const char *reason)
{
    char line[FS_ESCAPED_BYTES(FS_MAX_NAME) + 128];
    char *at = fs_write_string(stpcpy(line, "{\"type\":\"end\",\"stream\":"), stream);
    at = fs_write_time(stpcpy(at, ",\"time\":"), fs_clock_us(CLOCK_REALTIME));
    at = stpcpy(fs_write_string(stpcpy(at, ",\"reason\":"), reason), "}\n");
    fs_watchers_publish(watchers, stream, &(struct fs_reply){.line = line, .bytes = at - line});
}

static void deliver_gap(uint64_t missed, void (*deliver)(void *, const char *, size_t), void *context)
{
    char line[64];
    if (missed)
        deliver(context, line,
                snprintf(line, sizeof line, "{\"type\":\"gap\",\"missed\":%" PRIu64 "}\n", missed));
}

bool fs_watchers_collect(struct fs_watchers *watchers, struct fs_watcher *watcher,
                         void (*deliver)(void *context, const char *line, size_t bytes), void *context)
{
    struct line_list taken = TAILQ_HEAD_INITIALIZER(taken);
    uint64_t bytes = 0, missed_after = 0;
    pthread_mutex_lock(&watchers->lock);
    while (watcher->bytes && bytes < COLLECT_BYTES) {
        struct line *line = TAILQ_FIRST(&watcher->lines);
        unqueue(watchers, watcher, line);
        TAILQ_INSERT_TAIL(&taken, line, link);
        bytes += line->bytes;
    }
    if (!watcher->bytes) {
        missed_after = watcher->missed;
        watcher->missed = 0;
    }
    pthread_mutex_unlock(&watchers->lock);

    for (struct line *line = TAILQ_FIRST(&taken), *next; line; line = next) {
        next = TAILQ_NEXT(line, link);
        deliver_gap(line->missed_before, deliver, context);
        deliver(context, line->text, line->bytes);
        free(line);
    }
    deliver_gap(missed_after, deliver, context);
    return bytes || missed_after;
}
