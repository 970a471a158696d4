/* A connection's attached buffers. Only its loop calls these functions. Pinning and unmapping are slow, so
 * they run on the mapper's threads. */
#pragma once

#include "daemon/base/thread_pool.h"
#include "daemon/base/wakeup.h"
#include "protocol/message.h"

#include <sys/types.h>

/* What all connections' attachments share. */
struct fs_mapper {
    struct fs_engine *engine;
    struct fs_thread_pool *threads;
    struct fs_task_queue queue; /* one for all, so that its tasks start in the order asked */
    atomic_uint_fast64_t bytes, limit;
};

struct fs_attachment {
    uint8_t *memory;
    uint64_t size;
    uint64_t unwritten; /* bytes of the memfd that had no pages when it was attached */
    ino_t inode;        /* a memfd may be attached under two numbers */
    bool writable, pinned;
    int number;
    bool detached;                  /* its task is to unmap and free it, not to pin it */
    struct fs_attachments *waiting; /* for the task, if anyone does */
    struct fs_task task;
};

struct fs_attachments {
    struct fs_mapper *mapper;
    struct fs_wakeup *wakeup;
    uint64_t bytes, limit;
    atomic_bool done; /* set, with a post, when an attach or detach is complete */
    struct fs_attachment *attached[FS_MAX_BUFFERS];
};

/* False if memory or threads ran out. Destroying it finishes its tasks first. */
bool fs_mapper_init(struct fs_mapper *mapper, struct fs_engine *engine);
void fs_mapper_destroy(struct fs_mapper *mapper);

/* After either succeeds, call nothing until `done`. Detach only while no frame is in flight. */
bool fs_attachments_attach(struct fs_attachments *attachments, int number, int fd, struct fs_error *error);
bool fs_attachments_detach(struct fs_attachments *attachments, int number, struct fs_error *error);

/* Nobody waits for this one, so `attachments` may be freed at once. */
void fs_attachments_detach_all(struct fs_attachments *attachments);

struct fs_attachment *fs_attachments_find(const struct fs_attachments *attachments, int number,
                                          struct fs_error *error);

/* The buffer that holds all of a header's frames. */
const struct fs_attachment *fs_attachments_find_frames(const struct fs_attachments *attachments,
                                                       const struct fs_header *header,
                                                       struct fs_error *error);
