/* A named stream's files in the state folder. Each starts with JSON that holds its format's version and the
 * stream's name; the file is named by a number, because a stream's name can be any text. */
#pragma once

#include "daemon/state/folder.h"

enum fs_stream_file { FS_TUNING_FILE, FS_SCENE_FILE, FS_STREAM_FILES };

/* Only the folder's thread may use it. */
struct fs_stream_files {
    struct fs_folder *folder; /* NULL if nothing is stored */
    uint64_t last_number;
};

/* `*number` is the stream's file of that kind, or 0 while it has none. */
bool fs_tuning_file_write(struct fs_stream_files *files, uint64_t *number, const char *stream,
                          uint64_t revision, const char *settings, struct fs_error *error);
bool fs_scene_file_write(struct fs_stream_files *files, uint64_t *number, const char *stream,
                         const struct iovec *scene, struct fs_error *error);
bool fs_stream_file_remove(struct fs_stream_files *files, enum fs_stream_file kind, uint64_t *number,
                           struct fs_error *error);

struct cJSON;

struct fs_stored_stream {
    enum fs_stream_file kind;
    uint64_t number;
    const char *stream;
    uint64_t revision; /* these two are a tuning's */
    const struct cJSON *settings;
    struct iovec scene;
};

typedef bool fs_stream_restorer(void *context, const struct fs_stored_stream *stored, struct fs_error *error);

/* A file that can't be read or restored is named in the log, and left as it is. */
bool fs_stream_files_read(struct fs_stream_files *files, fs_stream_restorer *restore, void *context,
                          struct fs_error *error);
