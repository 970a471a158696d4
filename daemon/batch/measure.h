/* What a lane does with a batch: it gives the engine a work for each frame to measure, and one more for each
 * recording that the frame goes to. */
#pragma once

#include "daemon/base/fault.h"
#include "daemon/batch/job.h"

struct fs_lane {
    struct fs_engine *engine;
    struct fs_pool *pool;
    struct fs_fault *fault;
    unsigned index;
};

/* Each job is `measured` afterwards, has an error as its line, or was declined and awaits decoding. Returns
 * how often the engine ran. */
unsigned fs_measure(const struct fs_lane *lane, struct fs_task **batch, size_t count);
