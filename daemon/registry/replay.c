#include "daemon/registry/replay.h"

#include "protocol/replies/lines.h"
#include "stats/clock.h"

#include <fnmatch.h>

#define TURN_US 200

static void move_on(struct fs_alarm_replay *replay, struct fs_registry *registry)
{
    replay->stream = fs_registry_next(registry, replay->stream);
    replay->place = 0;
    if (!replay->stream)
        replay->ended_at = fs_now();
}

static void start_if_due(struct fs_alarm_replay *replay, struct fs_registry *registry,
                         struct fs_watcher *watcher)
{
    /* A watcher that stays behind has a gap after every line, and would get nothing but alarms. */
    if (replay->begun && !fs_watcher_take_gap(watcher, fs_now() - replay->ended_at >= FS_SECOND))
        return;
    replay->only_active = !replay->begun;
    replay->begun = true;
    move_on(replay, registry);
}

/* False if the room ran out first. */
static bool write_alarms(struct fs_alarm_replay *replay, const struct fs_watcher *watcher, char **at,
                         const char *end)
{
    struct fs_named_stream *stream = replay->stream;
    pthread_mutex_lock(&stream->lock);
    if (replay->layout != stream->alarms.layout)
        replay->place = 0;
    replay->layout = stream->alarms.layout;
    uint32_t places = fs_alarms_places(&stream->alarms);
    for (; replay->place < places && end - *at >= FS_ALARM_LINE_BYTES; replay->place++) {
        const char *name;
        const struct fs_alarm *alarm = fs_alarms_at(&stream->alarms, replay->place, &name);
        /* What has changed since the watcher came is in its queue. */
        if (alarm && (!replay->only_active || (alarm->active && alarm->told < watcher->serial)))
            *at = fs_write_alarm(*at, stream->name, name, alarm->active, alarm->time_us, alarm->value);
    }
    pthread_mutex_unlock(&stream->lock);
    return replay->place == places;
}

size_t fs_alarm_replay_read(struct fs_alarm_replay *replay, struct fs_registry *registry,
                            struct fs_watcher *watcher, char *to, size_t room)
{
    if (watcher->filter.types & 1U << FS_ALARM_LINE && !replay->stream)
        start_if_due(replay, registry, watcher);
    char *at = to;
    for (uint64_t until = replay->stream ? fs_now() + TURN_US : 0; replay->stream;) {
        if (fnmatch(watcher->pattern, replay->stream->name, 0) == 0 &&
            !write_alarms(replay, watcher, &at, to + room))
            break;
        move_on(replay, registry);
        if (fs_now() >= until)
            break;
    }
    return at > to || replay->stream ? (size_t)(at - to) : fs_watcher_read(watcher, to, room);
}

void fs_alarm_replay_stop(struct fs_alarm_replay *replay)
{
    fs_named_stream_release(replay->stream);
    *replay = (struct fs_alarm_replay){0};
}
