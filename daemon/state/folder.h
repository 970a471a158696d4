/* The state folder: files that outlive the process. A file changes whole or not at all, and is on disk when
 * the call returns. Once the daemon serves, only tasks on the folder's one thread may use it. */
#pragma once

#include "daemon/base/runner.h"
#include "stats/error.h"

#include <sys/uio.h>

struct fs_folder {
    char *path;
    int fd; /* it holds the lock that keeps other daemons out */
    struct fs_runner runner;
};

/* Makes the folder if it is missing, but not its parents. */
struct fs_folder *fs_folder_open(const char *path, struct fs_error *error);

/* Finishes its tasks first. Takes NULL too. */
void fs_folder_close(struct fs_folder *folder);

/* Shows `visit` the names that end in `suffix`, in order. */
bool fs_folder_list(const struct fs_folder *folder, const char *suffix,
                    void (*visit)(void *context, const char *name), void *context, struct fs_error *error);

/* A descriptor of a regular file, to read and close, or -1. */
int fs_folder_read(const struct fs_folder *folder, const char *name, uint64_t *bytes, struct fs_error *error);

bool fs_folder_write(const struct fs_folder *folder, const char *name, const struct iovec *parts,
                     size_t count, struct fs_error *error);

/* A file that isn't there counts as removed. */
bool fs_folder_remove(const struct fs_folder *folder, const char *name, struct fs_error *error);
