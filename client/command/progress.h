/* A progress bar on standard error. It appears only on a terminal, and only once the work proves long. */
#pragma once

#include "stats/util.h"

struct fs_progress {
    uint64_t done, total; /* bytes; the total is 0 if it is unknown */
    uint64_t frames;
    double began, next_draw;
    bool shown;
};

void fs_progress_init(struct fs_progress *progress, uint64_t total);
void fs_progress_draw(struct fs_progress *progress);

/* Makes way for other text on the terminal. */
void fs_progress_hide(struct fs_progress *progress);
