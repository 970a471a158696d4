/* Frame headers: the JSON kind, and the checks that containers share with it. */
#pragma once

#include "protocol/requests/request.h"

#define FS_ALL_FRAMES UINT64_MAX

/* The format that a connection named last, which saves searching the table for every frame. */
struct fs_named_format {
    char name[32];
    struct fs_frame frame;
};

/* Makes it the header of one frame, with no id, whose bytes follow. */
void fs_header_clear(struct fs_header *header);

/* Fills a cleared header; `frames` may be FS_ALL_FRAMES, and then JPEGs need no `size`. The error is fatal
 * unless the line names a buffer. */
bool fs_header_read(struct fs_header *header, const struct fs_request *request, struct fs_named_format *last,
                    uint64_t frame_bytes, struct fs_error *error);

/* Gives the sides to a container's frame, whose format is set, and works out `size`. Errors are fatal. */
bool fs_header_set_sides(struct fs_header *header, uint64_t width, uint64_t height, uint64_t frame_bytes,
                         struct fs_error *error);
