/* JPEG to pixels, with libjpeg-turbo. Failures are FS_BAD_FRAME, or FS_INTERNAL if memory ran out. */
#pragma once

#include "stats/error.h"
#include "stats/frame.h"

#define FS_MAX_WARNING 200
/* Each scan passes over the whole picture, however few bytes it has. Encoders write about ten. */
#define FS_MAX_JPEG_SCANS 100

struct fs_jpeg_shape {
    struct fs_frame frame;  /* tight gray8, or rgb24 where colour is wanted and there is some */
    uint64_t decoder_bytes; /* the most that the decoder will allocate */
    uint64_t cost;          /* nanoseconds to decode on one core, within a factor of about 3 */
};

/* Finds the size and kind from the markers, quickly enough for an event loop. It allocates nothing, and is
 * safe on bytes that a client changes meanwhile. */
bool fs_jpeg_probe(const uint8_t *jpeg, size_t bytes, bool colour, struct fs_jpeg_shape *shape,
                   struct fs_error *error);

/* Writes fs_frame_bytes(&shape->frame) of pixels, and fails if the JPEG doesn't have that shape. `warning`
 * tells of a second frame, a missing end marker or libjpeg's first lesser complaint, or is left empty. */
bool fs_jpeg_decode(const uint8_t *jpeg, size_t bytes, const struct fs_jpeg_shape *shape, uint8_t *pixels,
                    char warning[FS_MAX_WARNING], struct fs_error *error);
