/* A connection's attached buffers. Pinning and unmapping are slow, so they run as chores on other threads,
 * while the connection is `busy` and reads nothing. */
#pragma once

#include "daemon/net/server.h"

struct fs_connection;

struct fs_attachment {
    uint8_t *memory;
    uint64_t size;
    bool writable, pinned;
    int number;
    bool detached;                    /* its chore is to unmap and free it, not to pin it */
    struct fs_connection *connection; /* that waits for the chore, if any does */
    struct fs_task chore;
};

struct fs_attachments {
    struct fs_attachment *attached[FS_MAX_BUFFERS];
    uint64_t bytes;
    bool busy;
    int busy_number;
    atomic_bool chore_done;
};

/* Where these two succeed, they answer by themselves. Detach only while no frame is in flight. */
bool fs_attachments_attach(struct fs_connection *connection, int number, int fd, struct fs_error *error);
bool fs_attachments_detach(struct fs_connection *connection, int number, struct fs_error *error);
void fs_attachments_detach_all(struct fs_connection *connection);

/* Answers the command whose chore has ended, if one has. */
void fs_attachments_resume(struct fs_connection *connection);

/* For the server's pool. */
void fs_attachments_do_chores(void *server, unsigned thread, struct fs_task **batch, size_t count);

/* The buffer that holds all of a header's frames. */
const struct fs_attachment *fs_attachments_find_frames(const struct fs_connection *connection,
                                                       const struct fs_header *header,
                                                       struct fs_error *error);

/* Where a header's `out` has room for an image. */
uint8_t *fs_attachments_find_out(const struct fs_connection *connection, const struct fs_header *header,
                                 uint64_t bytes, struct fs_error *error);
