/* What belongs to a stream's name, whichever connections feed it: its counts, tuning, alarms and scene. Any
 * thread may call these functions, which take its lock. */
#pragma once

#include "daemon/registry/alarms.h"
#include "daemon/registry/audience.h"
#include "daemon/registry/files.h"
#include "daemon/registry/shared_settings.h"
#include "protocol/checks/figures.h"
#include "protocol/replies/status.h"

/* What all named streams share. */
struct fs_stream_services {
    struct fs_watchers watchers;
    struct fs_stream_files files;
    struct fs_task_queue scenes; /* that wait for the folder's thread */
    atomic_uint waiting_scenes;
    uv_async_t *alert;                /* wakes the main thread, when `offline_due` comes nearer */
    atomic_uint_fast64_t offline_due; /* no stream goes offline before this */
    atomic_uint_fast64_t events;      /* orders the streams by their last frames */
};

/* What a stream is kept for once nobody uses it. */
enum fs_worth { FS_WORTH_LISTING, FS_WORTH_ALARMS, FS_WORTH_TUNING, FS_WORTH_NOTHING };

struct fs_named_stream {
    char name[FS_MAX_NAME + 1];
    struct fs_stream_services *services;
    atomic_uint references;          /* to its memory */
    atomic_uint_fast64_t tunings;    /* counts the changes of `tuning`, for senders to poll */
    uint64_t files[FS_STREAM_FILES]; /* the folder's thread's */
    struct fs_audience audience;     /* under the watchers' lock */

    /* Under the registry's lock. */
    unsigned users;
    enum fs_worth worth; /* these three are set while it has no users */
    size_t idle_bytes;
    TAILQ_ENTRY(fs_named_stream) idle_link;

    pthread_mutex_t lock;
    unsigned senders;
    bool listed;
    bool named; /* by more than a connection's number */
    uint64_t last_event, last_time_us;
    uint64_t verdicts[FS_VERDICTS], missed, failed;
    char *last;
    size_t last_capacity;
    struct fs_shared_settings *own;    /* its latest sender's, or NULL */
    struct fs_shared_settings *tuning; /* NULL while its revision is 0 */
    bool set_up;                       /* the alarms are exactly those of these two */
    struct fs_alarms alarms;
    struct fs_scene *scene;
    bool scene_stored; /* it may have a file */
    bool storing;      /* `store` is queued */
    struct fs_call store;
};

/* A frame's line, in its turn. */
struct fs_answer {
    enum fs_verdict verdict;
    bool failed; /* it says "pass":false */
    const struct fs_report *report;
    const struct fs_reply *reply;
    struct fs_watched_line *copy; /* see fs_watchers_publish() */
    uint64_t latency_us;
};

/* With one reference. NULL if memory ran out. */
struct fs_named_stream *fs_named_stream_create(const char *name, struct fs_stream_services *services);

/* Takes NULL too. */
void fs_named_stream_release(struct fs_named_stream *stream);

void fs_named_stream_add_sender(struct fs_named_stream *stream);
void fs_named_stream_remove_sender(struct fs_named_stream *stream);

/* A sender has new settings. Alarms that are set up already change only by the settings that it `stated`, so
 * they outlast the first `set` of a camera that comes back. */
void fs_named_stream_set(struct fs_named_stream *stream, struct fs_shared_settings *own, uint32_t stated);

/* A listener names it. Its settings count unless a sender has brought others. */
void fs_named_stream_expect(struct fs_named_stream *stream, struct fs_shared_settings *listeners);

/* The tuning, held, or NULL. */
struct fs_shared_settings *fs_named_stream_tuning(struct fs_named_stream *stream);

/* Takes over `tuning`, in which the `changed` settings are new. */
void fs_named_stream_tune(struct fs_named_stream *stream, struct fs_shared_settings *tuning,
                          uint32_t changed);

/* A measured frame with checks or `health`. */
struct fs_judged_frame {
    struct fs_shared_settings *settings;
    const struct fs_check_plan *checks; /* NULL without any */
    double *figures;                    /* of the checks; those of `health` are filled in */
    const struct fs_health_view *view;  /* NULL without `health` */
    struct fs_moment moment;
    struct fs_moment *sender; /* see fs_alarms_advance() */
};

/* Moves the scene and the alarms on. The judgement points to `reading`. False if memory ran out. */
bool fs_named_stream_judge(struct fs_named_stream *stream, const struct fs_judged_frame *frame,
                           struct fs_health_reading *reading, struct fs_judgement *judgement);

/* Counts a frame. `settings` is NULL if it was not measured. */
void fs_named_stream_record(struct fs_named_stream *stream, const struct fs_answer *answer,
                            struct fs_shared_settings *settings);

/* Takes over a stored `scene` in place of its own; NULL starts afresh. */
void fs_named_stream_replace_scene(struct fs_named_stream *stream, struct fs_scene *scene);

/* Ends its alarms, drops its scene and its tuning, and unlists it unless it has a sender. */
void fs_named_stream_retire(struct fs_named_stream *stream);

/* See fs_alarms_check_offline(). */
uint64_t fs_named_stream_check_offline(struct fs_named_stream *stream, uint64_t now);

enum fs_worth fs_named_stream_weigh(struct fs_named_stream *stream, size_t *bytes);
