#include "daemon/registry/named_stream.h"

#include "protocol/replies/lines.h"
#include "stats/clock.h"

#include <stdio.h>
#include <stdlib.h>

#define ALARM_SETTINGS (FS_SETTING_BIT(checks) | FS_SETTING_BIT(health))
#define WATCHER_BYTES 512 /* that an audience may keep alive */

/* Any client can make scenes faster than a disk takes them, and a stop waits for those in the queue. */
#define MOST_WAITING_SCENES 256

static void announce(struct fs_alarms *alarms, const char *name, struct fs_alarm *alarm)
{
    struct fs_named_stream *stream = FS_CONTAINER(alarms, struct fs_named_stream, alarms);
    char line[FS_ALARM_LINE_BYTES];
    char *end = fs_write_alarm(line, stream->name, name, alarm->active, alarm->time_us, alarm->value);
    const struct fs_news news = {.stream = stream->name,
                                 .type = FS_ALARM_LINE,
                                 .reply = &(struct fs_reply){.line = line, .bytes = end - line}};
    alarm->told = fs_watchers_publish(&stream->services->watchers, &stream->audience, &news, NULL);
}

struct fs_named_stream *fs_named_stream_create(const char *name, struct fs_stream_services *services)
{
    struct fs_named_stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    snprintf(stream->name, sizeof stream->name, "%s", name);
    stream->services = services;
    stream->references = 1;
    stream->last_time_us = fs_clock_us(CLOCK_REALTIME);
    stream->alarms.changed = announce;
    pthread_mutex_init(&stream->lock, NULL);
    return stream;
}

void fs_named_stream_release(struct fs_named_stream *stream)
{
    if (!stream || --stream->references)
        return;
    fs_audience_clear(&stream->services->watchers, &stream->audience);
    fs_settings_release(stream->own);
    fs_settings_release(stream->tuning);
    fs_scene_destroy(stream->scene);
    free(stream->alarms.checks);
    free(stream->last);
    free(stream);
}

/* Scenes */

static void store_scene(struct fs_call *call)
{
    struct fs_named_stream *stream = FS_CONTAINER(call, struct fs_named_stream, store);
    struct fs_stream_files *files = &stream->services->files;
    uint8_t bytes[FS_SCENE_SAVED_BYTES];
    stream->services->waiting_scenes--;
    pthread_mutex_lock(&stream->lock);
    stream->storing = false;
    struct iovec scene = {bytes, stream->scene ? fs_scene_save(stream->scene, bytes) : 0};
    stream->scene_stored = scene.iov_len;
    pthread_mutex_unlock(&stream->lock);

    struct fs_error logged; /* and the next change tries again */
    if (scene.iov_len)
        fs_scene_file_write(files, &stream->files[FS_SCENE_FILE], stream->name, &scene, &logged);
    else
        fs_stream_file_remove(files, FS_SCENE_FILE, &stream->files[FS_SCENE_FILE], &logged);
    fs_named_stream_release(stream);
}

/* Makes its file match its scene, or go. If too many wait already, a later frame asks again. */
static void store_scene_later(struct fs_named_stream *stream)
{
    struct fs_stream_services *services = stream->services;
    struct fs_folder *folder = services->files.folder;
    if (!folder || !stream->named || stream->storing ||
        (stream->scene && services->waiting_scenes >= MOST_WAITING_SCENES))
        return;
    stream->storing = true;
    stream->references++;
    services->waiting_scenes++;
    /* In a queue of their own, which takes turns with the commands. */
    stream->store = (struct fs_call){.run = store_scene};
    fs_thread_pool_push_one(folder->runner.threads, &services->scenes, &stream->store.task);
}

static void drop_scene(struct fs_named_stream *stream)
{
    fs_scene_destroy(stream->scene);
    stream->scene = NULL;
    if (stream->scene_stored)
        store_scene_later(stream);
}

void fs_named_stream_replace_scene(struct fs_named_stream *stream, struct fs_scene *scene)
{
    pthread_mutex_lock(&stream->lock);
    drop_scene(stream);
    stream->scene = scene;
    stream->scene_stored |= scene != NULL;
    stream->named |= scene != NULL; /* only those are stored */
    pthread_mutex_unlock(&stream->lock);
}

/* Alarms */

static uint64_t offline_due(struct fs_named_stream *stream, uint64_t now)
{
    return stream->named ? fs_alarms_check_offline(&stream->alarms, now) : UINT64_MAX;
}

static void schedule_offline(struct fs_named_stream *stream)
{
    struct fs_stream_services *services = stream->services;
    uint_fast64_t due = offline_due(stream, 0), known = services->offline_due;
    while (due < known && !atomic_compare_exchange_weak(&services->offline_due, &known, due))
        continue;
    if (due < known)
        uv_async_send(services->alert);
}

uint64_t fs_named_stream_check_offline(struct fs_named_stream *stream, uint64_t now)
{
    pthread_mutex_lock(&stream->lock);
    uint64_t due = offline_due(stream, now);
    pthread_mutex_unlock(&stream->lock);
    return due;
}

static const struct fs_settings *in_force(const struct fs_named_stream *stream, uint32_t setting)
{
    const struct fs_shared_settings *settings =
        stream->tuning && stream->tuning->tuned & setting ? stream->tuning : stream->own;
    return settings ? settings->values : NULL;
}

static void set_up_alarms(struct fs_named_stream *stream, uint32_t stated)
{
    struct fs_alarms *alarms = &stream->alarms;
    stated |= (alarms->check_count ? 0 : FS_SETTING_BIT(checks)) |
              (alarms->options.on ? 0 : FS_SETTING_BIT(health));
    if (stated & FS_SETTING_BIT(health))
        fs_alarms_set_up_health(alarms, in_force(stream, FS_SETTING_BIT(health)));
    stream->set_up = stated & FS_SETTING_BIT(checks) &&
                     fs_alarms_set_up_checks(alarms, in_force(stream, FS_SETTING_BIT(checks))) &&
                     stated & FS_SETTING_BIT(health);
    schedule_offline(stream);
}

static void adopt(struct fs_named_stream *stream, struct fs_shared_settings *own, uint32_t stated)
{
    if (own == stream->own && stream->set_up)
        return;
    fs_settings_hold(own);
    fs_settings_release(stream->own);
    stream->own = own;
    stream->named |= own && own->values->has_stream;
    set_up_alarms(stream, stated);
}

static void end_alarms(struct fs_named_stream *stream)
{
    fs_alarms_set_up_checks(&stream->alarms, NULL);
    fs_alarms_set_up_health(&stream->alarms, NULL);
    stream->set_up = false;
    drop_scene(stream);
}

bool fs_named_stream_judge(struct fs_named_stream *stream, const struct fs_judged_frame *frame,
                           struct fs_health_reading *reading, struct fs_judgement *judgement)
{
    pthread_mutex_lock(&stream->lock);
    adopt(stream, fs_settings_own(frame->settings), ALARM_SETTINGS);
    if (frame->view && !stream->scene)
        stream->scene = fs_scene_create();
    bool ready = stream->set_up && (!frame->view || stream->scene);
    if (ready && frame->view) {
        fs_scene_judge(stream->scene, frame->view, frame->moment.us, reading);
        if (fs_scene_needs_saving(stream->scene))
            store_scene_later(stream);
        if (frame->checks)
            fs_checks_read_health(frame->checks, reading->figures, frame->figures);
    }
    judgement->settings = frame->settings->values;
    judgement->figures = frame->figures;
    judgement->health = frame->view ? reading->figures : NULL;
    if (ready) {
        fs_alarms_advance(&stream->alarms, frame->moment, frame->sender, frame->view ? reading : NULL,
                          judgement);
        schedule_offline(stream);
    }
    pthread_mutex_unlock(&stream->lock);
    return ready;
}

/* Senders and operators */

static void list(struct fs_named_stream *stream)
{
    stream->last_event = ++stream->services->events;
    stream->listed = true;
}

void fs_named_stream_add_sender(struct fs_named_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->senders++;
    list(stream);
    pthread_mutex_unlock(&stream->lock);
}

void fs_named_stream_remove_sender(struct fs_named_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    if (--stream->senders == 0 && !stream->named) /* so it can't come back */
        end_alarms(stream);
    pthread_mutex_unlock(&stream->lock);
}

void fs_named_stream_set(struct fs_named_stream *stream, struct fs_shared_settings *own, uint32_t stated)
{
    pthread_mutex_lock(&stream->lock);
    adopt(stream, own, stated);
    pthread_mutex_unlock(&stream->lock);
}

void fs_named_stream_expect(struct fs_named_stream *stream, struct fs_shared_settings *listeners)
{
    pthread_mutex_lock(&stream->lock);
    if (!stream->senders && (!stream->own || stream->own->is_listeners))
        adopt(stream, listeners, ALARM_SETTINGS);
    pthread_mutex_unlock(&stream->lock);
}

struct fs_shared_settings *fs_named_stream_tuning(struct fs_named_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    struct fs_shared_settings *tuning = fs_settings_hold(stream->tuning);
    pthread_mutex_unlock(&stream->lock);
    return tuning;
}

static void replace_tuning(struct fs_named_stream *stream, struct fs_shared_settings *tuning)
{
    fs_settings_release(stream->tuning);
    stream->tuning = tuning;
    stream->tunings++;
}

void fs_named_stream_tune(struct fs_named_stream *stream, struct fs_shared_settings *tuning, uint32_t changed)
{
    pthread_mutex_lock(&stream->lock);
    replace_tuning(stream, tuning);
    /* Only a connection's frames can have listed a stream that nobody has named. */
    stream->named |= !stream->listed;
    list(stream);
    set_up_alarms(stream, changed);
    pthread_mutex_unlock(&stream->lock);
}

void fs_named_stream_retire(struct fs_named_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    replace_tuning(stream, NULL);
    fs_settings_release(stream->own);
    stream->own = NULL;
    end_alarms(stream);
    stream->listed = stream->senders;
    pthread_mutex_unlock(&stream->lock);
}

static void keep_last(struct fs_named_stream *stream, const struct fs_reply *reply)
{
    if (reply->brief_bytes >= stream->last_capacity) {
        free(stream->last);
        stream->last = malloc(reply->brief_bytes + 1);
        stream->last_capacity = stream->last ? reply->brief_bytes + 1 : 0;
    }
    if (stream->last)
        *(char *)mempcpy(stream->last, reply->brief, reply->brief_bytes) = '\0';
}

void fs_named_stream_record(struct fs_named_stream *stream, const struct fs_answer *answer,
                            struct fs_shared_settings *settings)
{
    pthread_mutex_lock(&stream->lock);
    stream->verdicts[answer->verdict]++;
    stream->failed += answer->failed;
    stream->missed += FS_MIN(answer->report->label.missed, UINT64_MAX - stream->missed);
    stream->last_time_us = answer->report->time_us;
    stream->last_event = ++stream->services->events;
    if (settings) {
        keep_last(stream, answer->reply);
        adopt(stream, fs_settings_own(settings), ALARM_SETTINGS);
    }
    pthread_mutex_unlock(&stream->lock);
}

enum fs_worth fs_named_stream_weigh(struct fs_named_stream *stream, size_t *bytes)
{
    pthread_mutex_lock(&stream->lock);
    *bytes = sizeof *stream + stream->last_capacity +
             (stream->own ? fs_settings_bytes(stream->own->values) : 0) +
             stream->alarms.check_count * sizeof(struct fs_check_alarm) +
             (stream->scene ? FS_SCENE_SAVED_BYTES : 0) + stream->audience.count * WATCHER_BYTES;
    enum fs_worth worth = stream->tuning                                    ? FS_WORTH_TUNING
                          : stream->scene || fs_alarms_any(&stream->alarms) ? FS_WORTH_ALARMS
                          : stream->listed                                  ? FS_WORTH_LISTING
                                                                            : FS_WORTH_NOTHING;
    pthread_mutex_unlock(&stream->lock);
    return worth;
}
