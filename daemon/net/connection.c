#include "daemon/net/connection.h"

#include "daemon/net/session.h"
#include "stats/clock.h"

#include <stdlib.h>
#include <unistd.h>

#define DRAIN_TIME (2 * FS_SECOND)
#define DRAIN_TIME_WHEN_STOPPING (FS_SECOND / 4)
#define DRAIN_TICK_MS 50

enum state {
    ARRIVING, /* its loop has not run it yet */
    OPEN,
    DRAINING, /* closing with unread input would reset the client before it has read the last line */
    CLOSING,
};

struct connection {
    struct fs_loop_member member;
    enum state state;
    uv_timer_t timer;
    uint64_t drain_until;
    struct fs_session session;
};

static void run(struct fs_loop_member *member, uint32_t events);

bool fs_connection_open(struct fs_loop *loop, struct fs_server *server, int socket,
                        const struct fs_listener_config *listener, const struct fs_limits *limits)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || !fs_session_init(&connection->session, server, loop, &connection->member.wakeup,
                                        socket, listener, limits)) {
        free(connection);
        send(socket, fs_out_of_memory_line, strlen(fs_out_of_memory_line), MSG_NOSIGNAL);
        close(socket);
        return false;
    }
    connection->member =
        (struct fs_loop_member){.wakeup.queue = &loop->wakeups, .run = run, .socket = socket};
    server->sockets++;
    loop->load++;
    fs_wakeup_post(&connection->member.wakeup);
    return true;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct connection *connection = FS_CONTAINER(timer, struct connection, timer);
    struct fs_server *server = connection->session.server;
    fs_loop_leave(connection->session.loop, &connection->member);
    if (fs_session_destroy(&connection->session))
        free(connection);
    server->sockets--;
    if (server->phase != FS_SERVING)
        uv_async_send(&server->alert);
}

static void close_socket(struct connection *connection)
{
    connection->state = CLOSING;
    fs_loop_close_socket(connection->session.loop, &connection->member);
    uv_close((uv_handle_t *)&connection->timer, on_timer_closed);
}

static void start_draining(struct connection *connection)
{
    shutdown(connection->member.socket, SHUT_WR);
    bool serving = connection->session.server->phase == FS_SERVING;
    connection->drain_until = fs_now() + (serving ? DRAIN_TIME : DRAIN_TIME_WHEN_STOPPING);
    connection->state = DRAINING;
}

static void on_tick(uv_timer_t *timer)
{
    struct connection *connection = FS_CONTAINER(timer, struct connection, timer);
    struct fs_session *session = &connection->session;
    /* Try the socket first: the delay may have been ours. */
    session->reader.readable = true;
    session->writer.blocked = false;
    if (connection->state == OPEN && fs_session_run(session))
        fs_wakeup_post(&connection->member.wakeup);
    if (connection->state == OPEN && session->state != FS_FINISHED)
        fs_session_check_stall(session);
    run(&connection->member, 0);
}

static void schedule_tick(struct connection *connection)
{
    struct fs_session *session = &connection->session;
    uint64_t due = fs_session_due(session);
    if (uv_is_active((uv_handle_t *)&connection->timer) || (!due && !fs_session_may_stall(session)))
        return;
    uint64_t now = fs_now(), delay_ms = fs_timeouts_schedule(&session->timeouts, now);
    if (due)
        delay_ms = FS_MIN(delay_ms, due > now ? fs_ceil_div(due - now, 1000) : 1);
    uv_timer_start(&connection->timer, on_tick, delay_ms, 0);
}

static void wait_for_more(struct connection *connection)
{
    const struct fs_session *session = &connection->session;
    bool reads =
        connection->state == DRAINING || (session->state == FS_READING && session->wait == FS_WAIT_FOR_BYTES);
    fs_loop_wait_for(session->loop, &connection->member,
                     (reads ? EPOLLIN : 0) | (session->writer.bytes ? EPOLLOUT : 0));

    if (connection->state == DRAINING)
        uv_timer_start(&connection->timer, on_tick, DRAIN_TICK_MS, 0);
    else
        schedule_tick(connection);
}

static void arrive(struct connection *connection)
{
    struct fs_loop *loop = connection->session.loop;
    uv_timer_init(&loop->uv, &connection->timer);
    if (!fs_loop_join(loop, &connection->member))
        fs_session_fail(&connection->session);
    connection->state = OPEN;
}

static void run(struct fs_loop_member *member, uint32_t events)
{
    struct connection *connection = FS_CONTAINER(member, struct connection, member);
    struct fs_session *session = &connection->session;
    session->reader.readable |= (events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
    session->writer.blocked &= !(events & (EPOLLOUT | EPOLLHUP | EPOLLERR));
    if (connection->state == ARRIVING)
        arrive(connection);
    if (connection->state == OPEN && fs_session_run(session))
        fs_wakeup_post(&member->wakeup);
    if (connection->state == OPEN && session->state == FS_FINISHED)
        start_draining(connection);
    if (connection->state == DRAINING &&
        (fs_reader_drain(&session->reader) || fs_now() >= connection->drain_until))
        close_socket(connection);
    if (connection->state != CLOSING)
        wait_for_more(connection);
}
