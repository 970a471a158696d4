/* The stream that a connection feeds, with all that lasts from one of its frames to the next. The
 * connection's loop owns it. Other threads only mark it and post its wakeup; the change then applies between
 * frames.
 *
 * It is used at two points that may be many frames apart: where frames come in (the settings, the references
 * and the plan), and where their answers leave in order (the history, the alarms, the counts and the
 * watchers). */
#pragma once

#include "daemon/registry/registry.h"
#include "daemon/stream/history.h"
#include "daemon/stream/recorder.h"

struct cJSON;

/* What all streams share. */
struct fs_streams {
    struct fs_references *references;
    struct fs_taps taps;
    struct fs_registry registry;
    struct fs_histories histories;
    uint64_t last_number; /* the main thread's */
};

struct fs_stream {
    struct fs_streams *streams;

    struct fs_shared_settings *listener_settings;
    struct fs_shared_settings *settings; /* in force: its own, with any tuning over them */
    struct fs_named_stream *tuned_by;    /* in use, from the first frame under these settings' name */
    uint64_t tunings;                    /* of that, when `settings` were made */
    bool follows_tuning;
    size_t waiting_bytes;        /* of the settings of each `set` whose answer has not had its turn */
    struct fs_shared_plan *plan; /* the last frame's, which will probably suit the next */
    struct fs_scope scope;
    struct fs_recorder recorder;

    bool fed; /* a frame has been answered under `name`, and no `end` has followed */
    char name[FS_MAX_NAME + 1];
    struct fs_named_stream *named; /* in use, with this as a sender */
    struct fs_moment last_judged;
    struct fs_history history;
    bool history_in_use; /* from fs_stream_prepare() to that frame's fs_stream_advance() */
    bool history_lost;   /* to `history_bytes`, since the last measured frame */
};

/* What a `set` does in its turn among the answers. */
struct fs_applied_set {
    struct fs_shared_settings *settings; /* held; NULL for any other command */
    uint32_t stated;                     /* the settings that it names */
    bool renamed;
};

/* See fs_registry_check_offline() for `alert`. */
void fs_streams_init(struct fs_streams *streams, struct fs_references *references, struct fs_pool *pool,
                     uv_async_t *alert);
void fs_streams_configure(struct fs_streams *streams, const struct fs_limits *limits);
void fs_streams_destroy(struct fs_streams *streams);

/* For a new connection. It is no stream's name, or the connection would take over that camera's tuning and
 * end its alarms. */
uint64_t fs_streams_next_number(struct fs_streams *streams);

/* Unless the settings name the stream, it is named after `number`. False if memory ran out. */
bool fs_stream_init(struct fs_stream *stream, struct fs_streams *streams, struct fs_wakeup *wakeup,
                    const struct fs_settings *settings, uint64_t reference_bytes, uint64_t number);

/* The connection has ended: so do its references and its recording. */
void fs_stream_drop_references(struct fs_stream *stream);

/* After fs_stream_end(). */
void fs_stream_destroy(struct fs_stream *stream);

static inline const struct fs_settings *fs_stream_settings(const struct fs_stream *stream)
{
    return stream->settings->values;
}

/* Applies a `set` command to later frames, all or nothing, and returns its answer, to release with free().
 * `applied` is then for fs_stream_pass_set(). */
char *fs_stream_set(struct fs_stream *stream, const struct cJSON *command, struct fs_applied_set *applied,
                    struct fs_error *error);

/* Whether another `set` must wait for earlier answers. Each holds its settings, which are not charged. */
static inline bool fs_stream_set_must_wait(const struct fs_stream *stream)
{
    return stream->waiting_bytes >= FS_MIB;
}

/* As each frame comes in: brings the settings into line with the stream's tuning. */
void fs_stream_follow_tuning(struct fs_stream *stream);

/* The plan for a frame under the present settings. The caller unbinds it. */
struct fs_shared_plan *fs_stream_plan(struct fs_stream *stream, const struct fs_frame *frame,
                                      struct fs_error *error);

/* Gives a measured frame's report the history, once all earlier frames have been through fs_stream_advance().
 */
void fs_stream_prepare(struct fs_stream *stream, const struct fs_shared_plan *plan, struct fs_report *report);

/* Then judges it, if it has checks or `health`, and completes its line. `memory` is that of the plan's
 * `judging`. False if memory ran out. */
bool fs_stream_judge(struct fs_stream *stream, const struct fs_shared_plan *plan, uint8_t *memory,
                     const struct fs_report *report, struct fs_reply *reply, bool *failed);

/* Whether a watcher would take that frame's line now. */
bool fs_stream_is_watched(struct fs_stream *stream, const struct fs_report *report,
                          const struct fs_reply *reply);

/* The answer to a `set` has its turn. This releases the settings. */
void fs_stream_pass_set(struct fs_stream *stream, const struct fs_applied_set *applied);

/* The in-order hook: every frame's answer passes here once. `plan` is NULL for a frame that was not measured.
 * The stream may take over `totals`, a slot of `totals_bytes`. */
void fs_stream_advance(struct fs_stream *stream, const struct fs_answer *answer, struct fs_shared_plan *plan,
                       struct fs_slot *totals, uint64_t totals_bytes);

/* Applies what other threads have posted. */
void fs_stream_apply_posts(struct fs_stream *stream);

/* The connection has ended, or has changed the stream's name. Watchers get `end` if it sent any frame. */
void fs_stream_end(struct fs_stream *stream, const char *reason);
