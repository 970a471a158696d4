/* How any thread asks a connection's loop to look at it. */
#pragma once

#include "stats/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <uv.h>

/* A connection's place in its loop's mailbox. Many posts before the loop looks count as one. */
struct fs_address {
    struct fs_mailbox *mailbox;
    bool posted;
    TAILQ_ENTRY(fs_address) link;
};

struct fs_mailbox {
    uv_async_t async;
    pthread_mutex_t lock;
    TAILQ_HEAD(, fs_address) posted;
    size_t count;
};

/* Returns a libuv error code. */
int fs_mailbox_init(struct fs_mailbox *mailbox, uv_loop_t *loop, uv_async_cb on_mail);

void fs_mailbox_post(struct fs_address *address);

/* Sets `flag` and posts, as one step: the loop may free the address as soon as it sees the flag. Call
 * fs_mailbox_ring() on the result, at once or after more posts. */
struct fs_mailbox *fs_mailbox_post_flag(struct fs_address *address, atomic_bool *flag);
void fs_mailbox_ring(struct fs_mailbox *mailbox);

/* For the loop: how many addresses wait, and the first of them or NULL. */
size_t fs_mailbox_count(struct fs_mailbox *mailbox);
struct fs_address *fs_mailbox_take(struct fs_mailbox *mailbox);

/* Before an address is freed. */
void fs_mailbox_withdraw(struct fs_address *address);
