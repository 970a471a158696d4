/* Learns when a camera with a steady rate will send its next frame. Times are in microseconds. */
#pragma once

#include <stdint.h>

/* How early or late a frame may be and still count as on time. */
#define FS_CADENCE_TOLERANCE 150

/* All zeros knows nothing. */
struct fs_cadence {
    uint64_t last, expected;
    double interval;
    unsigned trust;
};

/* Notes a frame, and returns when the next is due, or 0 if there is no telling. */
uint64_t fs_cadence_note(struct fs_cadence *cadence, uint64_t now);
