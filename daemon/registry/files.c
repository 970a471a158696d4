#include "daemon/registry/files.h"

#include "daemon/base/log.h"
#include "protocol/replies/lines.h"
#include "protocol/requests/json_value.h"
#include "protocol/requests/request.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERSION 1
#define PREFIX "stream-"
#define NAME_BYTES 40
#define LARGEST_FILE (4 * FS_MIB) /* over the longest settings */
#define LARGEST_WHOLE ((uint64_t)1 << 53)

static const char *const suffixes[FS_STREAM_FILES] = {[FS_TUNING_FILE] = ".json", [FS_SCENE_FILE] = ".scene"};

static const char *name_file(char name[static NAME_BYTES], enum fs_stream_file kind, uint64_t number)
{
    snprintf(name, NAME_BYTES, PREFIX "%" PRIu64 "%s", number, suffixes[kind]);
    return name;
}

static char *write_start(char *at, const char *stream)
{
    return fs_write_string(at + sprintf(at, "{\"version\":%d,\"stream\":", VERSION), stream);
}

static bool write_file(struct fs_stream_files *files, enum fs_stream_file kind, uint64_t *number,
                       const struct iovec *parts, size_t count, struct fs_error *error)
{
    char name[NAME_BYTES];
    uint64_t chosen = *number ? *number : files->last_number + 1;
    if (!fs_folder_write(files->folder, name_file(name, kind, chosen), parts, count, error))
        return false;
    *number = chosen;
    files->last_number = FS_MAX(files->last_number, chosen);
    return true;
}

bool fs_tuning_file_write(struct fs_stream_files *files, uint64_t *number, const char *stream,
                          uint64_t revision, const char *settings, struct fs_error *error)
{
    char start[FS_SHORT_LINE_BYTES], *at = write_start(start, stream);
    at += sprintf(at, ",\"revision\":%" PRIu64 ",\"settings\":", revision);
    const struct iovec parts[] = {{start, at - start}, {(char *)settings, strlen(settings)}, {"}\n", 2}};
    return write_file(files, FS_TUNING_FILE, number, parts, FS_COUNT(parts), error);
}

bool fs_scene_file_write(struct fs_stream_files *files, uint64_t *number, const char *stream,
                         const struct iovec *scene, struct fs_error *error)
{
    char start[FS_SHORT_LINE_BYTES];
    const struct iovec parts[] = {{start, stpcpy(write_start(start, stream), "}\n") - start}, *scene};
    return write_file(files, FS_SCENE_FILE, number, parts, FS_COUNT(parts), error);
}

bool fs_stream_file_remove(struct fs_stream_files *files, enum fs_stream_file kind, uint64_t *number,
                           struct fs_error *error)
{
    char name[NAME_BYTES];
    if (*number && !fs_folder_remove(files->folder, name_file(name, kind, *number), error))
        return false;
    *number = 0;
    return true;
}

struct reader {
    struct fs_stream_files *files;
    enum fs_stream_file kind;
    fs_stream_restorer *restore;
    void *context;
};

static bool read_members(struct fs_stored_stream *stored, const cJSON *json, struct fs_error *error)
{
    const cJSON *version = fs_json_member(json, "version"), *stream = fs_json_member(json, "stream");
    if (cJSON_GetNumberValue(version) != VERSION)
        return fs_json_refuse(version, "version", "1, which this release reads", error);
    stored->stream = cJSON_GetStringValue(stream);
    if (!stored->stream || strlen(stored->stream) > FS_MAX_NAME)
        return fs_json_refuse(stream, "stream", "a name of up to 256 bytes", error);
    stored->settings = fs_json_member(json, "settings");
    return stored->kind == FS_SCENE_FILE || fs_json_whole(fs_json_member(json, "revision"), "revision", 1,
                                                          LARGEST_WHOLE, &stored->revision, error);
}

static bool restore_text(const struct reader *reader, uint64_t number, char *text, size_t bytes,
                         struct fs_error *error)
{
    size_t mark = bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const char *newline = reader->kind == FS_SCENE_FILE ? memchr(text, '\n', bytes) : NULL;
    size_t end = newline ? (size_t)(newline - text) + 1 : bytes;
    struct fs_request request;
    struct fs_json_fault fault;
    if (!fs_request_scan(&request, text + mark, end - mark, &fault))
        return fs_fail(error, FS_BAD_REQUEST, "bad JSON at byte %zu: %s", mark + fault.offset, fault.cause);
    if (!fs_request_check_text(&request, error))
        return false;
    cJSON *json = cJSON_ParseWithLength(text + mark, end - mark);
    struct fs_stored_stream stored = {
        .kind = reader->kind, .number = number, .scene = {text + end, bytes - end}};
    bool restored =
        json ? read_members(&stored, json, error) && reader->restore(reader->context, &stored, error)
             : fs_fail(error, FS_INTERNAL, "out of memory, or a number of over 63 characters");
    cJSON_Delete(json);
    return restored;
}

static bool restore_file(const struct reader *reader, const char *name, uint64_t number,
                         struct fs_error *error)
{
    uint64_t bytes;
    int fd = fs_folder_read(reader->files->folder, name, &bytes, error);
    if (fd < 0)
        return false;
    char *text = bytes <= LARGEST_FILE ? malloc(bytes + 1) : NULL;
    errno = bytes > LARGEST_FILE ? EFBIG : text ? EIO : ENOMEM;
    bool restored = text && read(fd, text, bytes) == (ssize_t)bytes
                        ? restore_text(reader, number, text, bytes, error)
                        : fs_fail(error, FS_INTERNAL, "%s", strerror(errno));
    free(text);
    close(fd);
    return restored;
}

static void restore_or_log(void *context, const char *name)
{
    const struct reader *reader = context;
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return;
    char expected[NAME_BYTES];
    struct fs_error error;
    uint64_t number = strtoull(name + strlen(PREFIX), NULL, 10);
    if (!number || number > LARGEST_WHOLE || strcmp(name, name_file(expected, reader->kind, number)) != 0) {
        fs_fail(&error, FS_BAD_REQUEST, "its name must be like %s", name_file(expected, reader->kind, 1));
    } else {
        /* Even if it can't be read, so that nothing is written over it. */
        reader->files->last_number = FS_MAX(reader->files->last_number, number);
        if (restore_file(reader, name, number, &error))
            return;
    }
    fs_log(LOG_WARNING, "%s/%s is left as it is, and not used: %s", reader->files->folder->path, name,
           error.message);
}

bool fs_stream_files_read(struct fs_stream_files *files, fs_stream_restorer *restore, void *context,
                          struct fs_error *error)
{
    for (enum fs_stream_file kind = 0; kind < FS_STREAM_FILES; kind++)
        if (!fs_folder_list(files->folder, suffixes[kind], restore_or_log,
                            &(struct reader){files, kind, restore, context}, error))
            return false;
    return true;
}
