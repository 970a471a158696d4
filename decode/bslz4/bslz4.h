/* A bitshuffle-LZ4 chunk to pixels, with liblz4. Failures are FS_BAD_FRAME, or FS_INTERNAL if memory ran out.
 * Everything here is safe on bytes that a client changes meanwhile. */
#pragma once

#include "decode/bslz4/layout.h"
#include "stats/error.h"
#include "stats/frame.h"

struct fs_bslz4_shape {
    struct fs_bslz4_layout layout;
    uint64_t decoder_bytes; /* the most that the decoder will allocate */
    uint64_t cost;          /* nanoseconds to decode on one core, within a factor of about 3 */
};

/* 1, 2 or 4, or 0 if no chunk can hold this format. */
static inline unsigned fs_bslz4_sample_bytes(const struct fs_format *format)
{
    bool suits =
        format->colour == FS_MONO && format->components[0].pitch == 1 && !fs_coding_is_packed(format->coding);
    return suits ? fs_sample_bytes(fs_coding_sample(format->coding)) : 0;
}

/* Checks the chunk's header against a frame with tight rows, quickly enough for an event loop. */
bool fs_bslz4_probe(const uint8_t *chunk, size_t bytes, const struct fs_frame *frame,
                    struct fs_bslz4_shape *shape, struct fs_error *error);

/* Writes fs_frame_bytes() of pixels, at any address. */
bool fs_bslz4_decode(const uint8_t *chunk, size_t bytes, const struct fs_bslz4_shape *shape, uint8_t *pixels,
                     struct fs_error *error);
