#include "daemon/registry/watchers.h"

#include "protocol/replies/line_keys.h"
#include "protocol/replies/lines.h"
#include "stats/clock.h"

#include <stdio.h>
#include <stdlib.h>

struct fs_watched_line {
    size_t references, bytes;
    uint64_t published_at;
    const struct fs_line_index *index; /* behind the text; NULL unless a watcher may pick `fields` from it */
    char text[];
};

/* A line in one watcher's queue. */
struct fs_queued_line {
    TAILQ_ENTRY(fs_queued_line) link;
    struct fs_watched_line *line;
    uint64_t missed_before;
};

#define MALLOC_OVERHEAD 16
#define ITEM_CHARGE (sizeof(struct fs_queued_line) + MALLOC_OVERHEAD)

/* Enough that the search for who pays is rare, and few enough that the lock is soon free. */
#define DROPS_AT_ONCE 1024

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

struct fs_watcher *fs_watcher_add(struct fs_watchers *watchers, struct fs_wakeup *wakeup, const char *pattern,
                                  const struct fs_watch_filter *filter, uint64_t limit)
{
    struct fs_watcher *watcher = malloc(sizeof *watcher);
    if (!watcher)
        return NULL;
    *watcher = (struct fs_watcher){
        .watchers = watchers, .references = 1, .wakeup = wakeup, .filter = *filter, .limit = limit};
    snprintf(watcher->pattern, sizeof watcher->pattern, "%s", pattern);
    TAILQ_INIT(&watcher->items);
    pthread_mutex_lock(&watchers->lock);
    watcher->serial = ++watchers->newest;
    LIST_INSERT_HEAD(&watchers->all, watcher, link);
    pthread_mutex_unlock(&watchers->lock);
    return watcher;
}

static size_t charge_of(const struct fs_watched_line *line)
{
    return sizeof *line + MALLOC_OVERHEAD + line->bytes + (line->index ? sizeof *line->index : 0);
}

void fs_watcher_release(struct fs_watcher *watcher)
{
    if (--watcher->references == 0)
        free(watcher);
}

void fs_watched_line_release(struct fs_watchers *watchers, struct fs_watched_line *line)
{
    if (--line->references)
        return;
    watchers->bytes -= charge_of(line);
    free(line);
}

static void unqueue(struct fs_watcher *watcher, struct fs_queued_line *item)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it can't see that TAILQ_REMOVE changes the first and last
     */
    TAILQ_REMOVE(&watcher->items, item, link);
    watcher->bytes -= item->line->bytes;
    watcher->watchers->bytes -= ITEM_CHARGE;
    fs_watched_line_release(watcher->watchers, item->line);
    free(item);
}

static bool has_only_a_begun_line(const struct fs_watcher *watcher)
{
    return watcher->offset && TAILQ_FIRST(&watcher->items) == TAILQ_LAST(&watcher->items, fs_queued_lines);
}

static void drop_newest(struct fs_watcher *watcher)
{
    struct fs_queued_line *item = TAILQ_LAST(&watcher->items, fs_queued_lines);
    if (has_only_a_begun_line(watcher)) {
        watcher->offset = 0;
        watcher->stopped = true;
        watcher->cut_off = true;
        fs_wakeup_post(watcher->wakeup);
    }
    watcher->missed += item->missed_before + 1; // NOLINT(clang-analyzer-unix.Malloc): as in unqueue()
    unqueue(watcher, item);
}

void fs_watcher_stop(struct fs_watcher *watcher)
{
    pthread_mutex_lock(&watcher->watchers->lock);
    watcher->stopped = true;
    pthread_mutex_unlock(&watcher->watchers->lock);
}

bool fs_watcher_remove(struct fs_watcher *watcher)
{
    struct fs_watchers *watchers = watcher->watchers;
    pthread_mutex_lock(&watchers->lock);
    watcher->stopped = true;
    watcher->offset = 0;
    for (unsigned dropped = 0; dropped < DROPS_AT_ONCE && watcher->bytes; dropped++)
        drop_newest(watcher);
    bool empty = !watcher->bytes;
    if (empty) {
        LIST_REMOVE(watcher, link);
        fs_watcher_release(watcher);
    }
    pthread_mutex_unlock(&watchers->lock);
    return empty;
}

bool fs_watcher_cut_off(const struct fs_watcher *watcher)
{
    return watcher->cut_off;
}

/* The watcher that has held the most for the longest, or NULL if none holds any. */
static struct fs_watcher *furthest_behind(const struct fs_watchers *watchers)
{
    uint64_t now = fs_now() + 1;
    double most = 0;
    struct fs_watcher *watcher, *found = NULL;
    LIST_FOREACH (watcher, &watchers->all, link) {
        if (!watcher->bytes)
            continue;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): as in unqueue() */
        double held =
            (double)watcher->bytes * (double)(now - TAILQ_FIRST(&watcher->items)->line->published_at);
        if (held > most) {
            most = held;
            found = watcher;
        }
    }
    return found;
}

static void make_room(struct fs_watchers *watchers, uint64_t bytes)
{
    for (struct fs_watcher *payer;
         watchers->bytes + bytes > watchers->limit && (payer = furthest_behind(watchers));) {
        unsigned dropped = 0;
        do
            drop_newest(payer);
        while (++dropped < DROPS_AT_ONCE && payer->bytes && !has_only_a_begun_line(payer));
    }
}

void fs_watched_line_admit(struct fs_watchers *watchers, const struct fs_watched_line *line, size_t takers)
{
    watchers->bytes += charge_of(line);
    make_room(watchers, takers * ITEM_CHARGE);
}

bool fs_watcher_has_room(const struct fs_watcher *watcher, size_t bytes)
{
    return !watcher->stopped && (!watcher->bytes || watcher->bytes + bytes <= watcher->limit);
}

void fs_watcher_offer(struct fs_watcher *watcher, struct fs_watched_line *line)
{
    if (watcher->stopped)
        return;
    if (!watcher->bytes && !watcher->missed)
        fs_wakeup_post(watcher->wakeup);
    struct fs_queued_line *item =
        line && fs_watcher_has_room(watcher, line->bytes) ? malloc(sizeof *item) : NULL;
    if (!item) {
        watcher->missed++;
        return;
    }
    *item = (struct fs_queued_line){.line = line, .missed_before = watcher->missed};
    TAILQ_INSERT_TAIL(&watcher->items, item, link);
    line->references++;
    watcher->missed = 0;
    watcher->bytes += line->bytes;
    watcher->watchers->bytes += ITEM_CHARGE;
}

struct fs_watched_line *fs_watched_line_create_as(const struct fs_reply *reply, bool indexed)
{
    size_t bound = fs_reply_watched_bytes(reply),
           behind = indexed ? sizeof(struct fs_line_index) + sizeof(size_t) : 0;
    struct fs_watched_line *line = malloc(sizeof *line + bound + FS_WRITE_SLACK + behind);
    if (!line)
        return NULL;
    *line = (struct fs_watched_line){.references = 1, .published_at = fs_now()};
    line->bytes = fs_reply_copy_watched(reply, line->text);
    struct fs_watched_line *shrunk =
        line->bytes < bound ? realloc(line, sizeof *line + line->bytes + behind) : NULL;
    line = shrunk ? shrunk : line;
    if (indexed) {
        struct fs_line_index *index =
            (void *)(line->text + fs_ceil_div(line->bytes, sizeof(size_t)) * sizeof(size_t));
        fs_line_index(index, line->text, line->bytes);
        line->index = index;
    }
    return line;
}

struct fs_watched_line *fs_watched_line_create(const struct fs_reply *reply)
{
    return fs_watched_line_create_as(reply, true);
}

static char *write_gap(struct fs_watcher *watcher, char *at, uint64_t *missed)
{
    if (!*missed) // NOLINT(clang-analyzer-unix.Malloc): as in unqueue()
        return at;
    at = fs_write_gap(at, *missed);
    *missed = 0;
    watcher->read_gap = true;
    return at;
}

size_t fs_watcher_read(struct fs_watcher *watcher, char *to, size_t room)
{
    char *at = to, *end = to + room;
    pthread_mutex_lock(&watcher->watchers->lock);
    while (watcher->bytes && (watcher->offset || !watcher->stopped) && end - at >= FS_SHORT_LINE_BYTES) {
        struct fs_queued_line *item = TAILQ_FIRST(&watcher->items);
        at = write_gap(watcher, at,
                       &item->missed_before); // NOLINT(clang-analyzer-unix.Malloc): as in unqueue()
        const struct fs_watched_line *line = item->line;
        const struct fs_picked_line picked = {
            line->text, line->bytes, watcher->filter.fields ? line->index : NULL, watcher->filter.fields};
        size_t left = fs_picked_bytes(&picked) - watcher->offset, bytes = FS_MIN(left, (size_t)(end - at));
        /* A line is begun only if it must be: it can't be dropped afterwards. */
        if (bytes < left && at > to)
            break;
        at = fs_picked_copy(&picked, watcher->offset, bytes, at);
        watcher->offset = bytes < left ? watcher->offset + bytes : 0;
        if (bytes == left)
            unqueue(watcher, item);
    }
    if (!watcher->bytes && !watcher->stopped && end - at >= FS_SHORT_LINE_BYTES)
        at = write_gap(watcher, at, &watcher->missed);
    pthread_mutex_unlock(&watcher->watchers->lock);
    return at - to;
}

bool fs_watcher_take_gap(struct fs_watcher *watcher, bool urgent)
{
    if (!watcher->read_gap)
        return false;
    pthread_mutex_lock(&watcher->watchers->lock);
    bool taken = !watcher->stopped && !watcher->offset && (urgent || !watcher->bytes);
    pthread_mutex_unlock(&watcher->watchers->lock);
    watcher->read_gap = !taken;
    return taken;
}
