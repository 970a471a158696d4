/* One try at getting frames from a camera, on a thread of its own. A library may hang that thread for ever,
 * so nobody joins it: once the attempt is over it is cut off from the daemon, and left to close in its own
 * time. */
#pragma once

#include "capture/entry.h"
#include "stats/util.h"

struct fs_attempt;

/* What a kind of source does. Its `outlet` is the connection to the daemon, and outlasts the attempts. The
 * camera's thread makes all calls but `run`. */
struct fs_source {
    void *(*open)(const struct fs_entry *entry, const char *socket); /* NULL if resources ran out */
    void (*configure)(void *outlet, const struct fs_entry *entry);
    void (*run)(struct fs_attempt *attempt, const struct fs_entry *entry);
    void (*cut_off)(void *outlet); /* after each attempt; may be NULL */
    void (*close)(void *outlet);
};

/* For the camera's thread. */

struct fs_attempt_state {
    bool delivered;      /* a frame has come */
    const char *failure; /* why it is over, or NULL; it lasts as long as the attempt */
    bool closed;         /* its thread has ended */
};

/* `changed` gets an item whenever the state changes. */
struct fs_attempt *fs_attempt_start(const struct fs_source *source, void *outlet, struct fs_entry *entry,
                                    GAsyncQueue *changed);

/* Also ends an attempt that has stalled. Ask again at `due`, on GLib's monotonic clock, at the latest. */
struct fs_attempt_state fs_attempt_check(struct fs_attempt *attempt, gint64 *due);
void fs_attempt_unref(void *attempt);

/* For any thread. */

/* Ends the attempt. The first reason is kept. */
void fs_attempt_fail(struct fs_attempt *attempt, const char *format, ...) FS_PRINTF(2);

/* For the source. */

/* The outlet, or NULL if the attempt is over. Until `leave`, it can't end: so nothing in between may wait. */
void *fs_attempt_enter(struct fs_attempt *attempt);
void fs_attempt_leave(struct fs_attempt *attempt);

/* Notes that a frame has come. False if `rate` leaves it out. */
bool fs_attempt_note_frame(struct fs_attempt *attempt);

/* Replaces the entry's `timeout`. */
void fs_attempt_set_timeout(struct fs_attempt *attempt, double seconds);

bool fs_attempt_is_over(struct fs_attempt *attempt);
void fs_attempt_await_end(struct fs_attempt *attempt);
