/* Frame headers: layouts, and the next frame's own fields. */
#include "client.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int describe(struct fs_fields *fields, const char *format, unsigned width, unsigned height,
                    size_t stride)
{
    bool failed = ((width || height) && (fs_fields_set_whole(fields, "width", width) ||
                                         fs_fields_set_whole(fields, "height", height))) ||
                  fs_fields_set_string(fields, "format", format) ||
                  (stride && fs_fields_set_whole(fields, "stride", stride));
    return failed ? -ENOMEM : 0;
}

int framestat_layout_create(framestat_layout **layout, const char *format, unsigned width, unsigned height,
                            size_t stride)
{
    *layout = calloc(1, sizeof **layout);
    int error = *layout ? describe(&(*layout)->fields, format, width, height, stride) : -ENOMEM;
    if (error) {
        framestat_layout_destroy(*layout);
        *layout = NULL;
    }
    return error;
}

void framestat_layout_destroy(framestat_layout *layout)
{
    if (layout)
        fs_fields_destroy(&layout->fields);
    free(layout);
}

static int set_field(struct fs_fields *fields, const char *name, const char *json)
{
    /* The library writes these itself, or would lose count of the replies. */
    static const char *const reserved[] = {"op", "size", "id", "frames", "buffer", "offset", "arrays"};
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (strcmp(name, reserved[i]) == 0)
            return -EINVAL;
    return json && !*json ? -EINVAL : fs_fields_set(fields, name, json);
}

int framestat_layout_set_field(framestat_layout *layout, const char *name, const char *json)
{
    return set_field(&layout->fields, name, json);
}

int framestat_layout_set_full_scale(framestat_layout *layout, uint64_t full_scale)
{
    return full_scale ? fs_fields_set_whole(&layout->fields, "full_scale", full_scale)
                      : fs_fields_set(&layout->fields, "full_scale", NULL);
}

int framestat_layout_set_planes(framestat_layout *layout, size_t planes, const size_t *offsets,
                                const size_t *strides)
{
    if (!planes && (offsets || strides))
        return -EINVAL;
    struct fs_fields *fields = &layout->fields;
    bool failed = fs_fields_set_list(fields, "plane_offsets", offsets, planes) ||
                  fs_fields_set_list(fields, "plane_strides", strides, planes) ||
                  (strides && fs_fields_set(fields, "stride", NULL));
    return failed ? -ENOMEM : 0;
}

int framestat_layout_set_compression(framestat_layout *layout, const char *compression)
{
    return compression ? fs_fields_set_string(&layout->fields, "compression", compression)
                       : fs_fields_set(&layout->fields, "compression", NULL);
}

int framestat_next_field(framestat_client *client, const char *name, const char *json)
{
    return set_field(&client->next, name, json);
}

int framestat_next_number(framestat_client *client, uint64_t number)
{
    return fs_fields_set_whole(&client->next, "number", number);
}

int framestat_next_captured(framestat_client *client, int64_t microseconds)
{
    /* %f would follow the program's locale. */
    uint64_t magnitude = microseconds < 0 ? -(uint64_t)microseconds : (uint64_t)microseconds;
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%s%" PRIu64 ".%06" PRIu64, microseconds < 0 ? "-" : "",
             magnitude / 1000000, magnitude % 1000000);
    return fs_fields_set(&client->next, "captured", seconds);
}

int fs_admit_frame(const framestat_client *client)
{
    int error = fs_admit(client);
    return error ? error : fs_arrays_admit(client);
}

void fs_begin_frame(framestat_client *client, const framestat_layout *layout, size_t size, const char *id)
{
    fs_outbox_text(&client->outbox, "{");
    fs_fields_write(&layout->fields, &client->next, &client->outbox);
    fs_fields_write(&client->next, NULL, &client->outbox);
    fs_outbox_number(&client->outbox, "\"size\":", size);
    if (id)
        fs_outbox_string(&client->outbox, ",\"id\":", id);
    fs_arrays_write_field(client);
}

int fs_end_frame(framestat_client *client)
{
    fs_outbox_text(&client->outbox, "}");
    int error = fs_outbox_end_line(&client->outbox);
    if (error)
        return error;
    fs_fields_clear(&client->next);
    client->sent++;
    return 0;
}
