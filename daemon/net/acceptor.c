#include "daemon/net/acceptor.h"

#include "daemon/base/log.h"
#include "daemon/net/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAUSE_MS 100

struct fs_polled_listener {
    struct fs_acceptor *acceptor;
    const struct fs_listener *socket;
    struct fs_named_stream *stream; /* in use, if its settings name one */
    struct fs_listener_config config;
};

static struct fs_loop *least_loaded(const struct fs_acceptor *acceptor)
{
    struct fs_loop *best = acceptor->loops;
    for (size_t i = 1; i < acceptor->loop_count; i++)
        if (acceptor->loops[i].load < best->load)
            best = &acceptor->loops[i];
    return best;
}

/* False if descriptors or memory have run out. */
static bool accept_waiting(struct fs_polled_listener *listener)
{
    struct fs_acceptor *acceptor = listener->acceptor;
    for (int i = 0; i < SOMAXCONN; i++) {
        int socket = accept4(listener->socket->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0)
            return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
        if (!fs_connection_open(least_loaded(acceptor), acceptor->server, socket, &listener->config,
                                &acceptor->config->limits)) {
            errno = ENOMEM;
            return false;
        }
    }
    return true;
}

static bool poll_all(struct fs_acceptor *acceptor, int operation, uint32_t events)
{
    for (size_t i = 0; i < acceptor->sockets.count; i++) {
        struct fs_polled_listener *listener = &acceptor->listeners[i];
        if (epoll_ctl(acceptor->epoll, operation, listener->socket->fd,
                      &(struct epoll_event){events, {.ptr = listener}}))
            return false;
    }
    return true;
}

static void on_pause_over(uv_timer_t *timer)
{
    poll_all(FS_CONTAINER(timer, struct fs_acceptor, pause), EPOLL_CTL_MOD, EPOLLIN);
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    struct fs_acceptor *acceptor = FS_CONTAINER(poll, struct fs_acceptor, poll);
    struct epoll_event event;
    (void)status;
    (void)events;
    if (epoll_wait(acceptor->epoll, &event, 1, 0) != 1)
        return;
    struct fs_polled_listener *listener = event.data.ptr;
    if (accept_waiting(listener))
        return;
    /* The socket stays readable, so polling on would spin. Clients wait in its backlog meanwhile. */
    fs_log_limited(LOG_WARNING, "cannot accept a connection on %s for now: %m", listener->socket->path);
    poll_all(acceptor, EPOLL_CTL_MOD, EPOLLONESHOT);
    uv_timer_start(&acceptor->pause, on_pause_over, PAUSE_MS, 0);
}

static const struct fs_listener_config *find_entry(const struct fs_config *config, const char *path)
{
    for (size_t i = 0; i < config->listener_count; i++)
        if (strcmp(config->listeners[i].path, path) == 0)
            return &config->listeners[i];
    return NULL;
}

/* So that a camera that never comes goes `offline`. */
static void expect_stream(struct fs_polled_listener *listener)
{
    struct fs_registry *registry = &listener->acceptor->server->streams.registry;
    const struct fs_settings *values = &listener->config.settings;
    struct fs_named_stream *before = listener->stream;
    struct fs_shared_settings *settings = values->has_stream ? fs_settings_share(values, "") : NULL;
    listener->stream = settings ? fs_registry_use(registry, values->stream) : NULL;
    if (listener->stream) {
        settings->is_listeners = true;
        fs_named_stream_expect(listener->stream, settings);
    } else if (values->has_stream) {
        fs_log(LOG_ERR, "out of memory: stream \"%s\" has no alarms until its first frame", values->stream);
    }
    fs_settings_release(settings);
    fs_registry_leave(registry, before);
}

void fs_acceptor_configure(struct fs_acceptor *acceptor)
{
    const struct fs_config *config = acceptor->config;
    for (size_t i = 0; i < acceptor->sockets.count; i++) {
        struct fs_polled_listener *listener = &acceptor->listeners[i];
        const struct fs_listener_config *entry = find_entry(config, listener->socket->path);
        bool own = listener->socket->lock_fd >= 0;
        if (entry) {
            memcpy(&listener->config, entry,
                   offsetof(struct fs_listener_config, settings) + fs_settings_bytes(&entry->settings));
            if (own)
                chmod(entry->path, entry->mode);
        } else if (own) {
            fs_log(LOG_WARNING, "%s stays open, with its old settings, until a restart",
                   listener->socket->path);
        } else {
            listener->config.watch = true;
            listener->config.control = FS_CONTROL_OWNER;
            memcpy(&listener->config.settings, &config->settings, fs_settings_bytes(&config->settings));
        }
        expect_stream(listener);
    }
    for (size_t i = 0; i < config->listener_count && !config->default_listener; i++)
        if (!fs_listeners_find(&acceptor->sockets, config->listeners[i].path))
            fs_log(LOG_WARNING, "the new listener %s needs a restart", config->listeners[i].path);
}

bool fs_acceptor_start(struct fs_acceptor *acceptor, uv_loop_t *main_loop, struct fs_error *error)
{
    acceptor->listeners = calloc(acceptor->sockets.count, sizeof *acceptor->listeners);
    if (!acceptor->listeners)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    uv_timer_init(main_loop, &acceptor->pause);
    for (size_t i = 0; i < acceptor->sockets.count; i++) {
        struct fs_polled_listener *listener = &acceptor->listeners[i];
        listener->acceptor = acceptor;
        listener->socket = &acceptor->sockets.all[i];
    }
    fs_acceptor_configure(acceptor);
    acceptor->epoll = epoll_create1(EPOLL_CLOEXEC);
    int status = acceptor->epoll >= 0 && poll_all(acceptor, EPOLL_CTL_ADD, EPOLLIN)
                     ? uv_poll_init(main_loop, &acceptor->poll, acceptor->epoll)
                     : -errno;
    if (status == 0)
        status = uv_poll_start(&acceptor->poll, UV_READABLE, on_connection);
    return status == 0 || fs_fail(error, FS_INTERNAL, "cannot poll the listeners: %s", uv_strerror(status));
}

void fs_acceptor_stop(struct fs_acceptor *acceptor)
{
    fs_listeners_unlink(&acceptor->sockets);
    uv_close((uv_handle_t *)&acceptor->pause, NULL);
    uv_close((uv_handle_t *)&acceptor->poll, NULL);
    close(acceptor->epoll);
    for (size_t i = 0; i < acceptor->sockets.count; i++) {
        struct fs_polled_listener *listener = &acceptor->listeners[i];
        if (listener->socket->lock_fd >= 0)
            accept_waiting(listener); /* to tell them why */
    }
    fs_listeners_close(&acceptor->sockets);
}

void fs_acceptor_destroy(struct fs_acceptor *acceptor)
{
    free(acceptor->listeners);
}
