/* The lines that a connection's socket has not taken yet. They stay charged to its account. */
#pragma once

#include "daemon/batch/job.h"

struct fs_connection;

struct fs_writer {
    STAILQ_HEAD(, fs_block) blocks;
    struct fs_block *last;
    uint64_t bytes;
    uint64_t progress_at;
    bool blocked;       /* until the socket is writable */
    bool gone;          /* nobody reads, so lines are thrown away */
    bool out_of_memory; /* a line was lost, so no later one may follow */
};

/* Takes over a block, which may be empty. */
void fs_writer_add_block(struct fs_connection *connection, struct fs_block *block);
void fs_writer_free_block(struct fs_connection *connection, struct fs_block *block);

/* Adds some of a watcher's lines. False if none waited. */
bool fs_writer_feed_watcher(struct fs_connection *connection);

/* False if nothing left the queue. */
bool fs_writer_flush(struct fs_connection *connection);

/* Throws away these lines and all later ones. */
void fs_writer_discard(struct fs_connection *connection);

/* Whether so much is unread that reading must stop. */
bool fs_writer_full(const struct fs_connection *connection);

/* The one error line that needs no memory. */
void fs_writer_send_out_of_memory(int socket);
