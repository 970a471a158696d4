/* Predicts when a periodic camera will send its next frame. Times are in microseconds. */
#pragma once

#include <stdint.h>

/* How early or late a frame may be and still count as on time. */
#define FS_PREDICTOR_TOLERANCE 150

/* It starts as all zeros. */
struct fs_predictor {
    uint64_t last, expected;
    double interval;
    unsigned confidence;
};

/* Notes a frame, and returns when the next is due, or 0 if that can't be predicted. */
uint64_t fs_predictor_note(struct fs_predictor *predictor, uint64_t now);
