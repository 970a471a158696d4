#include "daemon/registry/registry.h"

#include "daemon/base/log.h"
#include "daemon/base/sorted.h"
#include "stats/clock.h"

#include <stdlib.h>

#define MOST_IDLE_BYTES (128 * FS_MIB) /* of each worth */
#define OFFLINE_STEP (FS_SECOND / 20)  /* so that many cameras' deadlines share a walk */

static const size_t most_idle[] = {[FS_WORTH_LISTING] = FS_LISTED_STREAMS, [FS_WORTH_ALARMS] = 16384};

_Static_assert(offsetof(struct fs_named_stream, name) == 0, "for fs_sorted_find()");

void fs_registry_init(struct fs_registry *registry, uv_async_t *alert)
{
    *registry = (struct fs_registry){.services = {.alert = alert, .offline_due = UINT64_MAX}};
    fs_task_queue_init(&registry->services.scenes);
    fs_watchers_init(&registry->services.watchers);
    pthread_mutex_init(&registry->changes, NULL);
    pthread_mutex_init(&registry->lock, NULL);
    for (size_t i = 0; i < FS_COUNT(registry->idle); i++)
        TAILQ_INIT(&registry->idle[i].oldest_first);
}

void fs_registry_destroy(struct fs_registry *registry)
{
    for (size_t i = 0; i < registry->count; i++)
        fs_named_stream_release(registry->sorted[i]);
    free((void *)registry->sorted);
}

static struct fs_named_stream *search(const struct fs_registry *registry, const char *name, size_t *index)
{
    return fs_sorted_find((void *const *)registry->sorted, registry->count, name, index);
}

static void end_idling(struct fs_registry *registry, struct fs_named_stream *stream)
{
    struct fs_idle_streams *idle = &registry->idle[stream->worth];
    TAILQ_REMOVE(&idle->oldest_first, stream, idle_link);
    idle->count--;
    idle->bytes -= stream->idle_bytes;
}

static struct fs_named_stream *insert(struct fs_registry *registry, const char *name, size_t index)
{
    if (registry->count == registry->capacity) {
        size_t capacity = 2 * registry->capacity + 16;
        void *sorted = reallocarray((void *)registry->sorted, capacity, sizeof(void *));
        if (!sorted)
            return NULL;
        registry->sorted = sorted;
        registry->capacity = capacity;
    }
    struct fs_named_stream *stream = fs_named_stream_create(name, &registry->services);
    if (!stream)
        return NULL;
    struct fs_named_stream **place = registry->sorted + index;
    memmove((void *)(place + 1), (void *)place, (registry->count++ - index) * sizeof(void *));
    return *place = stream;
}

static struct fs_named_stream *use(struct fs_registry *registry, const char *name, bool make)
{
    size_t index;
    pthread_mutex_lock(&registry->lock);
    struct fs_named_stream *stream = search(registry, name, &index);
    if (stream && !stream->users)
        end_idling(registry, stream);
    if (!stream && make)
        stream = insert(registry, name, index);
    if (stream)
        stream->users++;
    pthread_mutex_unlock(&registry->lock);
    return stream;
}

struct fs_named_stream *fs_registry_use_known(struct fs_registry *registry, const char *name)
{
    return use(registry, name, false);
}

struct fs_named_stream *fs_registry_use(struct fs_registry *registry, const char *name)
{
    return use(registry, name, true);
}

bool fs_registry_has(struct fs_registry *registry, const char *name)
{
    size_t index;
    pthread_mutex_lock(&registry->lock);
    bool found = search(registry, name, &index);
    pthread_mutex_unlock(&registry->lock);
    return found;
}

static void erase(struct fs_registry *registry, struct fs_named_stream *stream)
{
    size_t index;
    search(registry, stream->name, &index);
    struct fs_named_stream **place = registry->sorted + index;
    memmove((void *)place, (void *)(place + 1), (--registry->count - index) * sizeof(void *));
    fs_named_stream_retire(stream);
    fs_named_stream_release(stream);
}

/* Where bytes are short, a few heavy streams must not push out many light ones. */
static struct fs_named_stream *first_to_go(const struct fs_idle_streams *idle)
{
    size_t least = idle->bytes > MOST_IDLE_BYTES ? idle->bytes / idle->count : 0;
    struct fs_named_stream *stream = TAILQ_FIRST(&idle->oldest_first);
    while (stream->idle_bytes < least)
        stream = TAILQ_NEXT(stream, idle_link);
    return stream;
}

static void start_idling(struct fs_registry *registry, struct fs_named_stream *stream)
{
    enum fs_worth worth = stream->worth;
    struct fs_idle_streams *idle = &registry->idle[worth];
    TAILQ_INSERT_TAIL(&idle->oldest_first, stream, idle_link);
    idle->count++;
    idle->bytes += stream->idle_bytes;
    while (worth != FS_WORTH_TUNING && (idle->count > most_idle[worth] || idle->bytes > MOST_IDLE_BYTES)) {
        struct fs_named_stream *oldest = first_to_go(idle);
        if (worth == FS_WORTH_ALARMS)
            fs_log_limited(LOG_WARNING,
                           "stream \"%s\" is forgotten, with its alarms and its scene: %zu have no sender, "
                           "in %zu bytes, which is over the limit",
                           oldest->name, idle->count, idle->bytes);
        end_idling(registry, oldest);
        erase(registry, oldest);
    }
}

void fs_registry_leave(struct fs_registry *registry, struct fs_named_stream *stream)
{
    if (!stream)
        return;
    pthread_mutex_lock(&registry->lock);
    if (--stream->users == 0) {
        stream->worth = fs_named_stream_weigh(stream, &stream->idle_bytes);
        (stream->worth == FS_WORTH_NOTHING ? erase : start_idling)(registry, stream);
    }
    pthread_mutex_unlock(&registry->lock);
}

struct fs_named_stream *fs_registry_next(struct fs_registry *registry, struct fs_named_stream *before)
{
    size_t index = 0;
    pthread_mutex_lock(&registry->lock);
    if (before && search(registry, before->name, &index))
        index++;
    struct fs_named_stream *next = index < registry->count ? registry->sorted[index] : NULL;
    if (next)
        next->references++;
    pthread_mutex_unlock(&registry->lock);
    fs_named_stream_release(before);
    return next;
}

void fs_registry_count(struct fs_registry *registry, const struct fs_answer *answer)
{
    uint64_t before = registry->verdicts[answer->verdict]++;
    if (answer->verdict == FS_VERDICT_FRAME)
        atomic_store_explicit(&registry->latencies[before % FS_LATENCIES],
                              FS_MIN(answer->latency_us, UINT32_MAX), memory_order_relaxed);
}

uint64_t fs_registry_check_offline(struct fs_registry *registry)
{
    atomic_uint_fast64_t *shared = &registry->services.offline_due;
    uint_fast64_t now = fs_now(), due = UINT64_MAX, known = *shared;
    if (now < known || now < registry->next_walk)
        return FS_MAX(known, registry->next_walk);
    registry->next_walk = now + OFFLINE_STEP;
    /* Before the walk, so that a stream that it has passed can still bring the time nearer. */
    *shared = known = UINT64_MAX;
    for (struct fs_named_stream *stream = NULL; (stream = fs_registry_next(registry, stream));) {
        uint64_t own = fs_named_stream_check_offline(stream, now);
        due = FS_MIN(due, own);
    }
    while (due < known && !atomic_compare_exchange_weak(shared, &known, due))
        continue;
    return FS_MIN(due, known);
}
