#include "daemon/net/loop.h"

#include "daemon/net/connection.h"

static void on_mail(uv_async_t *async)
{
    struct fs_loop *loop = FS_CONTAINER(async, struct fs_loop, mailbox.async);
    loop->answered = true;
    if (loop->roll_call && atomic_exchange(&loop->roll_call, false)) {
        struct fs_connection *connection;
        LIST_FOREACH (connection, &loop->connections, link)
            fs_mailbox_post(&connection->route.address);
    }
    /* Those that post themselves again wait for the next round, so that sockets get their turn. */
    for (size_t left = fs_mailbox_count(&loop->mailbox); left; left--) {
        struct fs_address *address = fs_mailbox_take(&loop->mailbox);
        if (address)
            fs_connection_attend(FS_CONTAINER(address, struct fs_connection, route.address));
    }
    if (loop->quitting) {
        fs_vigil_close(&loop->vigil);
        uv_close((uv_handle_t *)async, NULL);
    }
}

static void *run_loop(void *argument)
{
    struct fs_loop *loop = argument;
    pthread_setname_np(pthread_self(), "fs-loop");
    while (uv_run(&loop->uv, fs_vigil_may_sleep(&loop->vigil) ? UV_RUN_ONCE : UV_RUN_NOWAIT))
        continue;
    return NULL;
}

bool fs_loop_start(struct fs_loop *loop, struct fs_pipeline *pipeline, bool spare_cores,
                   struct fs_error *error)
{
    loop->answered = true;
    int status = uv_loop_init(&loop->uv);
    if (status == 0)
        status = fs_mailbox_init(&loop->mailbox, &loop->uv, on_mail);
    if (status == 0)
        status = fs_vigil_init(&loop->vigil, &loop->uv, pipeline, spare_cores);
    if (status == 0)
        status = -pthread_create(&loop->thread, NULL, run_loop, loop);
    return status == 0 || fs_fail(error, FS_INTERNAL, "cannot start an event loop: %s", uv_strerror(status));
}

void fs_loop_call_roll(struct fs_loop *loop)
{
    loop->roll_call = true;
    fs_mailbox_ring(&loop->mailbox);
}

bool fs_loop_ping(struct fs_loop *loop)
{
    bool answered = atomic_exchange(&loop->answered, false);
    fs_mailbox_ring(&loop->mailbox);
    return answered;
}

void fs_loop_stop(struct fs_loop *loop)
{
    loop->quitting = true;
    fs_mailbox_ring(&loop->mailbox);
    pthread_join(loop->thread, NULL);
}

void fs_loop_destroy(struct fs_loop *loop)
{
    uv_loop_close(&loop->uv);
}
