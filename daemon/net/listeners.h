/* Listening sockets: those that systemd hands over, and those that the daemon binds itself. */
#pragma once

#include "config/config.h"

struct fs_listener {
    int fd;
    int lock_fd; /* -1 for one of systemd's */
    char path[FS_MAX_SOCKET_PATH + 1];
};

struct fs_listeners {
    size_t count;
    struct fs_listener *all;
};

bool fs_listeners_open(struct fs_listeners *sockets, const struct fs_config *config, struct fs_error *error);

/* Removes the daemon's own from the file system, so that no more clients can come. */
void fs_listeners_unlink(const struct fs_listeners *sockets);
void fs_listeners_close(struct fs_listeners *sockets);

const struct fs_listener *fs_listeners_find(const struct fs_listeners *sockets, const char *path);
