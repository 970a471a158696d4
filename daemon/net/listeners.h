/* Listening sockets: those that systemd hands over, and those that the daemon binds itself. */
#pragma once

#include "config/config.h"

struct fs_socket {
    int fd;
    int lock_fd; /* -1 for one of systemd's */
    char path[FS_MAX_SOCKET_PATH + 1];
};

struct fs_sockets {
    size_t count;
    struct fs_socket *all;
};

bool fs_sockets_open(struct fs_sockets *sockets, const struct fs_config *config, struct fs_error *error);

/* Removes the daemon's own from the file system, so that no more clients can come. */
void fs_sockets_unlink(const struct fs_sockets *sockets);
void fs_sockets_close(struct fs_sockets *sockets);

const struct fs_socket *fs_sockets_find(const struct fs_sockets *sockets, const char *path);
