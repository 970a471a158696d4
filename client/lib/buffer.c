/* Memory that the daemon has attached. */
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int framestat_attach(framestat_client *client, int memfd, unsigned *buffer)
{
    if (fcntl(memfd, F_GETFD) < 0)
        return -errno;
    unsigned number = 0;
    while (client->attached[number])
        if (++number == FS_BUFFERS)
            return -ENOSPC;

    /* The descriptor must travel with the first byte of its own line. */
    int error = framestat_flush(client);
    if (error)
        return error;
    fs_outbox_number(&client->outbox, "{\"op\":\"attach\",\"buffer\":", number);
    fs_outbox_text(&client->outbox, "}");
    error = fs_command(client, memfd);
    client->attached[number] = !error;
    *buffer = number;
    return error;
}

static int detach(framestat_client *client, unsigned number)
{
    client->attached[number] = false;
    /* A connection that can't send detaches everything when it closes. */
    if (client->send_error)
        return client->send_error;
    fs_outbox_number(&client->outbox, "{\"op\":\"detach\",\"buffer\":", number);
    fs_outbox_text(&client->outbox, "}");
    return fs_command(client, -1);
}

bool fs_buffer_is_callers(const framestat_client *client, unsigned number)
{
    return number < FS_BUFFERS && client->attached[number] && !client->rings[number] &&
           !(client->arrays.memory && client->arrays.number == number);
}

int framestat_detach(framestat_client *client, unsigned buffer)
{
    return fs_buffer_is_callers(client, buffer) ? detach(client, buffer) : -EINVAL;
}

static int map_and_attach(struct fs_buffer *buffer, framestat_client *client, int memfd)
{
    size_t bytes = buffer->spacing * buffer->parts;
    if (ftruncate(memfd, (off_t)bytes) < 0 || fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
        return -errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (memory == MAP_FAILED)
        return -errno;
    buffer->memory = memory;
    return framestat_attach(client, memfd, &buffer->number);
}

int fs_buffer_attach(struct fs_buffer *buffer, framestat_client *client, size_t size, size_t alignment,
                     size_t parts)
{
    *buffer = (struct fs_buffer){.spacing = (size + alignment - 1) / alignment * alignment, .parts = parts};
    if (!buffer->spacing || !parts || parts > PTRDIFF_MAX / buffer->spacing)
        return -EINVAL;

    int memfd = fs_above_standard(memfd_create("framestat-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (memfd < 0)
        return -errno;
    int error = map_and_attach(buffer, client, memfd);
    close(memfd);
    if (error)
        fs_buffer_unmap(buffer);
    return error;
}

void fs_buffer_detach(struct fs_buffer *buffer, framestat_client *client)
{
    if (!buffer->memory)
        return;
    detach(client, buffer->number);
    fs_buffer_unmap(buffer);
}

void fs_buffer_unmap(struct fs_buffer *buffer)
{
    if (buffer->memory)
        munmap(buffer->memory, buffer->spacing * buffer->parts);
    buffer->memory = NULL;
}
