/* What the daemon knows of streams by name, whichever connections feed them, and its totals of frames. Any
 * thread may call these functions. */
#pragma once

#include "protocol/replies/reply.h"
#include "protocol/replies/status.h"

struct fs_registry;
struct fs_registry_entry;

/* A frame's line, in its turn. */
struct fs_answer {
    enum fs_verdict verdict;
    const struct fs_report *report;
    const struct fs_reply *reply;
    struct fs_watched_line *copy; /* see fs_watchers_publish() */
    uint64_t latency_us;
};

/* NULL if memory ran out. */
struct fs_registry *fs_registry_create(void);
void fs_registry_destroy(struct fs_registry *registry);

/* Counts one frame. `*held` is NULL for a sender's first; it then gets the entry, unless memory ran out.
 * Without `held`, the frame is in no stream. */
void fs_registry_record(struct fs_registry *registry, struct fs_registry_entry **held,
                        const struct fs_answer *answer);

/* That sender has ended. Clears `*held`. */
void fs_registry_release(struct fs_registry *registry, struct fs_registry_entry **held);

/* Copies the totals, the latency and the latest streams. Release `status->streams` with free(). False if
 * memory ran out. */
bool fs_registry_snapshot(struct fs_registry *registry, struct fs_status *status);
