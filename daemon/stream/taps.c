#include "daemon/stream/taps.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct tapped_stream {
    char name[FS_MAX_NAME + 1]; /* first, so that it is its own key */
    size_t count;
    struct fs_active_recording *recordings[FS_MAX_TAPS];
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

void fs_taps_init(struct fs_taps *taps)
{
    *taps = (struct fs_taps){0};
    pthread_mutex_init(&taps->lock, NULL);
}

static struct tapped_stream *find(struct fs_taps *taps, const char *name)
{
    struct tapped_stream **node = tfind(name, &taps->by_name, compare_names);
    return node ? *node : NULL;
}

static struct tapped_stream *find_or_add(struct fs_taps *taps, const char *name)
{
    struct tapped_stream *stream = find(taps, name);
    if (stream)
        return stream;
    stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    memcpy(stream->name, name, strlen(name) + 1);
    if (tsearch(stream, &taps->by_name, compare_names))
        return stream;
    free(stream);
    return NULL;
}

bool fs_taps_add(struct fs_taps *taps, struct fs_active_recording *recording, struct fs_error *error)
{
    pthread_mutex_lock(&taps->lock);
    struct tapped_stream *stream = find_or_add(taps, recording->request.stream);
    bool has_room = stream && stream->count < FS_MAX_TAPS;
    if (has_room) {
        stream->recordings[stream->count++] = recording;
        taps->count++;
    } else if (stream) {
        fs_fail(error, FS_BAD_REQUEST,
                "the stream \"%s\" has %d recordings under way, which is the most: try again later",
                stream->name, FS_MAX_TAPS);
    } else {
        fs_fail(error, FS_INTERNAL, "out of memory");
    }
    pthread_mutex_unlock(&taps->lock);
    return has_room;
}

void fs_taps_remove(struct fs_taps *taps, const struct fs_active_recording *recording)
{
    pthread_mutex_lock(&taps->lock);
    struct tapped_stream *stream = find(taps, recording->request.stream);
    size_t index = 0;
    while (stream->recordings[index] != recording)
        index++;
    stream->recordings[index] = stream->recordings[--stream->count];
    taps->count--;
    if (!stream->count) {
        tdelete(stream, &taps->by_name, compare_names);
        free(stream);
    }
    pthread_mutex_unlock(&taps->lock);
}

size_t fs_taps_find(struct fs_taps *taps, const char *stream, struct fs_active_recording **found)
{
    if (!taps->count)
        return 0;
    pthread_mutex_lock(&taps->lock);
    const struct tapped_stream *tapped = find(taps, stream);
    size_t count = tapped ? tapped->count : 0;
    for (size_t i = 0; i < count; i++) {
        found[i] = tapped->recordings[i];
        found[i]->holders++;
    }
    pthread_mutex_unlock(&taps->lock);
    return count;
}
