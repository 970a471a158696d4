#include "daemon/registry/audience.h"

#include "stats/clock.h"

#include <fnmatch.h>
#include <stdlib.h>

/* A watcher in one stream's audience. */
struct fs_viewer {
    struct fs_watcher *watcher;
    uint64_t last_frame_us; /* for `every` */
};

/* Who would take a line. */
struct demand {
    bool any, with_room, with_fields;
    uint64_t matched;
};

static bool matches(const struct fs_watcher *watcher, const char *stream)
{
    return !watcher->stopped && fnmatch(watcher->pattern, stream, 0) == 0;
}

static bool join(struct fs_audience *audience, struct fs_watcher *watcher)
{
    if (audience->count == audience->capacity) {
        size_t capacity = 2 * audience->capacity + 4;
        struct fs_viewer *grown = reallocarray(audience->viewers, capacity, sizeof *grown);
        if (!grown)
            return false;
        audience->viewers = grown;
        audience->capacity = capacity;
    }
    audience->viewers[audience->count++] = (struct fs_viewer){.watcher = watcher};
    audience->types |= watcher->filter.types;
    watcher->references++;
    return true;
}

static void forget_stopped(struct fs_audience *audience)
{
    size_t kept = 0, count = audience->count;
    unsigned types = 0;
    for (size_t i = 0; i < count; i++) {
        const struct fs_viewer *viewer = &audience->viewers[i];
        if (viewer->watcher->stopped) {
            fs_watcher_release(viewer->watcher);
        } else {
            types |= viewer->watcher->filter.types;
            audience->viewers[kept++] = *viewer;
        }
    }
    if (kept < count) {
        audience->count = kept;
        audience->types = types;
    }
}

static void miss(struct fs_watcher *watcher, const struct fs_news *news)
{
    if (watcher->filter.types & 1U << news->type)
        fs_watcher_offer(watcher, NULL);
}

/* Tries the watchers that came since the last time. If memory runs out they miss this line, and are tried
 * again with the next. */
static void match_newcomers(struct fs_watchers *watchers, struct fs_audience *audience,
                            const struct fs_news *news)
{
    size_t known = audience->count;
    bool joined = true;
    struct fs_watcher *watcher = LIST_FIRST(&watchers->all);
    for (; watcher && watcher->serial > audience->matched; watcher = LIST_NEXT(watcher, link)) {
        if (matches(watcher, news->stream) && !(joined = joined && join(audience, watcher)))
            miss(watcher, news);
    }
    if (joined && audience->matched != watchers->newest)
        audience->matched = watchers->newest;
    while (!joined && audience->count > known) {
        watcher = audience->viewers[--audience->count].watcher;
        watcher->references--;
        miss(watcher, news);
    }
}

static bool is_due(const struct fs_viewer *viewer, uint64_t time_us)
{
    uint64_t every_us = viewer->watcher->filter.every_us, last = viewer->last_frame_us;
    /* An earlier frame is a slower sender's, unless the clock has been set back. */
    return !every_us || time_us >= last + every_us || (time_us < last && fs_clock_us(CLOCK_REALTIME) < last);
}

static bool takes(const struct fs_viewer *viewer, const struct fs_news *news)
{
    return viewer->watcher->filter.types & 1U << news->type &&
           (news->type != FS_FRAME_LINE || is_due(viewer, news->time_us));
}

static struct demand find_demand(struct fs_watchers *watchers, struct fs_audience *audience,
                                 const struct fs_news *news)
{
    struct demand demand = {0};
    /* In this order: `types` is complete before `matched` is set. */
    if (audience->matched == watchers->newest && !(audience->types & 1U << news->type))
        return demand;
    size_t bytes = fs_reply_watched_bytes(news->reply);
    pthread_mutex_lock(&watchers->lock);
    forget_stopped(audience);
    match_newcomers(watchers, audience, news);
    for (size_t i = 0; i < audience->count; i++) {
        const struct fs_viewer *viewer = &audience->viewers[i];
        if (takes(viewer, news)) {
            demand.any = true;
            demand.with_room |= fs_watcher_has_room(viewer->watcher, bytes) && bytes <= watchers->limit;
            demand.with_fields |= viewer->watcher->filter.fields && news->type == FS_FRAME_LINE;
        }
    }
    demand.matched = audience->matched;
    pthread_mutex_unlock(&watchers->lock);
    return demand;
}

bool fs_watchers_want(struct fs_watchers *watchers, struct fs_audience *audience, const struct fs_news *news)
{
    return find_demand(watchers, audience, news).with_room;
}

uint64_t fs_watchers_publish(struct fs_watchers *watchers, struct fs_audience *audience,
                             const struct fs_news *news, struct fs_watched_line *copy)
{
    struct demand demand = find_demand(watchers, audience, news);
    if (!demand.any) {
        free(copy);
        return 0;
    }
    struct fs_watched_line *line =
        copy || !demand.with_room ? copy : fs_watched_line_create_as(news->reply, demand.with_fields);

    pthread_mutex_lock(&watchers->lock);
    if (line)
        fs_watched_line_admit(watchers, line, audience->count);
    for (size_t i = 0; i < audience->count; i++) {
        struct fs_viewer *viewer = &audience->viewers[i];
        /* Another sender of the stream may have let a newcomer in meanwhile. */
        if (viewer->watcher->serial > demand.matched || !takes(viewer, news))
            continue;
        if (news->type == FS_FRAME_LINE)
            viewer->last_frame_us = news->time_us;
        fs_watcher_offer(viewer->watcher, line);
    }
    if (line)
        fs_watched_line_release(watchers, line);
    pthread_mutex_unlock(&watchers->lock);
    return demand.matched;
}

void fs_audience_clear(struct fs_watchers *watchers, struct fs_audience *audience)
{
    if (audience->count) {
        pthread_mutex_lock(&watchers->lock);
        for (size_t i = 0; i < audience->count; i++)
            fs_watcher_release(audience->viewers[i].watcher);
        pthread_mutex_unlock(&watchers->lock);
    }
    free(audience->viewers);
    *audience = (struct fs_audience){0};
}
