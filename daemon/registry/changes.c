#include "daemon/registry/changes.h"

#include "protocol/replies/lines.h"
#include "protocol/replies/settings_print.h"
#include "protocol/requests/settings_json.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST_TUNED_STREAMS 16384

static bool out_of_memory(struct fs_error *error)
{
    return fs_fail(error, FS_INTERNAL, "out of memory");
}

/* The `tuned` of the result are the settings that the object gives a value. */
static struct fs_shared_settings *read_tuning(const struct cJSON *object, struct fs_error *error)
{
    struct fs_settings values;
    if (!fs_settings_read_tuned(&values, object, error))
        return NULL;
    struct fs_shared_settings *tuning = fs_settings_share(&values, "");
    if (tuning)
        tuning->tuned = fs_settings_named(object).given;
    else
        out_of_memory(error);
    return tuning;
}

static struct fs_shared_settings *merge(const struct fs_shared_settings *old,
                                        const struct fs_stream_change *change)
{
    const struct fs_shared_settings *given = change->given;
    uint32_t kept = old ? old->tuned & ~given->tuned & ~change->lifted : 0;
    struct fs_settings values;
    memcpy(&values, given->values, fs_settings_bytes(given->values));
    if (kept)
        fs_settings_take(&values, old->values, kept);
    struct fs_shared_settings *tuning = fs_settings_share(&values, "");
    if (tuning) {
        tuning->tuned = given->tuned | kept;
        tuning->revision = old ? old->revision + 1 : 1;
    }
    return tuning;
}

static char *print_tuning(const struct fs_shared_settings *tuning)
{
    return tuning ? fs_settings_print(tuning->values, tuning->tuned) : strdup("{}");
}

static bool has_room(const struct fs_registry *registry, struct fs_error *error)
{
    return registry->tuned < MOST_TUNED_STREAMS ||
           fs_fail(error, FS_TOO_LARGE, "%zu streams have been tuned, which is the most: forget one",
                   registry->tuned);
}

/* Takes over `tuning` if it succeeds. */
static bool commit(struct fs_stream_change *change, struct fs_named_stream *stream,
                   struct fs_shared_settings *tuning, const char *text)
{
    struct fs_registry *registry = change->registry;
    struct fs_stream_files *files = &registry->services.files;
    bool first = tuning->revision == 1;
    if ((first && !has_room(registry, &change->error)) ||
        (files->folder && !fs_tuning_file_write(files, &stream->files[FS_TUNING_FILE], stream->name,
                                                tuning->revision, text, &change->error)))
        return false;
    registry->tuned += first;
    fs_named_stream_tune(stream, tuning, change->given->tuned | change->lifted);
    return true;
}

/* `stream` is NULL for an unknown one that is only read. */
static bool tune(struct fs_stream_change *change, struct fs_named_stream *stream)
{
    struct fs_shared_settings *old = stream ? fs_named_stream_tuning(stream) : NULL;
    struct fs_shared_settings *tuning = change->given ? merge(old, change) : NULL;
    char *old_text = print_tuning(old), *text = tuning ? print_tuning(tuning) : NULL;
    bool printed = old_text && (text || !change->given);
    bool differs = printed && text && strcmp(text, old_text) != 0;
    /* The answer is made first, so that no change goes unconfirmed. */
    change->line = differs   ? fs_tuned_line(tuning->revision, text)
                   : printed ? fs_tuned_line(old ? old->revision : 0, old_text)
                             : NULL;
    bool made =
        change->line ? !differs || commit(change, stream, tuning, text) : out_of_memory(&change->error);
    if (!made || !differs)
        fs_settings_release(tuning);
    fs_settings_release(old);
    free(text);
    free(old_text);
    return made;
}

static bool remove_file(struct fs_stream_change *change, struct fs_named_stream *stream,
                        enum fs_stream_file kind)
{
    return fs_stream_file_remove(&change->registry->services.files, kind, &stream->files[kind],
                                 &change->error);
}

static bool learn(struct fs_stream_change *change, struct fs_named_stream *stream)
{
    if (!remove_file(change, stream, FS_SCENE_FILE))
        return false;
    fs_named_stream_replace_scene(stream, NULL);
    return true;
}

static bool forget(struct fs_stream_change *change, struct fs_named_stream *stream)
{
    if (!remove_file(change, stream, FS_SCENE_FILE) || !remove_file(change, stream, FS_TUNING_FILE))
        return false;
    struct fs_shared_settings *tuning = fs_named_stream_tuning(stream);
    change->registry->tuned -= tuning != NULL;
    fs_settings_release(tuning);
    fs_named_stream_retire(stream);
    return true;
}

static bool make(struct fs_stream_change *change, struct fs_named_stream *stream)
{
    if (change->kind == FS_MESSAGE_TUNE)
        return stream || !change->given ? tune(change, stream) : out_of_memory(&change->error);
    if (!stream)
        return fs_fail(&change->error, FS_BAD_REQUEST, "no stream has the name \"%s\": \"status\" lists them",
                       change->stream);
    return (change->kind == FS_MESSAGE_LEARN ? learn : forget)(change, stream);
}

static void run(struct fs_call *call)
{
    struct fs_stream_change *change = FS_CONTAINER(call, struct fs_stream_change, call);
    struct fs_registry *registry = change->registry;
    pthread_mutex_lock(&registry->changes);
    struct fs_named_stream *stream =
        (change->given ? fs_registry_use : fs_registry_use_known)(registry, change->stream);
    change->made = make(change, stream);
    fs_registry_leave(registry, stream);
    pthread_mutex_unlock(&registry->changes);
    fs_settings_release(change->given);
    fs_wakeup_queue_signal(fs_wakeup_post_flag(change->wakeup, &change->done));
}

bool fs_stream_change_start(struct fs_stream_change *change, struct fs_registry *registry,
                            const struct fs_message *message, struct fs_wakeup *wakeup,
                            struct fs_error *error)
{
    const struct fs_operator_request *request = message->operation;
    *change = (struct fs_stream_change){.registry = registry, .wakeup = wakeup, .kind = message->kind};
    snprintf(change->stream, sizeof change->stream, "%s", request->stream);
    if (request->settings) {
        change->given = read_tuning(request->settings, error);
        if (!change->given)
            return false;
        change->lifted = fs_settings_named(request->settings).nulls;
    }
    struct fs_folder *folder = registry->services.files.folder;
    if (folder)
        fs_runner_push(&folder->runner, &change->call, run);
    else
        run(&change->call);
    return true;
}

static bool restore_tuning(struct fs_registry *registry, struct fs_named_stream *stream,
                           const struct fs_stored_stream *stored, struct fs_error *error)
{
    struct fs_shared_settings *tuning =
        has_room(registry, error) ? read_tuning(stored->settings, error) : NULL;
    if (!tuning)
        return false;
    tuning->revision = stored->revision;
    registry->tuned++;
    fs_named_stream_tune(stream, tuning, FS_ALL_SETTINGS);
    return true;
}

static bool restore_scene(struct fs_named_stream *stream, const struct iovec *bytes, struct fs_error *error)
{
    struct fs_scene *scene = fs_scene_create();
    const char *cause = scene ? fs_scene_load(scene, bytes->iov_base, bytes->iov_len) : "out of memory";
    if (cause) {
        fs_scene_destroy(scene);
        return fs_fail(error, FS_BAD_REQUEST, "%s", cause);
    }
    fs_named_stream_replace_scene(stream, scene);
    return true;
}

static bool restore(void *registry, const struct fs_stored_stream *stored, struct fs_error *error)
{
    struct fs_named_stream *stream = fs_registry_use(registry, stored->stream);
    if (!stream)
        return out_of_memory(error);
    bool restored =
        stream->files[stored->kind]
            ? fs_fail(error, FS_BAD_REQUEST, "another file is for the stream \"%s\" too", stream->name)
        : stored->kind == FS_TUNING_FILE ? restore_tuning(registry, stream, stored, error)
                                         : restore_scene(stream, &stored->scene, error);
    if (restored)
        stream->files[stored->kind] = stored->number;
    fs_registry_leave(registry, stream);
    return restored;
}

bool fs_stream_changes_restore(struct fs_registry *registry, struct fs_folder *folder, struct fs_error *error)
{
    registry->services.files.folder = folder;
    return fs_stream_files_read(&registry->services.files, restore, registry, error);
}
