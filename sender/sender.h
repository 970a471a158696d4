/* Sends one camera's frames to the daemon from a thread of its own, so that the camera never waits.
 *
 * It connects at once and names the stream, and after a loss connects again for ever, with back-off. Each
 * connection gets the settings and the shared memory anew. Frames that have no reply stay queued, and open
 * the next connection: so the daemon sees the gap behind them, and counts it as `missed`.
 *
 * One thread at a time admits and submits frames. Any thread may make the other calls. */
#pragma once

#include "sender/frame.h"
#include "sender/slots.h"

struct fs_sender;

/* Each is said once, until its cause has passed. */
enum fs_sender_notice {
    FS_SENDER_AWAY,    /* the daemon can't be reached, or doesn't answer */
    FS_SENDER_BACK,    /* it answers again */
    FS_SENDER_REFUSED, /* the settings; no frame is measured until they change, or the daemon does */
    FS_SENDER_FAILED,  /* a frame: the first in a minute, or with this layout or these settings */
};

/* Callbacks run on the sender's thread, or inside its calls, with no lock held. They must not destroy it. */
struct fs_sender_options {
    const char *socket;   /* NULL for the default */
    const char *stream;   /* NULL leaves it to the settings or the listener */
    const char *settings; /* a JSON object, or NULL; its `replies` and `when_busy` are overruled */
    unsigned depth;       /* the most frames that await a reply */
    void (*on_reply)(void *context, const struct fs_sender_reply *reply); /* may be NULL */
    void (*on_notice)(void *context, enum fs_sender_notice notice, const char *text);
    void *context;
};

/* Copies the strings. NULL if memory, descriptors or threads ran out. */
struct fs_sender *fs_sender_create(const struct fs_sender_options *options);

/* Doesn't wait for the daemon. Queued frames are released. Returns the last counts. */
struct fs_sender_counts fs_sender_destroy(struct fs_sender *sender);

/* Replaces both, for the frames that are submitted from now on. */
void fs_sender_configure(struct fs_sender *sender, const char *stream, const char *settings);

/* Where frames must lie. Slots that are taken outlive the sender. */
struct fs_slots *fs_sender_slots(const struct fs_sender *sender);

/* Whether a frame may be submitted now. With `wait`, it is false only after an interruption, or while the
 * settings are refused. Follow it with one of the next two. */
bool fs_sender_admit(struct fs_sender *sender, bool wait);
void fs_sender_submit(struct fs_sender *sender, const struct fs_sender_frame *frame);

/* Counts a frame as missed. A later frame's number would too, but the last one has no later. */
void fs_sender_skip(struct fs_sender *sender, uint64_t number);

/* Waits until the queue is empty, and says whether it is. -1 waits for ever; any other time-out is 0
 * while the daemon is known to be away. */
bool fs_sender_drain(struct fs_sender *sender, int timeout_ms);

/* While this is set, nothing waits. */
void fs_sender_interrupt(struct fs_sender *sender, bool interrupted);

struct fs_sender_counts fs_sender_counts(struct fs_sender *sender);
