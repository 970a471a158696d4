/* One client. Whatever happens to it, its loop runs the same round: answer what is done, send, read, admit.
 * The parts of that round have a file each, and keep their state here. */
#pragma once

#include "config/config.h"
#include "daemon/memory/attachments.h"
#include "daemon/net/loop.h"
#include "daemon/net/reader.h"
#include "daemon/net/receiver.h"
#include "daemon/net/reply_queue.h"
#include "daemon/net/writer.h"

enum fs_connection_state {
    FS_ARRIVING, /* in its loop's wakeups */
    FS_READING,
    FS_ANSWERING, /* nothing more will be read */
    FS_FLUSHING,  /* all is answered, and watchers have been told */
    FS_DRAINING,  /* closing with unread input would reset the client before it has read the last line */
    FS_CLOSING,
};

struct fs_connection {
    struct fs_server *server;
    struct fs_loop *loop;
    LIST_ENTRY(fs_connection) link;
    struct fs_job_source source;
    struct fs_account account;
    uint64_t number;
    enum fs_connection_state state;
    bool turned_away, may_watch, is_sender;
    const char *fatal_code; /* NULL while no fatal error has ended it */

    int socket;
    uv_poll_t poll;
    int polled_events;
    uv_timer_t timer;
    uint64_t drain_until;

    struct fs_limits limits;
    struct fs_shared_settings *listener_settings, *settings;
    struct fs_watcher *watcher;

    struct fs_reader input;
    struct fs_receiver intake;
    struct fs_attachments buffers;
    struct fs_reply_queue order;
    struct fs_writer output;
};

/* Called by the acceptor. It takes over the socket, and returns false if memory ran out. */
bool fs_connection_open(struct fs_loop *loop, struct fs_server *server, int socket,
                        const struct fs_listener_config *listener, const struct fs_limits *limits);

/* Runs a round. */
void fs_connection_run(struct fs_connection *connection);

/* Stops reading. `error` is NULL at the end of the input; otherwise its line follows the earlier answers. */
void fs_connection_end_input(struct fs_connection *connection, const struct fs_error *error);

/* Ends a connection whose next line can't be made. */
void fs_connection_out_of_memory(struct fs_connection *connection);
