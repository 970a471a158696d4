/* Moving bytes. Whatever waits to write also reads, so the daemon is never left waiting for us. */
#include "client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#define MOST_UNREAD ((size_t)256 << 20)

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t deadline_after(int timeout_ms)
{
    return timeout_ms < 0 ? -1 : now_us() + (int64_t)timeout_ms * 1000;
}

/* Returns the events that came, or an error. */
static int wait_for(const framestat_client *client, short events, int64_t deadline)
{
    int64_t left = deadline - now_us();
    struct pollfd watched = {.fd = client->fd, .events = events};
    int ready = poll(&watched, 1, deadline < 0 ? -1 : left > 0 ? (int)((left + 999) / 1000) : 0);
    if (ready <= 0)
        return ready ? -errno : -EAGAIN;
    return watched.revents;
}

static int read_some(framestat_client *client)
{
    struct fs_inbox *inbox = &client->inbox;
    if (!fs_inbox_reserve(inbox))
        return -ENOMEM;
    ssize_t got = recv(client->fd, inbox->data + inbox->end, inbox->capacity - inbox->end, MSG_DONTWAIT);
    if (got > 0) {
        client->answered += fs_inbox_commit(inbox, got);
        return 0;
    }
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return -errno;
    client->receive_error = got == 0 || errno == ECONNRESET ? -EPIPE : -errno;
    return client->receive_error;
}

int fs_await(framestat_client *client, uint64_t goal, int timeout_ms)
{
    int64_t deadline = deadline_after(timeout_ms);
    while (client->answered < goal) {
        if (client->receive_error)
            return client->receive_error;
        int result = timeout_ms ? wait_for(client, POLLIN, deadline) : 0;
        if (result >= 0)
            result = read_some(client);
        if (result < 0)
            return result;
    }
    return 0;
}

int fs_abandon(framestat_client *client, int error)
{
    shutdown(client->fd, SHUT_RDWR);
    client->send_error = client->receive_error = -EPIPE;
    return error;
}

static int await_room(framestat_client *client)
{
    int64_t deadline = deadline_after(client->timeout_ms);
    while (!client->receive_error) {
        int events = wait_for(client, POLLIN | POLLOUT, deadline);
        if (events == -EINTR)
            continue;
        if (events < 0)
            return events == -EAGAIN ? -ETIMEDOUT : events;
        if (events & POLLIN && read_some(client) == -ENOMEM)
            return -ENOMEM;
        if (events & ~POLLIN)
            return 0;
        deadline = deadline_after(client->timeout_ms);
    }
    return client->receive_error;
}

/* Sends what the socket takes at once, and moves `parts` past it. */
static int write_some(int fd, struct iovec parts[2], int *descriptor)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (*descriptor >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), descriptor, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    ssize_t sent = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : errno == ECONNRESET ? -EPIPE : -errno;
    *descriptor = -1;
    for (size_t i = 0, left = sent; i < 2; i++) {
        size_t used = left < parts[i].iov_len ? left : parts[i].iov_len;
        if (used)
            parts[i] = (struct iovec){(char *)parts[i].iov_base + used, parts[i].iov_len - used};
        left -= used;
    }
    return 0;
}

int fs_transmit(framestat_client *client, const void *payload, size_t size, int descriptor)
{
    struct iovec parts[2] = {{client->outbox.data, client->outbox.length}, {(void *)payload, size}};
    client->outbox.length = client->outbox.whole = 0;
    if (client->send_error)
        return client->send_error;

    int error = write_some(client->fd, parts, &descriptor);
    while (!error && parts[0].iov_len + parts[1].iov_len) {
        error = await_room(client);
        if (!error)
            error = write_some(client->fd, parts, &descriptor);
    }
    /* The daemon's last lines say why it closed, so they stay readable. */
    if (error == -EPIPE)
        return client->send_error = error;
    return error ? fs_abandon(client, error) : 0;
}

int fs_admit(const framestat_client *client)
{
    if (client->send_error)
        return client->send_error;
    return client->inbox.lines && client->inbox.end - client->inbox.start > MOST_UNREAD ? -ENOBUFS : 0;
}

int framestat_flush(framestat_client *client)
{
    return client->outbox.length ? fs_transmit(client, NULL, 0, -1) : 0;
}

int framestat_finish(framestat_client *client)
{
    int error = framestat_flush(client);
    shutdown(client->fd, SHUT_WR);
    client->send_error = -EPIPE;
    return error;
}

int framestat_receive(framestat_client *client, const char **reply, size_t *length, int timeout_ms)
{
    fs_inbox_reclaim(&client->inbox);
    /* If this fails, the replies that have come still count, and the wait below reports the end. */
    framestat_flush(client);
    if (!client->inbox.lines) {
        int error = fs_await(client, client->answered + 1, timeout_ms);
        if (error)
            return error;
    }
    size_t unwanted;
    *reply = fs_inbox_lend(&client->inbox, length ? length : &unwanted);
    return 0;
}

size_t framestat_unread(const framestat_client *client)
{
    return client->inbox.lines;
}
