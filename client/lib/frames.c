/* Sending frames, by copy or from an attached buffer. */
#include "client.h"

#include <errno.h>

#define MOST_HELD_BACK 16384 /* bytes of headers */

int framestat_send(framestat_client *client, const framestat_layout *layout, const void *pixels, size_t size,
                   const char *id)
{
    int error = fs_admit_frame(client);
    if (error)
        return error;
    fs_begin_frame(client, layout, size, id);
    error = fs_end_frame(client);
    return error ? error : fs_transmit(client, pixels, size, -1);
}

int framestat_write(framestat_client *client, const void *bytes, size_t size)
{
    int error = fs_admit(client);
    if (error)
        return error;
    client->uncounted = true;
    return fs_transmit(client, bytes, size, -1);
}

int fs_write_shared_frame(framestat_client *client, const framestat_layout *layout, unsigned buffer,
                          size_t offset, size_t size, const char *id)
{
    int error = fs_admit_frame(client);
    if (error)
        return error;
    fs_begin_frame(client, layout, size, id);
    fs_outbox_number(&client->outbox, ",\"buffer\":", buffer);
    fs_outbox_number(&client->outbox, ",\"offset\":", offset);
    return fs_end_frame(client);
}

int fs_flush_unless_more(framestat_client *client, unsigned flags)
{
    return flags & FRAMESTAT_MORE && client->outbox.length < MOST_HELD_BACK ? 0 : framestat_flush(client);
}

int framestat_submit(framestat_client *client, const framestat_layout *layout, unsigned buffer, size_t offset,
                     size_t size, const char *id, unsigned flags)
{
    if (!fs_buffer_is_callers(client, buffer) || flags & ~FRAMESTAT_MORE)
        return -EINVAL;
    int error = fs_write_shared_frame(client, layout, buffer, offset, size, id);
    return error ? error : fs_flush_unless_more(client, flags);
}
