#include "daemon/stream/stream.h"

#include "daemon/base/log.h"
#include "protocol/replies/lines.h"
#include "protocol/requests/settings_json.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <stdio.h>

#define NUMBER_BYTES 24

void fs_streams_init(struct fs_streams *streams, struct fs_references *references, struct fs_pool *pool,
                     uv_async_t *alert)
{
    streams->references = references;
    fs_taps_init(&streams->taps);
    fs_histories_init(&streams->histories, pool);
    fs_registry_init(&streams->registry, alert);
}

void fs_streams_configure(struct fs_streams *streams, const struct fs_limits *limits)
{
    fs_watchers_configure(&streams->registry.services.watchers, limits);
    fs_histories_configure(&streams->histories, limits);
}

void fs_streams_destroy(struct fs_streams *streams)
{
    fs_registry_destroy(&streams->registry);
}

static const char *name_of(uint64_t number, char name[static NUMBER_BYTES])
{
    snprintf(name, NUMBER_BYTES, "%" PRIu64, number);
    return name;
}

uint64_t fs_streams_next_number(struct fs_streams *streams)
{
    char name[NUMBER_BYTES];
    while (fs_registry_has(&streams->registry, name_of(++streams->last_number, name)))
        continue;
    return streams->last_number;
}

bool fs_stream_init(struct fs_stream *stream, struct fs_streams *streams, struct fs_wakeup *wakeup,
                    const struct fs_settings *settings, uint64_t reference_bytes, uint64_t number)
{
    char name[NUMBER_BYTES];
    *stream = (struct fs_stream){.streams = streams,
                                 .scope = {.references = streams->references, .limit = reference_bytes},
                                 .recorder = {.scope = &stream->scope, .taps = &streams->taps},
                                 .history = {.histories = &streams->histories, .wakeup = wakeup},
                                 .listener_settings = fs_settings_share(settings, name_of(number, name))};
    if (!stream->listener_settings)
        return false;
    stream->listener_settings->is_listeners = true;
    stream->settings = fs_settings_hold(stream->listener_settings);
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

static void leave_tuning(struct fs_stream *stream)
{
    fs_registry_leave(&stream->streams->registry, stream->tuned_by);
    stream->tuned_by = NULL;
    stream->follows_tuning = false;
}

void fs_stream_destroy(struct fs_stream *stream)
{
    fs_stream_drop_references(stream);
    leave_tuning(stream);
    fs_shared_plan_release(stream->plan);
    fs_settings_release(stream->settings);
    fs_settings_release(stream->listener_settings);
}

char *fs_stream_set(struct fs_stream *stream, const struct cJSON *command, struct fs_applied_set *applied,
                    struct fs_error *error)
{
    const struct fs_settings *before = fs_settings_own(stream->settings)->values;
    struct fs_settings values;
    memcpy(&values, before, fs_settings_bytes(before));
    if (!fs_settings_apply(&values, stream->listener_settings->values, command, error))
        return NULL;
    struct fs_shared_settings *settings = fs_settings_share(&values, values.stream);
    char *line = settings ? fs_settings_line(&values) : NULL;
    if (!line) {
        fs_settings_release(settings);
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    struct fs_named_settings named = fs_settings_named(command);
    *applied = (struct fs_applied_set){.settings = fs_settings_hold(settings),
                                       .stated = named.given | named.nulls,
                                       .renamed = strcmp(before->stream, values.stream) != 0};
    stream->waiting_bytes += fs_settings_bytes(&values);
    if (applied->renamed)
        leave_tuning(stream);
    fs_settings_release(stream->settings);
    stream->settings = settings;
    stream->follows_tuning = false;
    return line;
}

void fs_stream_follow_tuning(struct fs_stream *stream)
{
    if (stream->follows_tuning && stream->tunings == stream->tuned_by->tunings)
        return;
    stream->follows_tuning = false;
    if (!stream->tuned_by)
        stream->tuned_by = fs_registry_use(&stream->streams->registry, fs_stream_settings(stream)->stream);
    if (!stream->tuned_by)
        return;
    stream->tunings = stream->tuned_by->tunings; /* first, so that a change meanwhile is seen next time */
    struct fs_shared_settings *tuning = fs_named_stream_tuning(stream->tuned_by);
    struct fs_shared_settings *settings = fs_settings_overlay(fs_settings_own(stream->settings), tuning);
    fs_settings_release(tuning);
    if (!settings)
        return;
    fs_settings_release(stream->settings);
    stream->settings = settings;
    stream->follows_tuning = true;
}

struct fs_shared_plan *fs_stream_plan(struct fs_stream *stream, const struct fs_frame *frame,
                                      struct fs_error *error)
{
    if (!stream->follows_tuning) {
        fs_fail(error, FS_INTERNAL, "out of memory for the stream's settings");
        return NULL;
    }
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

/* Becomes a sender of the stream whose answers are leaving. NULL if memory ran out. */
static struct fs_named_stream *join(struct fs_stream *stream, const char *name)
{
    if (!stream->named && (stream->named = fs_registry_use(&stream->streams->registry, name)))
        fs_named_stream_add_sender(stream->named);
    return stream->named;
}

bool fs_stream_judge(struct fs_stream *stream, const struct fs_shared_plan *plan, uint8_t *memory,
                     const struct fs_report *report, struct fs_reply *reply, bool *failed)
{
    const struct fs_stamp *stamp = &report->label.stamp;
    const struct fs_judged_frame frame = {
        .settings = plan->settings,
        .checks = plan->judging.checks,
        .figures = (double *)memory,
        .view = fs_judging_view(&plan->judging, memory),
        .moment = {true, stamp->has_captured,
                   stamp->has_captured ? stamp->captured_us : (int64_t)report->time_us},
        .sender = &stream->last_judged};
    struct fs_health_reading reading;
    struct fs_judgement judgement;
    if (!join(stream, report->label.stream) ||
        !fs_named_stream_judge(stream->named, &frame, &reading, &judgement)) {
        stream->history_in_use = false;
        return false;
    }
    fs_judgement_append(reply, &judgement);
    *failed = !fs_judgement_passes(&judgement);
    return true;
}

bool fs_stream_is_watched(struct fs_stream *stream, const struct fs_report *report,
                          const struct fs_reply *reply)
{
    const struct fs_news news = {report->label.stream, FS_FRAME_LINE, report->time_us, reply};
    return !report->label.upload && join(stream, news.stream) &&
           fs_watchers_want(&stream->streams->registry.services.watchers, &stream->named->audience, &news);
}

static void publish(struct fs_stream *stream, const struct fs_news *news, struct fs_watched_line *copy)
{
    struct fs_watchers *watchers = &stream->streams->registry.services.watchers;
    struct fs_audience for_once = {0}; /* where memory ran out for the named stream */
    fs_watchers_publish(watchers, stream->named ? &stream->named->audience : &for_once, news, copy);
    if (!stream->named)
        fs_audience_clear(watchers, &for_once);
}

void fs_stream_pass_set(struct fs_stream *stream, const struct fs_applied_set *applied)
{
    const struct fs_settings *values = applied->settings->values;
    stream->waiting_bytes -= fs_settings_bytes(values);
    if (applied->renamed)
        fs_stream_end(stream, "closed");
    if ((stream->named || values->has_stream) && join(stream, values->stream))
        fs_named_stream_set(stream->named, applied->settings, applied->stated);
    fs_settings_release(applied->settings);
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
    const struct fs_report *report = answer->report;
    fs_registry_count(&stream->streams->registry, answer);
    if (report->label.upload)
        return;
    if (!stream->fed)
        snprintf(stream->name, sizeof stream->name, "%s", report->label.stream);
    stream->fed = true;
    if (join(stream, stream->name))
        fs_named_stream_record(stream->named, answer, plan ? plan->settings : NULL);
    publish(
        stream,
        &(struct fs_news){stream->name, plan ? FS_FRAME_LINE : FS_ERROR_LINE, report->time_us, answer->reply},
        answer->copy);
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
    /* `status` must agree by the time a watcher has the line. */
    if (stream->named)
        fs_named_stream_remove_sender(stream->named);
    if (stream->fed) {
        if (!stream->history_in_use) /* by a job that was abandoned */
            fs_history_clear(&stream->history);
        char line[FS_SHORT_LINE_BYTES];
        char *end = fs_write_end(line, stream->name, fs_clock_us(CLOCK_REALTIME), reason);
        const struct fs_reply reply = {.line = line, .bytes = end - line};
        publish(stream, &(struct fs_news){.stream = stream->name, .type = FS_END_LINE, .reply = &reply},
                NULL);
    }
    fs_registry_leave(&stream->streams->registry, stream->named);
    stream->named = NULL;
    stream->fed = stream->history_lost = stream->last_judged.known = false;
}
