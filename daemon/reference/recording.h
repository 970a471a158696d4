/* One `record` command, from its first frame to the reference in its table.
 *
 * A frame claims a place on its loop, is added by a lane, and is settled on its loop again. The last one to
 * be added sets off the rest on other threads: the values, the engine's copy, the file, the table. Frames of
 * several connections may take part, so any thread may call these functions. */
#pragma once

#include "daemon/base/wakeup.h"
#include "daemon/reference/scope.h"
#include "protocol/replies/reply.h"

struct fs_active_recording {
    struct fs_record_request request;
    struct fs_store *store;
    atomic_uint holders;
    atomic_bool done; /* set, with a post; the next two then hold the outcome */
    bool made;
    struct fs_error error;

    pthread_mutex_t lock;
    bool collecting;
    struct fs_scope *scope; /* these two are its owner's, and valid until `done` */
    struct fs_wakeup *wakeup;
    uint32_t claimed, added;         /* the first includes the second */
    uint64_t last_seq, last_time_us; /* of the frame that was added last */
    uint64_t deadline;
    uint64_t charge; /* for the totals and the reference */

    pthread_mutex_t start_lock; /* held for long, so no loop takes it */
    atomic_bool started;
    struct fs_recording totals;

    struct fs_named_reference *result;
    struct fs_call call;
};

enum fs_claim {
    FS_CLAIM_NONE,    /* it has ended, or has all the frames that it needs for now */
    FS_CLAIM_REFUSED, /* the frame doesn't suit it, which has ended it */
    FS_CLAIM_TAKEN,
    FS_CLAIM_DECISIVE, /* taken, and what becomes of the next frame depends on this one: it is the first or
                          last */
};

/* The caller owns and holds it. NULL if memory ran out. */
struct fs_active_recording *fs_recording_create(const struct fs_record_request *request,
                                                struct fs_scope *scope, struct fs_wakeup *wakeup);

/* Takes NULL too. The owner must not go before `done`. */
void fs_recording_release(struct fs_active_recording *recording);

/* Ends it for this cause, which sets `done`, unless it has all its frames already. */
void fs_recording_abort(struct fs_active_recording *recording, const struct fs_error *cause);

/* The same, for a frame that can't be recorded: it does nothing if that frame is not needed. */
void fs_recording_refuse(struct fs_active_recording *recording, const struct fs_error *cause);

/* A claim that is taken holds the recording, and must be settled before it is released. */
enum fs_claim fs_recording_claim(struct fs_active_recording *recording, const struct fs_frame *frame,
                                 struct fs_error *error);

/* For a lane, before it adds a frame; slow the first time. A failure ends the recording. */
bool fs_recording_start(struct fs_active_recording *recording, struct fs_error *error);

/* `added` is NULL if the frame was not. True if that was its last frame, so that `done` will follow. */
bool fs_recording_settle(struct fs_active_recording *recording, const struct fs_report *added);

/* For a recording of a stream: ends it if its next frame is overdue. Returns when to call again, or 0 if
 * there is no need. */
uint64_t fs_recording_check_time(struct fs_active_recording *recording);
