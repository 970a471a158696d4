#include "sender/queue.h"

#include <stdlib.h>

#include "sender/clock.h"

bool fs_sender_queue_init(struct fs_sender_queue *queue, unsigned depth)
{
    *queue = (struct fs_sender_queue){
        .lock = PTHREAD_MUTEX_INITIALIZER, .entries = calloc(depth, sizeof *queue->entries), .depth = depth};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->changed, &monotonic);
    return queue->entries;
}

void fs_sender_queue_destroy(struct fs_sender_queue *queue)
{
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
    free(queue->entries);
}

enum fs_sender_wait fs_sender_queue_wait(struct fs_sender_queue *queue, unsigned most, int timeout_ms)
{
    int64_t end = fs_sender_now_ms() + timeout_ms;
    struct timespec deadline = {end / 1000, end % 1000 * 1000000};
    bool late = !timeout_ms;
    pthread_mutex_lock(&queue->lock);
    while (queue->tail - queue->head > most && !queue->closed && !queue->interrupted && !late)
        late = pthread_cond_timedwait(&queue->changed, &queue->lock, &deadline);
    enum fs_sender_wait result = queue->closed                       ? FS_WAIT_GIVEN_UP
                                 : queue->tail - queue->head <= most ? FS_WAIT_DONE
                                 : queue->interrupted                ? FS_WAIT_GIVEN_UP
                                                                     : FS_WAIT_TIMED_OUT;
    pthread_mutex_unlock(&queue->lock);
    return result;
}

static void set_flag(struct fs_sender_queue *queue, bool *flag, bool value)
{
    pthread_mutex_lock(&queue->lock);
    *flag = value;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void fs_sender_queue_interrupt(struct fs_sender_queue *queue, bool interrupted)
{
    set_flag(queue, &queue->interrupted, interrupted);
}

void fs_sender_queue_close(struct fs_sender_queue *queue, bool closed)
{
    set_flag(queue, &queue->closed, closed);
}

static void count_gap(struct fs_sender_queue *queue, uint64_t number)
{
    if (queue->numbered && number > queue->last_number)
        queue->counts.missed += number - queue->last_number - 1;
    queue->numbered = true;
    queue->last_number = number;
}

void fs_sender_queue_push(struct fs_sender_queue *queue, const struct fs_sender_frame *frame)
{
    pthread_mutex_lock(&queue->lock);
    count_gap(queue, frame->number);
    if (queue->head == queue->tail)
        queue->progress_ms = fs_sender_now_ms();
    *fs_sender_queue_at(queue, queue->tail++) = (struct fs_sender_entry){.frame = *frame};
    pthread_mutex_unlock(&queue->lock);
}

void fs_sender_queue_skip(struct fs_sender_queue *queue, uint64_t number)
{
    pthread_mutex_lock(&queue->lock);
    count_gap(queue, number);
    queue->counts.missed++;
    pthread_mutex_unlock(&queue->lock);
}

uint64_t fs_sender_queue_tail(struct fs_sender_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    uint64_t tail = queue->tail;
    pthread_mutex_unlock(&queue->lock);
    return tail;
}

struct fs_sender_entry *fs_sender_queue_at(const struct fs_sender_queue *queue, uint64_t index)
{
    return &queue->entries[index % queue->depth];
}

void fs_sender_queue_pop(struct fs_sender_queue *queue, enum fs_sender_outcome outcome)
{
    const struct fs_sender_frame *frame = &fs_sender_queue_at(queue, queue->head)->frame;
    frame->release(frame->owner);
    pthread_mutex_lock(&queue->lock);
    queue->head++;
    queue->progress_ms = fs_sender_now_ms();
    queue->counts.measured += outcome == FS_FRAME_MEASURED;
    queue->counts.failed += outcome == FS_FRAME_FAILED;
    queue->counts.missed += outcome == FS_FRAME_MISSED;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_broadcast(&queue->changed);
}

int64_t fs_sender_queue_stalled_ms(struct fs_sender_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    int64_t stalled = queue->head == queue->tail ? 0 : fs_sender_now_ms() - queue->progress_ms;
    pthread_mutex_unlock(&queue->lock);
    return stalled;
}

void fs_sender_queue_restart_clock(struct fs_sender_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->progress_ms = fs_sender_now_ms();
    pthread_mutex_unlock(&queue->lock);
}

struct fs_sender_counts fs_sender_queue_counts(struct fs_sender_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    struct fs_sender_counts counts = queue->counts;
    pthread_mutex_unlock(&queue->lock);
    return counts;
}
