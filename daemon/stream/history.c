#include "daemon/stream/history.h"

void fs_histories_init(struct fs_histories *histories, struct fs_pool *pool)
{
    *histories = (struct fs_histories){.pool = pool};
    pthread_mutex_init(&histories->lock, NULL);
}

static void set_bytes(struct fs_histories *histories, uint64_t bytes)
{
    histories->bytes = bytes;
    fs_pool_limit(histories->pool, histories->memory_bytes + bytes);
}

static void stop_counting(struct fs_history *history)
{
    LIST_REMOVE(history, link);
    set_bytes(history->histories, history->histories->bytes - history->bytes);
}

/* Evicts those larger than `bytes`, the largest first, until that much more fits. */
static bool make_room(struct fs_histories *histories, uint64_t bytes)
{
    while (histories->bytes + bytes > histories->limit) {
        struct fs_history *largest = LIST_FIRST(&histories->all), *other;
        LIST_FOREACH (other, &histories->all, link)
            largest = other->bytes > largest->bytes ? other : largest;
        if (!largest || largest->bytes <= bytes)
            return false;
        stop_counting(largest);
        largest->evicted = true;
        fs_wakeup_post(largest->wakeup);
    }
    return true;
}

void fs_histories_configure(struct fs_histories *histories, const struct fs_limits *limits)
{
    pthread_mutex_lock(&histories->lock);
    histories->limit = limits->history_bytes ? limits->history_bytes : limits->memory_bytes / 2;
    histories->memory_bytes = limits->memory_bytes;
    make_room(histories, 0);
    set_bytes(histories, histories->bytes);
    pthread_mutex_unlock(&histories->lock);
}

static void release_frame(struct fs_history *history)
{
    fs_shared_plan_release(history->plan);
    history->plan = NULL;
    fs_slot_free(&history->totals);
}

void fs_history_clear(struct fs_history *history)
{
    if (!history->plan)
        return;
    pthread_mutex_lock(&history->histories->lock);
    if (!history->evicted)
        stop_counting(history);
    history->evicted = false;
    pthread_mutex_unlock(&history->histories->lock);
    release_frame(history);
}

static bool start_counting(struct fs_history *history, uint64_t bytes)
{
    struct fs_histories *histories = history->histories;
    pthread_mutex_lock(&histories->lock);
    bool has_room = make_room(histories, bytes);
    if (has_room) {
        history->bytes = bytes;
        set_bytes(histories, histories->bytes + bytes);
        LIST_INSERT_HEAD(&histories->all, history, link);
    }
    pthread_mutex_unlock(&histories->lock);
    return has_room;
}

bool fs_history_keep(struct fs_history *history, struct fs_shared_plan *plan, struct fs_slot *totals,
                     uint64_t bytes)
{
    if (history->plan && history->bytes == bytes && !history->evicted) {
        release_frame(history); /* the usual case, which needs no lock */
    } else {
        fs_history_clear(history);
        if (!start_counting(history, bytes))
            return false;
    }
    plan->holders++;
    history->plan = plan;
    history->totals = *totals;
    *totals = (struct fs_slot){0};
    return true;
}
