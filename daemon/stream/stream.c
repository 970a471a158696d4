#include "daemon/stream/stream.h"

#include "daemon/base/log.h"
#include "protocol/replies/lines.h"
#include "protocol/requests/settings_json.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <stdio.h>

bool fs_streams_init(struct fs_streams *streams, const struct fs_engine *engine, struct fs_pool *pool)
{
    streams->engine = engine;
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
                    const struct fs_settings *settings, uint64_t number)
{
    *stream = (struct fs_stream){.streams = streams,
                                 .history = {.histories = &streams->histories, .wakeup = wakeup},
                                 .listener_settings = fs_settings_share(settings)};
    if (!stream->listener_settings)
        return false;
    stream->settings = stream->listener_settings;
    stream->settings->references++;
    struct fs_settings *values = &stream->settings->values;
    if (!values->has_stream)
        snprintf(values->stream, sizeof values->stream, "%" PRIu64, number);
    values->has_stream = true;
    return true;
}

void fs_stream_destroy(struct fs_stream *stream)
{
    fs_shared_plan_release(stream->plan);
    fs_settings_release(stream->settings);
    fs_settings_release(stream->listener_settings);
}

char *fs_stream_set(struct fs_stream *stream, const struct cJSON *command, struct fs_error *error)
{
    struct fs_shared_settings *settings = fs_settings_share(&stream->settings->values);
    if (settings &&
        !fs_settings_apply(&settings->values, &stream->listener_settings->values, command, error)) {
        fs_settings_release(settings);
        return NULL;
    }
    char *line = settings ? fs_settings_line(&settings->values) : NULL;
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
    if (!stream->plan || !fs_shared_plan_suits(stream->plan, frame, stream->settings)) {
        fs_shared_plan_release(stream->plan);
        stream->plan = fs_shared_plan_create(frame, stream->settings, stream->streams->engine, error);
    }
    return stream->plan;
}

void fs_stream_prepare(struct fs_stream *stream, struct fs_report *report)
{
    const struct fs_history *history = &stream->history;
    stream->history_in_use = true;
    report->plan_before = history->plan ? history->plan->plan : NULL;
    report->totals_before = history->totals.data;
    if (stream->history_lost && !report->warning)
        report->warning = "motion is null because the last frame found no room in history_bytes: ask for "
                          "larger blocks or fewer regions, or raise that limit";
}

bool fs_stream_is_watched(struct fs_stream *stream, const struct fs_label *label,
                          const struct fs_reply *reply)
{
    return fs_watchers_want(&stream->streams->watchers, &stream->audience, label->stream, reply);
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
