/* The lines that a connection's socket has not taken yet. They stay charged to its account. */
#pragma once

#include "daemon/memory/block.h"

struct fs_writer {
    int socket;
    struct fs_pool *pool;
    struct fs_account *account;
    STAILQ_HEAD(, fs_block) blocks;
    struct fs_block *last;
    uint64_t bytes, charge;
    uint64_t sent_at; /* or when it last stopped being empty */
    bool blocked;     /* the caller clears it when the socket is writable */
    bool gone;        /* nobody reads, so lines are thrown away */
};

void fs_writer_init(struct fs_writer *writer, int socket, struct fs_pool *pool, struct fs_account *account);

/* Takes over a block, which may be empty. */
void fs_writer_add(struct fs_writer *writer, struct fs_block *block);

/* False if memory ran out. */
bool fs_writer_copy(struct fs_writer *writer, const char *text, size_t bytes);

/* Sends a bounded amount. False if nothing left the queue. */
bool fs_writer_flush(struct fs_writer *writer);

/* Throws away these lines and all later ones. */
void fs_writer_discard(struct fs_writer *writer);

/* When the oldest of the lines was queued; 0 if there is none. */
static inline uint64_t fs_writer_oldest(const struct fs_writer *writer)
{
    return writer->last ? STAILQ_FIRST(&writer->blocks)->queued_at : 0;
}
