#include "daemon/state/folder.h"

#include "daemon/base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* One thread writes, so one name will do, and a crash leaves one such file at most. */
#define UNFINISHED ".unfinished"

static bool lock(struct fs_folder *folder, struct fs_error *error)
{
    if (mkdir(folder->path, 0777) == 0 || errno == EEXIST)
        folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd >= 0 && flock(folder->fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    return fs_fail(error, FS_INTERNAL, "the state folder %s: %s", folder->path,
                   errno == EWOULDBLOCK ? "another daemon uses it; give each its own" : strerror(errno));
}

struct fs_folder *fs_folder_open(const char *path, struct fs_error *error)
{
    struct fs_folder *folder = calloc(1, sizeof *folder + strlen(path) + 1);
    if (!folder) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    folder->fd = -1;
    folder->path = memcpy(folder + 1, path, strlen(path) + 1);
    if (!lock(folder, error) || !(fs_runner_start(&folder->runner, "fs-state", 1, NULL) ||
                                  fs_fail(error, FS_INTERNAL, "out of memory or threads"))) {
        fs_folder_close(folder);
        return NULL;
    }
    unlinkat(folder->fd, UNFINISHED, 0);
    return folder;
}

void fs_folder_close(struct fs_folder *folder)
{
    if (!folder)
        return;
    fs_runner_stop(&folder->runner);
    if (folder->fd >= 0)
        close(folder->fd);
    free(folder);
}

bool fs_folder_list(const struct fs_folder *folder, const char *suffix,
                    void (*visit)(void *context, const char *name), void *context, struct fs_error *error)
{
    struct dirent **entries;
    int count = scandirat(folder->fd, ".", &entries, NULL, alphasort);
    if (count < 0)
        return fs_fail(error, FS_INTERNAL, "cannot list the state folder %s: %s", folder->path,
                       strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *dot = strrchr(entries[i]->d_name, '.');
        if (dot && strcmp(dot, suffix) == 0)
            visit(context, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

int fs_folder_read(const struct fs_folder *folder, const char *name, uint64_t *bytes, struct fs_error *error)
{
    struct stat status;
    int fd = openat(folder->fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO would block */
    if (fd < 0 || fstat(fd, &status) != 0) {
        fs_fail(error, FS_INTERNAL, "%s", strerror(errno));
    } else if (!S_ISREG(status.st_mode)) {
        fs_fail(error, FS_INTERNAL, "it is not a regular file");
    } else {
        *bytes = status.st_size;
        return fd;
    }
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool write_all(int fd, const struct iovec *part)
{
    for (size_t done = 0; done < part->iov_len;) {
        ssize_t written = write(fd, (const char *)part->iov_base + done, part->iov_len - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += FS_MAX(written, 0);
    }
    return true;
}

/* Returns 0 or an errno. */
static int write_unfinished(const struct fs_folder *folder, const struct iovec *parts, size_t count)
{
    int fd = openat(folder->fd, UNFINISHED, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    size_t written = 0;
    while (written < count && write_all(fd, &parts[written]))
        written++;
    int failure = written == count && fsync(fd) == 0 ? 0 : errno;
    close(fd);
    return failure;
}

/* The change is made by now, and only a power cut could undo it, so a failure is not the caller's. */
static void sync_names(const struct fs_folder *folder, const char *name)
{
    if (fsync(folder->fd) != 0)
        fs_log(LOG_ERR, "the change to %s/%s may not survive a power cut: %m", folder->path, name);
}

static bool refuse(const struct fs_folder *folder, const char *verb, const char *name, int failure,
                   struct fs_error *error)
{
    fs_log_limited(LOG_ERR, "cannot %s %s/%s: %s", verb, folder->path, name, strerror(failure));
    return fs_fail(error, FS_INTERNAL, "cannot %s %s in the state folder: %s", verb, name, strerror(failure));
}

bool fs_folder_write(const struct fs_folder *folder, const char *name, const struct iovec *parts,
                     size_t count, struct fs_error *error)
{
    int failure = write_unfinished(folder, parts, count);
    if (!failure && renameat(folder->fd, UNFINISHED, folder->fd, name) != 0)
        failure = errno;
    if (failure) {
        unlinkat(folder->fd, UNFINISHED, 0);
        return refuse(folder, "write", name, failure, error);
    }
    sync_names(folder, name);
    return true;
}

bool fs_folder_remove(const struct fs_folder *folder, const char *name, struct fs_error *error)
{
    if (unlinkat(folder->fd, name, 0) != 0 && errno != ENOENT)
        return refuse(folder, "remove", name, errno, error);
    sync_names(folder, name);
    return true;
}
