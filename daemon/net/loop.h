/* An event loop on its own thread. A connection stays on one loop for life. */
#pragma once

#include "daemon/batch/busy_poll.h"

#include <sys/epoll.h>

/* A connection as its loop sees it. */
struct fs_loop_member {
    struct fs_wakeup wakeup;
    /* Called on the loop with the socket's epoll events, or with 0 after a post of the wakeup. */
    void (*run)(struct fs_loop_member *member, uint32_t events);
    int socket;
    uint32_t events; /* those that it waits for */
    LIST_ENTRY(fs_loop_member) link;
};

struct fs_loop {
    uv_loop_t uv;
    /* The clients' sockets have their own set, because libuv aborts if it has no memory to add one to its
     * own. */
    int epoll;
    uv_poll_t epoll_poll;
    pthread_t thread;
    struct fs_wakeup_queue wakeups;
    struct fs_busy_poll busy_poll;
    enum fs_partition partition;
    LIST_HEAD(, fs_loop_member) members; /* the loop's own */
    atomic_size_t load;                  /* connections, those that have not run yet too */
    atomic_bool wake_all, answered, quitting;
};

/* For the loop's own thread. False if the kernel has no room for the socket: the member then gets only posts.
 */
bool fs_loop_join(struct fs_loop *loop, struct fs_loop_member *member);

/* Waits for EPOLLIN and EPOLLOUT as given. With neither, it gets a hang-up once. */
void fs_loop_wait_for(struct fs_loop *loop, struct fs_loop_member *member, uint32_t events);

/* It gets no more events, once those of this round are through. */
void fs_loop_close_socket(struct fs_loop *loop, struct fs_loop_member *member);

/* After that round, and before it is freed. */
void fs_loop_leave(struct fs_loop *loop, struct fs_loop_member *member);

/* The rest is for the main thread. `spare_cores` says whether the loop may busy-poll. */
bool fs_loop_start(struct fs_loop *loop, struct fs_pipeline *pipeline, bool spare_cores,
                   struct fs_error *error);

/* Runs every connection, after the server's phase has changed. */
void fs_loop_wake_all(struct fs_loop *loop);

/* Whether the loop has run since the last ping. */
bool fs_loop_ping(struct fs_loop *loop);

/* Once its connections have closed. Others may signal its wakeup queue until fs_loop_destroy(). */
void fs_loop_stop(struct fs_loop *loop);
void fs_loop_destroy(struct fs_loop *loop);
