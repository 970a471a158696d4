/* Long results in shared memory. Frames take its ranges in turn. One range more than the frames that may be
 * outstanding keeps the arrays of the line that the caller holds. */
#include "client.h"

#include <errno.h>

#define CACHE_LINE 64 /* the daemon's threads write neighbouring ranges at once */

/* Whether at least `count` frames' replies are still to be received. A fatal line can make `answered` the
 * greater. */
static bool outstanding(const framestat_client *client, size_t count)
{
    return client->sent + client->inbox.lines >= client->answered + count;
}

int framestat_use_arrays(framestat_client *client, size_t size, size_t frames)
{
    if (size && !frames)
        return -EINVAL;
    if (client->arrays.memory && (client->uncounted || outstanding(client, 1)))
        return -EBUSY;
    fs_buffer_detach(&client->arrays, client);
    return size ? fs_buffer_attach(&client->arrays, client, size, CACHE_LINE, frames + 1) : 0;
}

const void *framestat_arrays(const framestat_client *client)
{
    return client->arrays.memory;
}

int fs_arrays_admit(const framestat_client *client)
{
    if (!client->arrays.memory)
        return 0;
    return client->uncounted ? -EBUSY : outstanding(client, client->arrays.parts - 1) ? -ENOBUFS : 0;
}

void fs_arrays_write_field(framestat_client *client)
{
    const struct fs_buffer *arrays = &client->arrays;
    if (!arrays->memory)
        return;
    fs_outbox_number(&client->outbox, ",\"arrays\":{\"buffer\":", arrays->number);
    fs_outbox_number(&client->outbox, ",\"offset\":", client->sent % arrays->parts * arrays->spacing);
    fs_outbox_number(&client->outbox, ",\"size\":", arrays->spacing);
    fs_outbox_text(&client->outbox, ",\"spill\":true}");
}
