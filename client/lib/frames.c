/* Frame headers, and frames sent by copy. */
#include "client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int framestat_layout_create(framestat_layout **layout, const char *format, unsigned width, unsigned height,
                            size_t stride)
{
    struct fs_outbox text = {0};
    fs_outbox_text(&text, "{");
    if (width || height) {
        fs_outbox_number(&text, "\"width\":", width);
        fs_outbox_number(&text, ",\"height\":", height);
        fs_outbox_text(&text, ",");
    }
    fs_outbox_string(&text, "\"format\":", format);
    if (stride)
        fs_outbox_number(&text, ",\"stride\":", stride);

    *layout = text.failed ? NULL : malloc(sizeof **layout + text.length);
    if (*layout) {
        (*layout)->length = text.length;
        memcpy((*layout)->header, text.data, text.length);
    }
    free(text.data);
    return *layout ? 0 : -ENOMEM;
}

void framestat_layout_destroy(framestat_layout *layout)
{
    free(layout);
}

void fs_begin_frame(framestat_client *client, const framestat_layout *layout, size_t size, const char *id)
{
    fs_outbox_bytes(&client->outbox, layout->header, layout->length);
    fs_outbox_number(&client->outbox, ",\"size\":", size);
    if (id)
        fs_outbox_string(&client->outbox, ",\"id\":", id);
}

int framestat_send(framestat_client *client, const framestat_layout *layout, const void *pixels, size_t size,
                   const char *id)
{
    int error = fs_admit(client);
    if (error)
        return error;
    fs_begin_frame(client, layout, size, id);
    fs_outbox_text(&client->outbox, "}");
    error = fs_outbox_end_line(&client->outbox);
    if (error)
        return error;
    client->sent++;
    return fs_transmit(client, pixels, size, -1);
}

int framestat_write(framestat_client *client, const void *bytes, size_t size)
{
    int error = fs_admit(client);
    if (error)
        return error;
    client->uncounted = true;
    return fs_transmit(client, bytes, size, -1);
}
