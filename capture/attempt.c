#include "capture/attempt.h"

/* The first frame also waits for a connection and a key frame. */
#define FIRST_FRAME_TIMEOUTS 3

struct fs_attempt {
    const struct fs_source *source;
    void *outlet;
    struct fs_entry *entry;
    GAsyncQueue *changed;

    GMutex lock;
    GCond ended;
    char *failure;
    bool delivered, closed;
    double timeout;
    gint64 last_frame, next_wanted;
};

static void announce(struct fs_attempt *attempt)
{
    g_async_queue_push(attempt->changed, attempt->changed);
}

static void clear(void *box)
{
    struct fs_attempt *attempt = box;
    fs_entry_unref(attempt->entry);
    g_async_queue_unref(attempt->changed);
    g_mutex_clear(&attempt->lock);
    g_cond_clear(&attempt->ended);
    g_free(attempt->failure);
}

void fs_attempt_unref(void *attempt)
{
    g_atomic_rc_box_release_full(attempt, clear);
}

static void *run(void *context)
{
    struct fs_attempt *attempt = context;
    attempt->source->run(attempt, attempt->entry);
    g_mutex_lock(&attempt->lock);
    attempt->closed = true;
    g_mutex_unlock(&attempt->lock);
    announce(attempt);
    fs_attempt_unref(attempt);
    return NULL;
}

struct fs_attempt *fs_attempt_start(const struct fs_source *source, void *outlet, struct fs_entry *entry,
                                    GAsyncQueue *changed)
{
    struct fs_attempt *attempt = g_atomic_rc_box_new(struct fs_attempt);
    *attempt = (struct fs_attempt){.source = source,
                                   .outlet = outlet,
                                   .entry = fs_entry_ref(entry),
                                   .changed = g_async_queue_ref(changed),
                                   .timeout = entry->timeout,
                                   .last_frame = g_get_monotonic_time()};
    g_mutex_init(&attempt->lock);
    g_cond_init(&attempt->ended);
    g_autoptr(GError) error = NULL;
    g_autoptr(GThread) thread = g_thread_try_new("fs-attempt", run, g_atomic_rc_box_acquire(attempt), &error);
    if (!thread) {
        fs_attempt_fail(attempt, "%s", error->message);
        attempt->closed = true;
        fs_attempt_unref(attempt);
    }
    return attempt;
}

static void end_locked(struct fs_attempt *attempt, char *failure)
{
    attempt->failure = failure;
    g_cond_broadcast(&attempt->ended);
    announce(attempt);
}

struct fs_attempt_state fs_attempt_check(struct fs_attempt *attempt, gint64 *due)
{
    g_mutex_lock(&attempt->lock);
    if (!attempt->failure && attempt->timeout > 0) {
        double seconds = attempt->timeout * (attempt->delivered ? 1 : FIRST_FRAME_TIMEOUTS);
        gint64 limit = attempt->last_frame + (gint64)(seconds * G_USEC_PER_SEC);
        if (g_get_monotonic_time() >= limit)
            end_locked(attempt, g_strdup_printf("no frame for %.3g s", seconds));
        *due = MIN(*due, limit);
    }
    struct fs_attempt_state state = {attempt->delivered, attempt->failure, attempt->closed};
    g_mutex_unlock(&attempt->lock);
    return state;
}

void fs_attempt_fail(struct fs_attempt *attempt, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_mutex_lock(&attempt->lock);
    if (!attempt->failure)
        end_locked(attempt, g_strdup_vprintf(format, arguments));
    g_mutex_unlock(&attempt->lock);
    va_end(arguments);
}

void *fs_attempt_enter(struct fs_attempt *attempt)
{
    g_mutex_lock(&attempt->lock);
    if (!attempt->failure)
        return attempt->outlet;
    g_mutex_unlock(&attempt->lock);
    return NULL;
}

void fs_attempt_leave(struct fs_attempt *attempt)
{
    g_mutex_unlock(&attempt->lock);
}

bool fs_attempt_note_frame(struct fs_attempt *attempt)
{
    gint64 now = g_get_monotonic_time();
    gint64 period = attempt->entry->rate > 0 ? (gint64)(G_USEC_PER_SEC / attempt->entry->rate) : 0;
    g_mutex_lock(&attempt->lock);
    if (!attempt->delivered)
        announce(attempt);
    attempt->delivered = true;
    attempt->last_frame = now;
    /* A frame may be half a period early, or jitter would halve a camera that runs at `rate`. */
    bool wanted = !period || now >= attempt->next_wanted - period / 2;
    if (wanted)
        attempt->next_wanted = MAX(attempt->next_wanted, now) + period;
    g_mutex_unlock(&attempt->lock);
    return wanted;
}

void fs_attempt_set_timeout(struct fs_attempt *attempt, double seconds)
{
    g_mutex_lock(&attempt->lock);
    attempt->timeout = seconds;
    g_mutex_unlock(&attempt->lock);
}

bool fs_attempt_is_over(struct fs_attempt *attempt)
{
    g_mutex_lock(&attempt->lock);
    bool over = attempt->failure != NULL;
    g_mutex_unlock(&attempt->lock);
    return over;
}

void fs_attempt_await_end(struct fs_attempt *attempt)
{
    g_mutex_lock(&attempt->lock);
    while (!attempt->failure)
        g_cond_wait(&attempt->ended, &attempt->lock);
    g_mutex_unlock(&attempt->lock);
}
