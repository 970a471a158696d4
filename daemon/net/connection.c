#include "daemon/net/connection.h"

#include "daemon/base/log.h"
#include "daemon/net/timeouts.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define DRAIN_TIME (2 * FS_SECOND)
#define DRAIN_TIME_WHEN_STOPPING (FS_SECOND / 4)
#define DRAIN_TICK_MS 50

static void free_connection(struct fs_connection *connection)
{
    fs_reader_destroy(&connection->input);
    fs_shared_plan_release(connection->intake.shared_plan);
    fs_settings_release(connection->settings);
    fs_settings_release(connection->listener_settings);
    free(connection);
}

bool fs_connection_open(struct fs_loop *loop, struct fs_server *server, int socket,
                        const struct fs_listener_config *listener, const struct fs_limits *limits)
{
    static uint64_t last_number;
    struct fs_connection *connection = calloc(1, sizeof *connection);
    if (connection)
        connection->listener_settings = fs_settings_share(&listener->settings);
    if (!connection || !connection->listener_settings || !fs_reader_init(&connection->input, limits)) {
        if (connection)
            free_connection(connection);
        fs_writer_send_out_of_memory(socket);
        close(socket);
        return false;
    }
    connection->server = server;
    connection->loop = loop;
    connection->socket = socket;
    connection->number = ++last_number;
    connection->limits = *limits;
    connection->may_watch = listener->watch;
    connection->is_sender = true;
    connection->turned_away = server->connections >= limits->connections;

    connection->settings = connection->listener_settings;
    connection->settings->references++;
    struct fs_settings *settings = &connection->settings->values;
    if (!settings->has_stream)
        snprintf(settings->stream, sizeof settings->stream, "%" PRIu64, connection->number);
    settings->has_stream = true;

    connection->source.wakeup.wakeups = &loop->wakeups;
    STAILQ_INIT(&connection->source.workers.tasks);
    STAILQ_INIT(&connection->source.engine.tasks);
    STAILQ_INIT(&connection->intake.ready);
    STAILQ_INIT(&connection->order.jobs);
    STAILQ_INIT(&connection->output.blocks);
    fs_budget_open(&server->budget, &connection->account, &connection->source.wakeup);

    server->connections += !connection->turned_away;
    server->sockets++;
    server->senders++;
    loop->load++;
    fs_wakeup_post(&connection->source.wakeup);
    return true;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct fs_connection *connection = FS_CONTAINER(timer, struct fs_connection, timer);
    struct fs_server *server = connection->server;
    LIST_REMOVE(connection, link);
    fs_wakeup_cancel(&connection->source.wakeup);
    connection->loop->load--;
    if (!connection->order.abandoned) {
        fs_attachments_detach_all(connection);
        free_connection(connection);
    }
    server->sockets--;
    if (server->phase != FS_SERVING)
        uv_async_send(&server->alert);
}

static void on_poll_closed(uv_handle_t *poll)
{
    uv_close((uv_handle_t *)&FS_CONTAINER(poll, struct fs_connection, poll)->timer, on_timer_closed);
}

/* Frees its place before the client can see the end, so that it may connect again at once. */
static void leave(struct fs_connection *connection)
{
    if (connection->output.out_of_memory)
        fs_writer_send_out_of_memory(connection->socket);
    connection->server->connections -= !connection->turned_away;
    shutdown(connection->socket, SHUT_WR);
    connection->drain_until =
        fs_now() + (connection->server->phase == FS_SERVING ? DRAIN_TIME : DRAIN_TIME_WHEN_STOPPING);
    connection->state = FS_DRAINING;
}

static void close_socket(struct fs_connection *connection)
{
    connection->state = FS_CLOSING;
    uv_timer_stop(&connection->timer);
    uv_close((uv_handle_t *)&connection->poll, on_poll_closed);
    close(connection->socket);
}

void fs_connection_end_input(struct fs_connection *connection, const struct fs_error *error)
{
    if (error && !connection->fatal_code) {
        connection->fatal_code = fs_code_name(error->code);
        if (error->code != FS_SHUTDOWN)
            fs_log_limited(LOG_WARNING, "connection %" PRIu64 " (stream \"%s\") ends with %s: %s",
                           connection->number, connection->settings->values.stream, connection->fatal_code,
                           error->message);
    }
    if (connection->state != FS_READING)
        return;
    connection->state = FS_ANSWERING;
    fs_receiver_abort(connection, error);
    if (connection->watcher)
        fs_watchers_remove(&connection->server->watchers, connection->watcher);
    connection->watcher = NULL;
}

void fs_connection_out_of_memory(struct fs_connection *connection)
{
    connection->output.out_of_memory = true;
    fs_wakeup_post(&connection->source.wakeup);
}

static void stop_sending(struct fs_connection *connection)
{
    struct fs_server *server = connection->server;
    if (connection->is_sender && --server->senders == 0 && server->phase != FS_SERVING)
        uv_async_send(&server->alert);
    connection->is_sender = false;
}

static bool hung_up(const struct fs_connection *connection)
{
    struct pollfd socket = {.fd = connection->socket};
    return poll(&socket, 1, 0) == 1;
}

/* Ends the input for a cause that is not in its bytes. */
static void check_outer_causes(struct fs_connection *connection)
{
    struct fs_server *server = connection->server;
    struct fs_error error;
    if (connection->state != FS_READING || connection->buffers.busy)
        return;
    if (connection->turned_away) {
        fs_fail(&error, FS_BUSY,
                "the daemon has its limit of %" PRIu64 " connections: try again, or raise \"connections\"",
                connection->limits.connections);
    } else if (connection->output.out_of_memory) {
        fs_fail(&error, FS_INTERNAL, "out of memory");
        error.fatal = true;
    } else if (server->phase != FS_SERVING) {
        /* Watchers stay for the last frames' lines. */
        if (connection->watcher && (server->senders || fs_writer_feed_watcher(connection)))
            return;
        fs_fail(&error, FS_SHUTDOWN,
                server->engine_failed ? "the daemon is stopping because its engine failed"
                                      : "the daemon is stopping");
    } else {
        return;
    }
    fs_connection_end_input(connection, &error);
}

static bool answer_and_send(struct fs_connection *connection)
{
    bool answered = fs_reply_queue_retire(connection);
    return fs_writer_flush(connection) || answered;
}

static void move_toward_closing(struct fs_connection *connection)
{
    if (connection->watcher)
        stop_sending(connection);
    if (connection->watcher &&
        (connection->output.gone || (connection->input.ended && hung_up(connection)))) {
        fs_connection_end_input(connection, NULL);
        fs_writer_discard(connection);
    }
    if (connection->state == FS_ANSWERING && STAILQ_EMPTY(&connection->order.jobs) &&
        !connection->buffers.busy) {
        fs_reply_queue_finish(connection);
        stop_sending(connection);
        connection->state = FS_FLUSHING;
    }
    if (connection->state == FS_FLUSHING && !connection->output.bytes)
        leave(connection);
    if (connection->state == FS_DRAINING &&
        (fs_reader_drain(connection) || fs_now() >= connection->drain_until))
        close_socket(connection);
}

static void on_socket(uv_poll_t *poll, int status, int events)
{
    struct fs_connection *connection = FS_CONTAINER(poll, struct fs_connection, poll);
    /* libuv stops polling a socket that was reset, though what the client sent can still be read. */
    if (status < 0) {
        connection->polled_events = 0;
        events = UV_READABLE | UV_WRITABLE;
    }
    connection->input.readable |= (events & UV_READABLE) != 0;
    connection->output.blocked &= !(events & UV_WRITABLE);
    fs_connection_run(connection);
}

static void on_tick(uv_timer_t *timer)
{
    struct fs_connection *connection = FS_CONTAINER(timer, struct fs_connection, timer);
    /* Try the socket first: the delay may have been ours. */
    connection->input.readable = true;
    connection->output.blocked = false;
    fs_connection_run(connection);
    if (connection->state < FS_DRAINING && fs_timeouts_enforce(connection))
        fs_connection_run(connection);
}

static void wait_for_more(struct fs_connection *connection)
{
    bool reading = connection->state == FS_READING;
    int events = connection->output.bytes ? UV_WRITABLE : 0;
    if (connection->state == FS_DRAINING || (reading && connection->input.wait == FS_WAIT_FOR_BYTES))
        events |= UV_READABLE;
    else if (reading && connection->input.ended && connection->watcher)
        events |= UV_PRIORITIZED; /* never comes, but lets a hang-up through where a half-close would spin */
    if (events != connection->polled_events)
        uv_poll_start(&connection->poll, events, on_socket);
    connection->polled_events = events;

    if (connection->state == FS_DRAINING)
        uv_timer_start(&connection->timer, on_tick, DRAIN_TICK_MS, 0);
    else if (!uv_is_active((uv_handle_t *)&connection->timer) && fs_timeouts_possible(connection))
        uv_timer_start(&connection->timer, on_tick, fs_timeouts_tick_ms(connection), 0);
}

static void arrive(struct fs_connection *connection)
{
    /* Neither can fail on a socket that was just accepted. */
    uv_poll_init(&connection->loop->uv, &connection->poll, connection->socket);
    uv_timer_init(&connection->loop->uv, &connection->timer);
    LIST_INSERT_HEAD(&connection->loop->connections, connection, link);
    connection->state = FS_READING;
}

void fs_connection_run(struct fs_connection *connection)
{
    if (connection->state == FS_CLOSING)
        return;
    if (connection->state == FS_ARRIVING)
        arrive(connection);
    fs_attachments_resume(connection);
    answer_and_send(connection);
    check_outer_causes(connection);
    if (connection->state == FS_READING)
        fs_reader_advance(connection);
    bool made_room = answer_and_send(connection);
    enum fs_wait wait = connection->input.wait;
    bool again = wait == FS_WAIT_FOR_TURN || (wait == FS_WAIT_FOR_DAEMON && made_room);
    if (connection->watcher && !connection->output.bytes)
        again |= fs_writer_feed_watcher(connection) || (made_room && connection->server->phase != FS_SERVING);
    if (again && connection->state == FS_READING)
        fs_wakeup_post(&connection->source.wakeup);

    move_toward_closing(connection);
    if (connection->state != FS_CLOSING)
        wait_for_more(connection);
}
