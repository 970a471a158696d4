/* From a frame's figures to its faults. */
#pragma once

#include "health/health.h"

struct fs_verdict {
    uint32_t faults; /* conditions, but never FS_CONDITION_REPEATED */
    int64_t traced;  /* for how long this spell of darkness has shown a trace of the scene */
};

/* Turns the last frame's verdict into this one's. `usual_white` is the learned scene's, and `step` the
 * microseconds between the two frames. */
void fs_verdict_update(struct fs_verdict *verdict, const double figures[FS_HEALTH_FIGURES],
                       double usual_white, int64_t step);
