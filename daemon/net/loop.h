/* An event loop on its own thread. A connection stays on one loop for life.
 *
 * Waking a lane and being woken by it takes longer than measuring a small frame. So if a round brings nothing
 * but one frame, the thread leaves the loop and measures it. Should the engine keep it, a stand-in runs the
 * loop. */
#pragma once

#include "daemon/batch/pipeline.h"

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
    uv_sem_t started;
    struct fs_wakeup_queue wakeups;
    struct fs_engine *engine;
    struct fs_pipeline *pipeline;
    enum fs_partition partition;
    LIST_HEAD(, fs_loop_member) members; /* the loop's own */
    atomic_size_t load;                  /* connections, those that have not run yet too */
    atomic_bool wake_all, answered, quitting;

    unsigned turns;               /* that connections have had in this round */
    struct fs_job *lone;          /* to measure after it */
    pthread_mutex_t running;      /* held by the thread that runs the loop */
    atomic_uint_fast64_t left_at; /* when its own thread left to measure, or 0 */
    uint64_t relieved;            /* the main thread's: the `left_at` that has had a stand-in */

    atomic_uint busy_poll_us;
    uint64_t poll_until;
};

/* For the loop's own thread. False if the kernel has no room for the socket: the member then gets only posts.
 */
bool fs_loop_join(struct fs_loop *loop, struct fs_loop_member *member);

/* Waits for EPOLLIN and EPOLLOUT as given. With neither, it gets a hang-up once. */
void fs_loop_wait_for(struct fs_loop *loop, struct fs_loop_member *member, uint32_t events);

/* Takes the only frame that a connection has in flight, with nothing of another behind it. */
void fs_loop_take_lone(struct fs_loop *loop, struct fs_job *job);

/* A frame has come or been answered: the loop polls for another `busy_poll_us` before it sleeps. */
void fs_loop_note_frame(struct fs_loop *loop);

/* It gets no more events, once those of this round are through. */
void fs_loop_close_socket(struct fs_loop *loop, struct fs_loop_member *member);

/* After that round, and before it is freed. */
void fs_loop_leave(struct fs_loop *loop, struct fs_loop_member *member);

/* The rest is for the main thread. */
bool fs_loop_start(struct fs_loop *loop, struct fs_engine *engine, struct fs_pipeline *pipeline,
                   struct fs_error *error);

/* Starts a stand-in if the loop's thread has been in the engine for long. Call it every FS_RELIEF_TICK_MS
 * while batches run. */
#define FS_RELIEF_TICK_MS 25
void fs_loop_relieve(struct fs_loop *loop);

/* Runs every connection, after the server's phase has changed. */
void fs_loop_wake_all(struct fs_loop *loop);

/* Whether the loop has run since the last ping. */
bool fs_loop_ping(struct fs_loop *loop);

/* Once its connections have closed. Others may signal its wakeup queue until fs_loop_destroy(). */
void fs_loop_stop(struct fs_loop *loop);
void fs_loop_destroy(struct fs_loop *loop);
