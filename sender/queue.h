/* The frames that await a reply, between the camera's thread and the sender's. Frames have rising indices;
 * each stays in place from its push to its pop. */
#pragma once

#include <pthread.h>

#include "sender/frame.h"

struct fs_sender_entry {
    struct fs_sender_frame frame;
    unsigned losses; /* of connections that it was sent on */
};

struct fs_sender_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct fs_sender_entry *entries;
    unsigned depth;
    uint64_t head, tail; /* only the sender's thread moves `head`, so it reads that without the lock */
    bool interrupted, closed;
    bool numbered;
    uint64_t last_number;
    int64_t progress_ms;
    struct fs_sender_counts counts;
};

enum fs_sender_outcome { FS_FRAME_MEASURED, FS_FRAME_FAILED, FS_FRAME_MISSED };
enum fs_sender_wait { FS_WAIT_DONE, FS_WAIT_TIMED_OUT, FS_WAIT_GIVEN_UP };

bool fs_sender_queue_init(struct fs_sender_queue *queue, unsigned depth);
void fs_sender_queue_destroy(struct fs_sender_queue *queue);

/* Waits until it holds at most so many frames. It gives up while the queue is closed, and doesn't wait while
 * it is interrupted. */
enum fs_sender_wait fs_sender_queue_wait(struct fs_sender_queue *queue, unsigned most, int timeout_ms);
void fs_sender_queue_interrupt(struct fs_sender_queue *queue, bool interrupted);
void fs_sender_queue_close(struct fs_sender_queue *queue, bool closed);

void fs_sender_queue_push(struct fs_sender_queue *queue, const struct fs_sender_frame *frame);
void fs_sender_queue_skip(struct fs_sender_queue *queue, uint64_t number);
uint64_t fs_sender_queue_tail(struct fs_sender_queue *queue);
struct fs_sender_entry *fs_sender_queue_at(const struct fs_sender_queue *queue, uint64_t index);

/* Releases the oldest frame, and counts it. */
void fs_sender_queue_pop(struct fs_sender_queue *queue, enum fs_sender_outcome outcome);

/* How long the oldest frame has waited since the last pop, or since `restart_clock`; 0 if there is none. */
int64_t fs_sender_queue_stalled_ms(struct fs_sender_queue *queue);
void fs_sender_queue_restart_clock(struct fs_sender_queue *queue);

struct fs_sender_counts fs_sender_queue_counts(struct fs_sender_queue *queue);
