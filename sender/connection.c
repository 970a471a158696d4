#include "sender/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sender/settings.h"

int fs_sender_connection_open(struct fs_sender_connection *connection, const char *path,
                              struct fs_slots *slots)
{
    *connection = (struct fs_sender_connection){.slots = slots};
    int error = framestat_try_connect(&connection->client, path);
    return error == -EAGAIN ? -ETIMEDOUT : error;
}

void fs_sender_connection_close(struct fs_sender_connection *connection)
{
    framestat_close(connection->client);
    framestat_layout_destroy(connection->described);
    cJSON_Delete(connection->settings);
}

int fs_sender_connection_set(struct fs_sender_connection *connection, cJSON *settings)
{
    char *text = fs_sender_settings_print(settings, connection->settings);
    int error = text ? framestat_set(connection->client, text) : -ENOMEM;
    free(text);
    cJSON_Delete(error ? settings : connection->settings);
    if (!error)
        connection->settings = settings;
    return error;
}

bool fs_sender_layouts_equal(const struct fs_sender_layout *a, const struct fs_sender_layout *b)
{
    return strcmp(a->format, b->format) == 0 && a->width == b->width && a->height == b->height &&
           a->planes == b->planes && memcmp(a->offsets, b->offsets, sizeof a->offsets) == 0 &&
           memcmp(a->strides, b->strides, sizeof a->strides) == 0;
}

static int describe(framestat_layout **described, const struct fs_sender_layout *layout)
{
    int error = framestat_layout_create(described, layout->format, layout->width, layout->height,
                                        layout->planes == 1 ? layout->strides[0] : 0);
    if (error || layout->planes <= 1)
        return error;
    return framestat_layout_set_planes(*described, layout->planes, layout->offsets, layout->strides);
}

static int prepare_header(struct fs_sender_connection *connection, const struct fs_sender_frame *frame)
{
    int error = 0;
    if (!connection->described || !fs_sender_layouts_equal(&connection->layout, &frame->layout)) {
        framestat_layout_destroy(connection->described);
        connection->layout = frame->layout;
        error = describe(&connection->described, &frame->layout);
    }
    if (!error && frame->timed)
        error = framestat_next_captured(connection->client, frame->captured_us);
    return error ? error : framestat_next_number(connection->client, frame->number);
}

/* Leaves `*attachment` alone if there is no room for another. */
static int attach(struct fs_sender_connection *connection, const struct fs_place *place,
                  struct fs_sender_attachment *attachment)
{
    for (size_t i = 0; i < connection->attachment_count; i++) {
        if (connection->attachments[i].arena == place->arena) {
            *attachment = connection->attachments[i];
            return 0;
        }
    }
    if (connection->attachment_count == FS_CONNECTION_BUFFERS)
        return 0;
    int error = framestat_attach(connection->client, place->memfd, &attachment->buffer);
    if (error && error != -EREMOTEIO)
        return error;
    attachment->arena = place->arena;
    attachment->refused = error;
    connection->attachments[connection->attachment_count++] = *attachment;
    return 0;
}

int fs_sender_connection_send(struct fs_sender_connection *connection, const struct fs_sender_frame *frame)
{
    struct fs_place place = {0};
    struct fs_sender_attachment attachment = {.refused = true};
    int error =
        fs_slots_find(connection->slots, frame->pixels, &place) ? attach(connection, &place, &attachment) : 0;
    if (!error)
        error = prepare_header(connection, frame);
    if (error)
        return error;
    if (attachment.refused)
        return framestat_send(connection->client, connection->described, frame->pixels, frame->size, NULL);
    return framestat_submit(connection->client, connection->described, attachment.buffer, place.offset,
                            frame->size, NULL, FRAMESTAT_MORE);
}

int fs_sender_connection_trim(struct fs_sender_connection *connection)
{
    int error = 0;
    for (size_t i = connection->attachment_count; i-- && !error;) {
        struct fs_sender_attachment *attachment = &connection->attachments[i];
        if (fs_slots_has_arena(connection->slots, attachment->arena))
            continue;
        if (!attachment->refused)
            error = framestat_detach(connection->client, attachment->buffer);
        *attachment = connection->attachments[--connection->attachment_count];
    }
    return error;
}
