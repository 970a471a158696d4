/* Accepts connections on the main thread and gives each to the loop with the fewest. */
#pragma once

#include "daemon/net/listeners.h"
#include "daemon/net/loop.h"
#include "daemon/net/server.h"

struct fs_acceptor {
    struct fs_server *server;
    const struct fs_config *config; /* as last reloaded */
    struct fs_listeners sockets;
    struct fs_loop *loops;
    size_t loop_count;

    struct fs_polled_listener *listeners;
    int epoll; /* see struct fs_loop */
    uv_poll_t poll;
    uv_timer_t pause;
};

/* The members above `listeners` are the caller's to fill in. */
bool fs_acceptor_start(struct fs_acceptor *acceptor, uv_loop_t *main_loop, struct fs_error *error);

/* Brings the listeners' settings and modes into line with the configuration. */
void fs_acceptor_configure(struct fs_acceptor *acceptor);

/* Closes the sockets. Clients that wait on one of systemd's stay there for the next daemon. */
void fs_acceptor_stop(struct fs_acceptor *acceptor);

/* After the main loop has ended. */
void fs_acceptor_destroy(struct fs_acceptor *acceptor);
