/* Opening and closing a connection. */
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

const char *framestat_strerror(int error)
{
    switch (-error) {
    case ENOENT:
        return "no such socket; check the path, or start framestatd (sudo systemctl start framestat.socket)";
    case ECONNREFUSED:
        return "framestatd is not running there; check the path, or start it "
               "(sudo systemctl start framestat.socket)";
    case EACCES:
        return "permission denied; join the socket's group (sudo usermod -aG framestat $USER) and log in "
               "again";
    case ENAMETOOLONG:
        return "a socket's path can't be longer than 107 bytes";
    case EPIPE:
        return "the connection to framestatd has closed";
    case EREMOTEIO:
        return "framestatd refused the command";
    case ETIMEDOUT:
        return "framestatd is not answering";
    case EAGAIN:
        return "no reply has come yet";
    case ENOBUFS:
        return "too many replies are unread; receive them first";
    case EDEADLK:
        return "every slot of the ring is held; submit or release one first";
    default:
        return strerror(-error);
    }
}

const char *framestat_default_socket(void)
{
    const char *path = secure_getenv("FRAMESTAT_SOCKET");
    return path && *path ? path : "/run/framestat/framestat.sock";
}

int fs_above_standard(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static int open_socket(const char *path, int flags)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof address.sun_path)
        return length ? -ENAMETOOLONG : -ENOENT;
    memcpy(address.sun_path, path, length + 1);

    int fd = fs_above_standard(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
    if (fd < 0)
        return -errno;
    while (connect(fd, (struct sockaddr *)&address, sizeof address) < 0) {
        int error = errno;
        if (error != EINTR) {
            close(fd);
            return -error;
        }
    }
    /* Fewer waits for each frame sent by copy. The kernel caps the size. */
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){1 << 19}, sizeof(int));
    return fd;
}

static int open_client(framestat_client **client, const char *path, int flags)
{
    *client = NULL;
    int fd = open_socket(path ? path : framestat_default_socket(), flags);
    if (fd < 0)
        return fd;
    *client = malloc(sizeof **client);
    if (!*client) {
        close(fd);
        return -ENOMEM;
    }
    **client = (framestat_client){.fd = fd, .timeout_ms = -1};
    return 0;
}

int framestat_connect(framestat_client **client, const char *path)
{
    return open_client(client, path, 0);
}

int framestat_try_connect(framestat_client **client, const char *path)
{
    return open_client(client, path, SOCK_NONBLOCK);
}

void framestat_close(framestat_client *client)
{
    if (!client)
        return;
    framestat_flush(client);
    close(client->fd);
    for (size_t i = 0; i < FS_BUFFERS; i++)
        if (client->rings[i])
            fs_ring_free(client->rings[i]);
    fs_buffer_unmap(&client->arrays);
    fs_inbox_destroy(&client->inbox);
    free(client->outbox.data);
    fs_fields_destroy(&client->next);
    free(client->answer);
    free(client);
}

void framestat_set_timeout(framestat_client *client, int timeout_ms)
{
    client->timeout_ms = timeout_ms;
}

int framestat_fd(const framestat_client *client)
{
    return client->fd;
}
