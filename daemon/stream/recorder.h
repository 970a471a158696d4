/* Leads a connection's frames into recordings: its own, and the taps that others have on its stream. It
 * belongs to the connection's loop. */
#pragma once

#include "daemon/stream/shared_plan.h"
#include "daemon/stream/taps.h"

struct fs_recorder {
    struct fs_scope *scope;
    struct fs_taps *taps;
    struct fs_active_recording *own;           /* NULL if none is under way */
    struct fs_shared_plan *as_sent, *filtered; /* the last frame's */
    bool waiting;                              /* later messages wait for a frame that is on its way */
    uint32_t starting;                         /* frames on their way that set up a tap's totals */
    uint64_t caught_up_at;                     /* when the backlog behind the last of them should be gone */
};

/* One frame's place in one recording. */
struct fs_frame_claim {
    struct fs_active_recording *recording;
    struct fs_shared_plan *plan;
    bool starts;  /* it is the first, and so pays for setting up the totals */
    bool skipped; /* by the lane, which has ended the recording */
    _Alignas(16) uint8_t totals[sizeof(struct fs_totals) + 16];
};

/* All of a frame's. Its job owns them. */
struct fs_claims {
    struct fs_recorder *recorder;
    bool decisive; /* it is the frame that the recorder waits for */
    bool settled;
    bool completes; /* the connection's own recording, whose claim is the first */
    uint32_t count;
    struct fs_frame_claim all[];
};

/* Takes over a recording of this connection's next frames, or NULL. It ends the one under way. */
void fs_recorder_replace(struct fs_recorder *recorder, struct fs_active_recording *recording);

/* Whether the next frame is only to be recorded. */
static inline bool fs_recorder_uploading(const struct fs_recorder *recorder)
{
    return recorder->own && !recorder->own->request.measure;
}

/* Whether the next frame would take room for the connection's own recording before the store has any. */
static inline bool fs_recorder_awaits_store(const struct fs_recorder *recorder)
{
    return recorder->own && !recorder->own->started && fs_store_is_behind(recorder->own->store);
}

/* Whether a tap may be why frames are pending. */
bool fs_recorder_held_up(const struct fs_recorder *recorder);

/* Binds the plan with which the connection's own recording takes a frame. If the frame doesn't suit it, the
 * recording ends. */
struct fs_shared_plan *fs_recorder_plan(struct fs_recorder *recorder, const struct fs_frame *frame,
                                        struct fs_shared_settings *settings, struct fs_error *error);

/* Claims that frame's place, and takes over the plan, also when it fails. */
struct fs_claims *fs_recorder_claim(struct fs_recorder *recorder, struct fs_shared_plan *plan,
                                    struct fs_error *error);

/* Adds the claims of the stream's taps to those of a complete frame, which may be NULL. What goes wrong
 * ends those recordings, and leaves the frame alone. */
void fs_recorder_claim_taps(struct fs_recorder *recorder, const struct fs_shared_plan *measured_with,
                            bool compressed, struct fs_claims **claims);

enum fs_settlement { FS_SETTLED, FS_SETTLING, FS_NOT_MADE };

/* For a frame whose turn has come; `measured` is NULL if it failed. If it completes the connection's own
 * recording, call again after each wakeup until that is over. */
enum fs_settlement fs_claims_settle(struct fs_claims *claims, const struct fs_report *measured,
                                    struct fs_error *error);

/* Claims that weren't settled don't count. */
void fs_claims_free(struct fs_claims *claims);
