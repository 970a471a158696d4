/* What a stream has learned, and what it remembers of its last frame. */
#pragma once

#include "health/mean.h"
#include "health/verdict.h"

/* Times are microseconds of healthy frames. */
struct fs_scene {
    struct fs_grid grid; /* zeros before the first frame */
    struct fs_mean mean;
    bool learned;
    bool changed;    /* it was learned or forgotten since it was saved */
    uint32_t views;  /* in the mean, while it is being learned */
    int64_t age;     /* since learning began, and then since it was learned or saved */
    int64_t pending; /* since the last view that went into the mean */

    struct {
        bool seen;
        struct fs_verdict verdict;
        int64_t time;
        uint64_t fingerprint;
    } last;
};
