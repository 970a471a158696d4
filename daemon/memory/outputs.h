/* The ranges of attached buffers that a frame's results are written to. Both lie clear of the frame itself
 * and of each other. */
#pragma once

#include "daemon/memory/attachments.h"

struct fs_outputs {
    uint8_t *image; /* NULL without `out` */
    uint8_t
        *arrays_buffer; /* the start of the buffer; NULL without `arrays`, or if they spill into the line */
};

/* `array_bytes` counts from the offset that the header gives. */
bool fs_outputs_find(struct fs_outputs *outputs, const struct fs_attachments *attachments,
                     const struct fs_header *header, uint64_t image_bytes, uint64_t array_bytes,
                     struct fs_error *error);
