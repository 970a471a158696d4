#include "daemon/base/wakeup.h"

int fs_wakeup_queue_init(struct fs_wakeup_queue *wakeups, uv_loop_t *loop, uv_async_cb on_wakeup)
{
    pthread_mutex_init(&wakeups->lock, NULL);
    TAILQ_INIT(&wakeups->posted);
    wakeups->count = 0;
    return uv_async_init(loop, &wakeups->async, on_wakeup);
}

struct fs_wakeup_queue *fs_wakeup_post_flag(struct fs_wakeup *wakeup, atomic_bool *flag)
{
    struct fs_wakeup_queue *wakeups = wakeup->wakeups;
    pthread_mutex_lock(&wakeups->lock);
    if (!wakeup->posted) {
        wakeup->posted = true;
        TAILQ_INSERT_TAIL(&wakeups->posted, wakeup, link);
        wakeups->count++;
    }
    if (flag)
        atomic_store(flag, true);
    pthread_mutex_unlock(&wakeups->lock);
    return wakeups;
}

void fs_wakeup_queue_signal(struct fs_wakeup_queue *wakeups)
{
    uv_async_send(&wakeups->async);
}

void fs_wakeup_post(struct fs_wakeup *wakeup)
{
    fs_wakeup_queue_signal(fs_wakeup_post_flag(wakeup, NULL));
}

size_t fs_wakeup_queue_count(struct fs_wakeup_queue *wakeups)
{
    pthread_mutex_lock(&wakeups->lock);
    size_t count = wakeups->count;
    pthread_mutex_unlock(&wakeups->lock);
    return count;
}

static void unlink_wakeup(struct fs_wakeup_queue *wakeups, struct fs_wakeup *wakeup)
{
    wakeup->posted = false;
    TAILQ_REMOVE(&wakeups->posted, wakeup, link);
    wakeups->count--;
}

struct fs_wakeup *fs_wakeup_queue_take(struct fs_wakeup_queue *wakeups)
{
    pthread_mutex_lock(&wakeups->lock);
    struct fs_wakeup *wakeup = TAILQ_FIRST(&wakeups->posted);
    if (wakeup)
        unlink_wakeup(wakeups, wakeup);
    pthread_mutex_unlock(&wakeups->lock);
    return wakeup;
}

void fs_wakeup_cancel(struct fs_wakeup *wakeup)
{
    pthread_mutex_lock(&wakeup->wakeups->lock);
    if (wakeup->posted)
        unlink_wakeup(wakeup->wakeups, wakeup);
    pthread_mutex_unlock(&wakeup->wakeups->lock);
}
