#include "daemon/net/listeners.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

struct lock_path {
    char text[FS_MAX_SOCKET_PATH + sizeof ".lock"];
};

static struct lock_path lock_path_of(const char *path)
{
    struct lock_path lock;
    snprintf(lock.text, sizeof lock.text, "%s.lock", path);
    return lock;
}

static bool adopt(struct fs_listener *adopted, int fd, struct fs_error *error)
{
    struct sockaddr_un address = {0};
    socklen_t length = sizeof address;
    if (sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) <= 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) != 0)
        return fs_fail(error, FS_INTERNAL, "descriptor %d from systemd is not a listening Unix stream socket",
                       fd);
    *adopted = (struct fs_listener){.fd = fd, .lock_fd = -1};
    memcpy(adopted->path, address.sun_path, FS_MAX_SOCKET_PATH);
    return fcntl(fd, F_SETFL, O_NONBLOCK) == 0 ||
           fs_fail(error, FS_INTERNAL, "descriptor %d from systemd: %m", fd);
}

/* Removes a socket that nobody serves, and leaves anything else alone. */
static bool clear_path(const struct sockaddr_un *address, struct fs_error *error)
{
    const char *path = address->sun_path;
    struct stat file;
    if (lstat(path, &file) != 0)
        return true;
    if (!S_ISSOCK(file.st_mode))
        return fs_fail(error, FS_INTERNAL, "%s exists and is not a socket: remove it, or choose another path",
                       path);
    int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    int cause =
        probe >= 0 && connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 ? 0 : errno;
    if (probe >= 0)
        close(probe);
    if (cause == 0 || cause == EAGAIN || cause == EPROTOTYPE)
        return fs_fail(error, FS_INTERNAL, "%s is in use: another program is already listening there", path);
    errno = cause;
    return (cause == ECONNREFUSED && unlink(path) == 0) ||
           fs_fail(error, FS_INTERNAL, "cannot replace %s: %m", path);
}

static bool listen_on(struct fs_listener *own, unsigned mode, struct fs_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, own->path, sizeof own->path);
    if (!clear_path(&address, error))
        return false;
    /* Nobody can connect before listen(), so the mode is in place in time. */
    own->fd = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (own->fd >= 0 && bind(own->fd, (struct sockaddr *)&address, sizeof address) == 0 &&
        chmod(own->path, mode) == 0 && listen(own->fd, SOMAXCONN) == 0)
        return true;
    fs_fail(error, FS_INTERNAL, "cannot listen on %s: %m", own->path);
    if (own->fd >= 0)
        close(own->fd);
    return false;
}

/* The lock keeps two daemons that start together from each taking the other's socket for stale. */
static bool bind_own(struct fs_listener *own, const struct fs_listener_config *listener,
                     struct fs_error *error)
{
    struct lock_path lock = lock_path_of(listener->path);
    memcpy(own->path, listener->path, sizeof own->path);
    own->lock_fd = open(lock.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (own->lock_fd < 0)
        return fs_fail(error, FS_INTERNAL, "cannot listen on %s: %m%s", own->path,
                       errno == ENOENT ? "; create its directory, or name another with --socket" : "");
    if (flock(own->lock_fd, LOCK_EX | LOCK_NB) != 0)
        fs_fail(error, FS_INTERNAL, "%s is in use: another framestatd is already running there", own->path);
    else if (listen_on(own, listener->mode, error))
        return true;
    else
        unlink(lock.text);
    close(own->lock_fd);
    return false;
}

const struct fs_listener *fs_listeners_find(const struct fs_listeners *sockets, const char *path)
{
    for (size_t i = 0; i < sockets->count; i++)
        if (strcmp(sockets->all[i].path, path) == 0)
            return &sockets->all[i];
    return NULL;
}

static bool open_all(struct fs_listeners *sockets, int handed, const struct fs_config *config,
                     struct fs_error *error)
{
    for (int i = 0; i < handed; i++, sockets->count++)
        if (!adopt(&sockets->all[i], SD_LISTEN_FDS_START + i, error))
            return false;
    if (handed && config->default_listener)
        return true;
    for (size_t i = 0; i < config->listener_count; i++) {
        if (fs_listeners_find(sockets, config->listeners[i].path))
            continue;
        if (!bind_own(&sockets->all[sockets->count], &config->listeners[i], error))
            return false;
        sockets->count++;
    }
    return true;
}

bool fs_listeners_open(struct fs_listeners *sockets, const struct fs_config *config, struct fs_error *error)
{
    int handed = sd_listen_fds(true);
    if (handed < 0)
        return fs_fail(error, FS_INTERNAL, "cannot take systemd's sockets: %s", strerror(-handed));
    *sockets = (struct fs_listeners){.all = calloc(handed + config->listener_count, sizeof *sockets->all)};
    if (!sockets->all)
        return fs_fail(error, FS_INTERNAL, "out of memory");
    if (open_all(sockets, handed, config, error))
        return true;
    fs_listeners_unlink(sockets);
    fs_listeners_close(sockets);
    return false;
}

void fs_listeners_unlink(const struct fs_listeners *sockets)
{
    for (size_t i = 0; i < sockets->count; i++) {
        if (sockets->all[i].lock_fd >= 0) {
            unlink(sockets->all[i].path);
            unlink(lock_path_of(sockets->all[i].path).text);
        }
    }
}

void fs_listeners_close(struct fs_listeners *sockets)
{
    for (size_t i = 0; i < sockets->count; i++) {
        close(sockets->all[i].fd);
        if (sockets->all[i].lock_fd >= 0)
            close(sockets->all[i].lock_fd);
    }
    free(sockets->all);
    *sockets = (struct fs_listeners){0};
}
