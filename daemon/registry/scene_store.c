#include "daemon/registry/scene_store.h"

/* Any client can make scenes faster than a disk takes them, and a stop waits for those in the queue. */
#define MOST_WAITING 256

static void store(struct fs_call *call)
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

void fs_scene_store_later(struct fs_named_stream *stream)
{
    struct fs_stream_services *services = stream->services;
    struct fs_folder *folder = services->files.folder;
    if (!folder || !stream->named || stream->storing ||
        (stream->scene && services->waiting_scenes >= MOST_WAITING))
        return;
    stream->storing = true;
    stream->references++;
    services->waiting_scenes++;
    /* In a queue of their own, which takes turns with the commands. */
    stream->store = (struct fs_call){.run = store};
    fs_thread_pool_push_one(folder->runner.threads, &services->scenes, &stream->store.task);
}
