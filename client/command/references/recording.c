#include "client/command/references/recording.h"

#include "client/command/frames/source.h"
#include "client/command/progress.h"
#include "client/command/reader/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_file(const struct fs_frame_file *file)
{
    int fd = file->copy >= 0                ? dup(file->copy)
             : strcmp(file->name, "-") == 0 ? dup(STDIN_FILENO)
                                            : open(file->name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fs_die(FS_EXIT_FAILED, "%s: %s", file->name, strerror(errno));
    return fd;
}

/* A pipe can be read only once, so it is copied first. */
static int open_rereadable(struct fs_frame_file *file)
{
    int fd = open_file(file);
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        return fd;
    struct fs_source source;
    fs_source_init(&source, file->name, fd);
    fs_source_make_seekable(&source);
    file->copy = source.fd;
    fs_source_destroy(&source);
    close(fd);
    return open_file(file);
}

uint64_t fs_frame_file_bytes(struct fs_frame_file *file)
{
    int fd = open_rereadable(file);
    struct stat status;
    off_t start = lseek(fd, 0, SEEK_CUR); /* standard input may have been read from */
    if (start < 0 || fstat(fd, &status) < 0)
        fs_die(FS_EXIT_FAILED, "%s: %s", file->name, strerror(errno));
    close(fd);
    return FS_MAX(status.st_size - start, 0);
}

uint64_t fs_frame_file_count(struct fs_frame_file *file, const struct fs_raw *raw)
{
    int fd = open_rereadable(file);
    struct fs_frame_reader *reader = fs_frame_reader_open(file->name, fd, raw, true);
    uint64_t frames = 0;
    for (size_t size; fs_frame_reader_next(reader, &size);)
        frames++;
    if (!frames)
        fs_die(FS_EXIT_FAILED, "%s: it holds no frame", file->name);
    fs_frame_reader_close(reader);
    close(fd);
    return frames;
}

void fs_frame_file_close(struct fs_frame_file *file)
{
    if (file->copy >= 0)
        close(file->copy);
}

/* No more frames are sent than were announced, so after any error the recording can't be complete. */
struct recording {
    framestat_client *client;
    const char *name;
    uint64_t frames, sent, answered;
    struct fs_progress progress;
};

/* Takes the replies that come in time. They all belong to `file`. */
static void take_replies(struct recording *recording, const char *file, int timeout_ms)
{
    while (recording->answered < recording->sent) {
        const char *reply;
        int error = framestat_receive(recording->client, &reply, NULL, timeout_ms);
        if (error == -EAGAIN)
            return;
        if (error == -EINTR)
            continue;
        if (error || !fs_line_has_type(reply, "frame")) {
            fs_progress_hide(&recording->progress);
            fs_check(recording->client, error);
            const cJSON *refusal = cJSON_Parse(reply);
            fs_die(strcmp(fs_string(refusal, "code"), "shutdown") == 0 ? FS_EXIT_CONNECTION : FS_EXIT_FAILED,
                   "%s: %s; \"%s\" was not recorded", file, fs_string(refusal, "message"), recording->name);
        }
        recording->progress.frames = ++recording->answered;
    }
}

static void send_file(struct recording *recording, const struct fs_frame_file *file, const struct fs_raw *raw)
{
    int fd = open_file(file);
    struct fs_frame_reader *reader = fs_frame_reader_open(file->name, fd, raw, true);
    const char *message;
    for (size_t size;
         recording->sent < recording->frames && (message = fs_frame_reader_next(reader, &size));) {
        int error = framestat_write(recording->client, message, size);
        /* If the daemon has closed, its last line says why. */
        if (error != -EPIPE)
            fs_check(recording->client, error);
        recording->sent++;
        recording->progress.done += size;
        take_replies(recording, file->name, error ? -1 : 0);
        fs_progress_draw(&recording->progress);
    }
    take_replies(recording, file->name, -1);
    fs_frame_reader_close(reader);
    close(fd);
}

void fs_record_files(framestat_client *client, const cJSON *request, const struct fs_frame_file *files,
                     size_t count, const struct fs_raw *raw)
{
    struct recording recording = {.client = client,
                                  .name = fs_string(request, "name"),
                                  .frames = (uint64_t)fs_number(request, "frames")};
    fs_check(client, fs_ask(client, "record", request));
    fs_progress_init(&recording.progress, 0);
    for (size_t i = 0; i < count && recording.sent < recording.frames; i++)
        send_file(&recording, &files[i], raw);
    fs_progress_hide(&recording.progress);
    if (recording.sent < recording.frames)
        fs_die(FS_EXIT_FAILED,
               "the input ended after %" PRIu64 " of %" PRIu64 " frames; \"%s\" was not recorded",
               recording.sent, recording.frames, recording.name);
}
