/* One client's socket on an event loop: it polls, times and closes it, and runs its session. */
#pragma once

#include "config/config.h"
#include "daemon/net/loop.h"
#include "daemon/net/server.h"

/* For the acceptor. It takes over the socket, and returns false if memory ran out. */
bool fs_connection_open(struct fs_loop *loop, struct fs_server *server, int socket,
                        const struct fs_listener_config *listener, const struct fs_limits *limits);
