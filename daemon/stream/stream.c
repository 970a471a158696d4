#include "daemon/stream/stream.h"

#include "daemon/base/log.h"
#include "protocol/replies/lines.h"
#include "protocol/requests/settings_json.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <stdio.h>

bool fs_streams_init(struct fs_streams *streams, struct fs_references *references, struct fs_pool *pool)
{
    streams->references = references;
    fs_taps_init(&streams->taps);
    fs_watchers_init(&streams->watchers);
    fs_histories_init(&streams->histories, pool);
    streams->registry = fs_registry_create();
    return streams->registry;
}

void fs_streams_configure(struct fs_streams *streams, const struct fs_limits *limits)
{
    fs_watchers_configure(&streams->watchers, limits);
    fs_histories_configure(&streams->histories, limits);
}

void fs_streams_destroy(struct fs_streams *streams)
{
    if (streams->registry)
        fs_registry_destroy(streams->registry);
}

bool fs_stream_init(struct fs_stream *stream, struct fs_streams *streams, struct fs_wakeup *wakeup,
                    const struct fs_settings *settings, uint64_t reference_bytes, uint64_t number)
{
    char name[24];
    snprintf(name, sizeof name, "%" PRIu64, number);
    *stream = (struct fs_stream){.streams = streams,
                                 .scope = {.references = streams->references, .limit = reference_bytes},
                                 .recorder = {.scope = &stream->scope, .taps = &streams->taps},
                                 .history = {.histories = &streams->histories, .wakeup = wakeup},
                                 .listener_settings = fs_settings_share(settings, name)};
    if (!stream->listener_settings)
        return false;
    stream->settings = stream->listener_settings;
    stream->settings->holders++;
    fs_reference_table_init(&stream->scope.own, FS_MAX_OWN_REFERENCES);
    return true;
}

void fs_stream_drop_references(struct fs_stream *stream)
{
    const struct fs_active_recording *own = stream->recorder.own;
    if (own && own->request.shared)
        fs_log_limited(LOG_WARNING,
                       "the shared reference \"%s\" was not made: its connection ended after %" PRIu32
                       " of %" PRIu32 " frames",
                       own->request.name, own->added, own->request.frames);
    fs_recorder_replace(&stream->recorder, NULL);
    fs_reference_table_clear(&stream->scope.own);
}

void fs_stream_destroy(struct fs_stream *stream)
{
    fs_stream_drop_references(stream);
    fs_shared_plan_release(stream->plan);
    fs_settings_release(stream->settings);
    fs_settings_release(stream->listener_settings);
}

char *fs_stream_set(struct fs_stream *stream, const struct cJSON *command, struct fs_error *error)
{
    struct fs_settings values;
    memcpy(&values, fs_stream_settings(stream), fs_settings_bytes(fs_stream_settings(stream)));
    if (!fs_settings_apply(&values, stream->listener_settings->values, command, error))
        return NULL;
    struct fs_shared_settings *settings = fs_settings_share(&values, "");
    char *line = settings ? fs_settings_line(&values) : NULL;
    if (!line) {
        fs_settings_release(settings);
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    fs_settings_release(stream->settings);
    stream->settings = settings;
    return line;
}

struct fs_shared_plan *fs_stream_plan(struct fs_stream *stream, const struct fs_frame *frame,
                                      struct fs_error *error)
{
    const struct fs_plan_request request = {
        .frame = frame, .settings = stream->settings, .scope = &stream->scope};
    return fs_shared_plan_bind(&stream->plan, &request, error);
}

void fs_stream_prepare(struct fs_stream *stream, const struct fs_shared_plan *plan, struct fs_report *report)
{
    const struct fs_history *history = &stream->history;
    bool comparable = history->plan && fs_shared_plan_same_references(history->plan, plan);
    stream->history_in_use = true;
    report->plan_before = comparable ? history->plan->plan : NULL;
    report->totals_before = history->totals.data;
    if (stream->history_lost && !report->warning)
        report->warning = "motion is null because the last frame found no room in history_bytes: ask for "
                          "larger blocks or fewer regions, or raise that limit";
}

bool fs_stream_is_watched(struct fs_stream *stream, const struct fs_label *label,
                          const struct fs_reply *reply)
{
    return !label->upload &&
           fs_watchers_want(&stream->streams->watchers, &stream->audience, label->stream, reply);
}

static void lose_history(struct fs_stream *stream)
{
    if (!stream->history_lost)
        fs_log_limited(LOG_WARNING,
                       "stream \"%s\" has no motion for now: its last frame is the largest, and "
                       "history_bytes is full",
                       stream->name);
    stream->history_lost = true;
}

void fs_stream_advance(struct fs_stream *stream, const struct fs_answer *answer, struct fs_shared_plan *plan,
                       struct fs_slot *totals, uint64_t totals_bytes)
{
    struct fs_streams *streams = stream->streams;
    if (answer->report->label.upload) {
        fs_registry_record(streams->registry, NULL, answer);
        return;
    }
    if (!stream->fed)
        snprintf(stream->name, sizeof stream->name, "%s", answer->report->label.stream);
    stream->fed = true;
    fs_registry_record(streams->registry, &stream->entry, answer);
    fs_watchers_publish(&streams->watchers, &stream->audience, stream->name, answer->reply, answer->copy);
    if (!plan)
        return;
    stream->history_in_use = false;
    if (!plan->plan->needs_history) {
        fs_history_clear(&stream->history);
    } else if (!fs_history_keep(&stream->history, plan, totals, totals_bytes)) {
        lose_history(stream);
        return;
    }
    stream->history_lost = false;
}

void fs_stream_apply_posts(struct fs_stream *stream)
{
    if (!stream->history.evicted || stream->history_in_use)
        return;
    fs_history_clear(&stream->history);
    lose_history(stream);
}

void fs_stream_end(struct fs_stream *stream, const char *reason)
{
    struct fs_streams *streams = stream->streams;
    if (!stream->fed)
        return;
    if (!stream->history_in_use) /* by a job that was abandoned */
        fs_history_clear(&stream->history);
    stream->fed = stream->history_lost = false;
    /* `status` must agree by the time a watcher has the line. */
    fs_registry_release(streams->registry, &stream->entry);
    char line[FS_SHORT_LINE_BYTES];
    char *end = fs_write_end(line, stream->name, fs_clock_us(CLOCK_REALTIME), reason);
    fs_watchers_publish(&streams->watchers, &stream->audience, stream->name,
                        &(struct fs_reply){.line = line, .bytes = end - line}, NULL);
    fs_audience_clear(&streams->watchers, &stream->audience);
}
