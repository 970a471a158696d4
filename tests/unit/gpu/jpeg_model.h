/* The card's JPEG decoder on one host thread: the kernels' own bit-level code, in the same rounds. Each array
 * is allocated apart and exactly, so that a sanitizer sees any access outside it. */
#pragma once

#include "gpu/jpeg/header.h"

enum fs_jpeg_verdict {
    FS_JPEG_DECODED,
    FS_JPEG_BAD_HEADER,
    FS_JPEG_BAD_MARKERS,
    FS_JPEG_SLOW,
    FS_JPEG_BAD_SYMBOLS,
    FS_JPEG_OVERFLOW,
    FS_JPEG_VERDICTS,
};

struct fs_jpeg_effort {
    uint64_t spans, walks; /* the second, until they are synchronised */
};

/* Aborts if the model decodes a JPEG, but libjpeg gives other pixels or any message. Pictures of more than
 * `most_pixels` count as bad headers. */
enum fs_jpeg_verdict fs_jpeg_model_check(const uint8_t *jpeg, size_t size, uint64_t most_pixels,
                                         struct fs_jpeg_effort *effort);
