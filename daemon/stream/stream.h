/* The stream that a connection feeds, with all that lasts from one of its frames to the next. The
 * connection's loop owns it. Other threads only mark it and post its wakeup; the change then applies between
 * frames.
 *
 * It is used at two points that may be many frames apart: where frames come in (the settings, the references
 * and the plan), and where their answers leave in order (the history, the registry and the watchers). */
#pragma once

#include "daemon/stream/history.h"
#include "daemon/stream/recorder.h"
#include "daemon/stream/registry.h"
#include "daemon/stream/watchers.h"

struct cJSON;

/* What all streams share. */
struct fs_streams {
    struct fs_references *references;
    struct fs_taps taps;
    struct fs_registry *registry;
    struct fs_watchers watchers;
    struct fs_histories histories;
};

struct fs_stream {
    struct fs_streams *streams;

    struct fs_shared_settings *listener_settings, *settings;
    struct fs_shared_plan *plan; /* the last frame's, which will probably suit the next */
    struct fs_scope scope;
    struct fs_recorder recorder;

    bool fed; /* a frame has been answered under `name`, and no `end` has followed */
    char name[FS_MAX_NAME + 1];
    struct fs_registry_entry *entry;
    struct fs_audience audience;
    struct fs_history history;
    bool history_in_use; /* from fs_stream_prepare() to that frame's fs_stream_advance() */
    bool history_lost;   /* to `history_bytes`, since the last measured frame */
};

/* False if memory ran out. */
bool fs_streams_init(struct fs_streams *streams, struct fs_references *references, struct fs_pool *pool);
void fs_streams_configure(struct fs_streams *streams, const struct fs_limits *limits);
void fs_streams_destroy(struct fs_streams *streams);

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

/* Applies a `set` command to later frames, all or nothing, and returns its answer, to release with free(). */
char *fs_stream_set(struct fs_stream *stream, const struct cJSON *command, struct fs_error *error);

/* The plan for a frame under the present settings. The caller unbinds it. */
struct fs_shared_plan *fs_stream_plan(struct fs_stream *stream, const struct fs_frame *frame,
                                      struct fs_error *error);

/* Gives a measured frame's report the history, once all earlier frames have been through fs_stream_advance().
 */
void fs_stream_prepare(struct fs_stream *stream, const struct fs_shared_plan *plan, struct fs_report *report);

/* Whether a watcher would take that frame's line now. */
bool fs_stream_is_watched(struct fs_stream *stream, const struct fs_label *label,
                          const struct fs_reply *reply);

/* The in-order hook: every frame's answer passes here once. `plan` is NULL for a frame that was not measured.
 * The stream may take over `totals`, a slot of `totals_bytes`. */
void fs_stream_advance(struct fs_stream *stream, const struct fs_answer *answer, struct fs_shared_plan *plan,
                       struct fs_slot *totals, uint64_t totals_bytes);

/* Applies what other threads have posted. */
void fs_stream_apply_posts(struct fs_stream *stream);

/* The connection has ended, or has changed the stream's name. Watchers get `end` if it sent any frame. */
void fs_stream_end(struct fs_stream *stream, const char *reason);
