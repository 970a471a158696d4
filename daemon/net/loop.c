#include "daemon/net/loop.h"

#include "stats/clock.h"

#include <errno.h>
#include <unistd.h>

/* Sockets and wakeups take turns of about one length, or under overload frames would be read faster than
 * answered. */
#define EVENTS_AT_ONCE 8
#define WAKEUPS_US 500
#define LONGEST_ABSENCE_US 10000

bool fs_loop_join(struct fs_loop *loop, struct fs_loop_member *member)
{
    LIST_INSERT_HEAD(&loop->members, member, link);
    member->events = EPOLLIN;
    return epoll_ctl(loop->epoll, EPOLL_CTL_ADD, member->socket,
                     &(struct epoll_event){EPOLLIN, {.ptr = member}}) == 0;
}

void fs_loop_wait_for(struct fs_loop *loop, struct fs_loop_member *member, uint32_t events)
{
    /* epoll always reports a hang-up, so without EPOLLONESHOT the loop would spin on it. */
    struct epoll_event event = {events ? events : EPOLLONESHOT, {.ptr = member}};
    if (events != member->events)
        epoll_ctl(loop->epoll, EPOLL_CTL_MOD, member->socket, &event); /* this takes no memory */
    member->events = events;
}

void fs_loop_close_socket(struct fs_loop *loop, struct fs_loop_member *member)
{
    /* close() alone leaves it in the set while anyone else holds the file, as a reader of /proc may. */
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, member->socket, NULL);
    close(member->socket);
}

void fs_loop_leave(struct fs_loop *loop, struct fs_loop_member *member)
{
    LIST_REMOVE(member, link);
    fs_wakeup_cancel(&member->wakeup);
    loop->load--;
}

static void submit_lone(struct fs_loop *loop)
{
    if (loop->lone)
        fs_pipeline_submit_one(loop->pipeline, loop->lone);
    loop->lone = NULL;
}

void fs_loop_take_lone(struct fs_loop *loop, struct fs_job *job)
{
    if (loop->turns == 1 && !loop->lone)
        loop->lone = job;
    else
        fs_pipeline_submit_one(loop->pipeline, job);
}

void fs_loop_note_frame(struct fs_loop *loop)
{
    unsigned busy_poll_us = loop->busy_poll_us;
    loop->poll_until = busy_poll_us ? fs_now() + busy_poll_us : 0;
}

static void give_turn(struct fs_loop *loop, struct fs_loop_member *member, uint32_t events)
{
    submit_lone(loop);
    loop->turns++;
    member->run(member, events);
}

static void on_sockets(uv_poll_t *poll, int status, int ready)
{
    struct fs_loop *loop = FS_CONTAINER(poll, struct fs_loop, epoll_poll);
    struct epoll_event events[EVENTS_AT_ONCE];
    (void)status;
    (void)ready;
    for (int i = 0, count = epoll_wait(loop->epoll, events, EVENTS_AT_ONCE, 0); i < count; i++)
        give_turn(loop, events[i].data.ptr, events[i].events);
}

static void run_posted(struct fs_loop *loop)
{
    /* Sockets get their turn after a while, and before any connection runs twice. */
    uint64_t until = fs_now() + WAKEUPS_US;
    for (size_t left = fs_wakeup_queue_count(&loop->wakeups); left; left--) {
        if (fs_now() > until) {
            fs_wakeup_queue_signal(&loop->wakeups);
            break;
        }
        struct fs_wakeup *wakeup = fs_wakeup_queue_take(&loop->wakeups);
        if (wakeup)
            give_turn(loop, FS_CONTAINER(wakeup, struct fs_loop_member, wakeup), 0);
    }
}

static void on_wakeup(uv_async_t *async)
{
    struct fs_loop *loop = FS_CONTAINER(async, struct fs_loop, wakeups.async);
    loop->answered = true;
    if (loop->wake_all && atomic_exchange(&loop->wake_all, false)) {
        struct fs_loop_member *member;
        LIST_FOREACH (member, &loop->members, link)
            fs_wakeup_post(&member->wakeup);
    }
    run_posted(loop);
    if (loop->quitting) {
        uv_close((uv_handle_t *)&loop->epoll_poll, NULL);
        uv_close((uv_handle_t *)async, NULL);
    }
}

static void measure_lone(struct fs_loop *loop)
{
    struct fs_job *job = loop->lone;
    loop->lone = NULL;
    loop->turns++; /* no other frame is taken until the next round, so none by a stand-in */
    pthread_mutex_unlock(&loop->running);
    loop->left_at = fs_now();
    bool measured = fs_pipeline_run_here(loop->pipeline, job);
    loop->left_at = 0;
    if (pthread_mutex_trylock(&loop->running) != 0) {
        fs_wakeup_queue_signal(&loop->wakeups); /* the stand-in may be asleep */
        pthread_mutex_lock(&loop->running);
    }
    if (measured)
        run_posted(loop);
    else
        fs_pipeline_submit_one(loop->pipeline, job);
}

static void *run_loop(void *argument)
{
    struct fs_loop *loop = argument;
    pthread_setname_np(pthread_self(), "fs-loop");
    /* Neither the driver nor libuv survives running out of memory in its first call. */
    fs_engine_enlist(loop->engine);
    pthread_mutex_lock(&loop->running);
    uv_run(&loop->uv, UV_RUN_NOWAIT);
    uv_sem_post(&loop->started);
    while (uv_run(&loop->uv, loop->poll_until && fs_now() < loop->poll_until ? UV_RUN_NOWAIT : UV_RUN_ONCE)) {
        if (loop->lone)
            measure_lone(loop);
        loop->turns = 0;
    }
    pthread_mutex_unlock(&loop->running);
    return NULL;
}

static void *stand_in(void *argument)
{
    struct fs_loop *loop = argument;
    pthread_setname_np(pthread_self(), "fs-stand-in");
    if (pthread_mutex_trylock(&loop->running) != 0)
        return NULL;
    while (loop->left_at && uv_run(&loop->uv, UV_RUN_ONCE))
        continue;
    pthread_mutex_unlock(&loop->running);
    return NULL;
}

void fs_loop_relieve(struct fs_loop *loop)
{
    uint64_t left_at = loop->left_at;
    pthread_t thread;
    if (!left_at || left_at == loop->relieved || fs_now() < left_at + LONGEST_ABSENCE_US ||
        pthread_create(&thread, NULL, stand_in, loop) != 0)
        return;
    pthread_detach(thread);
    loop->relieved = left_at;
}

bool fs_loop_start(struct fs_loop *loop, struct fs_engine *engine, struct fs_pipeline *pipeline,
                   struct fs_error *error)
{
    loop->engine = engine;
    loop->pipeline = pipeline;
    pthread_mutex_init(&loop->running, NULL);
    loop->answered = true;
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    int status = loop->epoll < 0 ? -errno : uv_loop_init(&loop->uv);
    if (status == 0)
        status = uv_poll_init(&loop->uv, &loop->epoll_poll, loop->epoll);
    if (status == 0)
        status = uv_poll_start(&loop->epoll_poll, UV_READABLE, on_sockets);
    if (status == 0)
        status = fs_wakeup_queue_init(&loop->wakeups, &loop->uv, on_wakeup);
    if (status == 0)
        status = uv_sem_init(&loop->started, 0);
    if (status == 0)
        status = -pthread_create(&loop->thread, NULL, run_loop, loop);
    if (status == 0)
        uv_sem_wait(&loop->started);
    return status == 0 || fs_fail(error, FS_INTERNAL, "cannot start an event loop: %s", uv_strerror(status));
}

void fs_loop_wake_all(struct fs_loop *loop)
{
    loop->wake_all = true;
    fs_wakeup_queue_signal(&loop->wakeups);
}

bool fs_loop_ping(struct fs_loop *loop)
{
    bool answered = atomic_exchange(&loop->answered, false);
    fs_wakeup_queue_signal(&loop->wakeups);
    return answered;
}

void fs_loop_stop(struct fs_loop *loop)
{
    loop->quitting = true;
    fs_wakeup_queue_signal(&loop->wakeups);
    pthread_join(loop->thread, NULL);
}

void fs_loop_destroy(struct fs_loop *loop)
{
    uv_sem_destroy(&loop->started);
    uv_loop_close(&loop->uv);
    close(loop->epoll);
}
