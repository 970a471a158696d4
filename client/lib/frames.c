/* Frames sent by copy. */
#include "client.h"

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
