#include "daemon/base/wakeup.h"

int fs_wakeup_queue_init(struct fs_wakeup_queue *queue, uv_loop_t *loop, uv_async_cb on_wakeup)
{
    pthread_mutex_init(&queue->lock, NULL);
    TAILQ_INIT(&queue->posted);
    queue->count = 0;
    return uv_async_init(loop, &queue->async, on_wakeup);
}

struct fs_wakeup_queue *fs_wakeup_post_flag(struct fs_wakeup *wakeup, atomic_bool *flag)
{
    struct fs_wakeup_queue *queue = wakeup->queue;
    pthread_mutex_lock(&queue->lock);
    if (!wakeup->posted) {
        wakeup->posted = true;
        TAILQ_INSERT_TAIL(&queue->posted, wakeup, link);
        queue->count++;
    }
    if (flag)
        atomic_store(flag, true);
    pthread_mutex_unlock(&queue->lock);
    return queue;
}

void fs_wakeup_queue_signal(struct fs_wakeup_queue *queue)
{
    uv_async_send(&queue->async);
}

void fs_wakeup_post(struct fs_wakeup *wakeup)
{
    fs_wakeup_queue_signal(fs_wakeup_post_flag(wakeup, NULL));
}

size_t fs_wakeup_queue_count(struct fs_wakeup_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    size_t count = queue->count;
    pthread_mutex_unlock(&queue->lock);
    return count;
}

static void unlink_wakeup(struct fs_wakeup_queue *queue, struct fs_wakeup *wakeup)
{
    wakeup->posted = false;
    TAILQ_REMOVE(&queue->posted, wakeup, link);
    queue->count--;
}

struct fs_wakeup *fs_wakeup_queue_take(struct fs_wakeup_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct fs_wakeup *wakeup = TAILQ_FIRST(&queue->posted);
    if (wakeup)
        unlink_wakeup(queue, wakeup);
    pthread_mutex_unlock(&queue->lock);
    return wakeup;
}

void fs_wakeup_cancel(struct fs_wakeup *wakeup)
{
    pthread_mutex_lock(&wakeup->queue->lock);
    if (wakeup->posted)
        unlink_wakeup(wakeup->queue, wakeup);
    pthread_mutex_unlock(&wakeup->queue->lock);
}
