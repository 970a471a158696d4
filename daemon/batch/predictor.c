#include "daemon/batch/predictor.h"

#include <math.h>

#define MOST_TRUST 6
#define ENOUGH_TRUST 2

uint64_t fs_cadence_note(struct fs_cadence *cadence, uint64_t now)
{
    double lateness = (double)now - (double)cadence->expected, gap = (double)(now - cadence->last);
    cadence->last = now;
    if (fabs(lateness) <= FS_CADENCE_TOLERANCE) {
        /* Small corrections, so that one frame's jitter doesn't become the next one's error. */
        cadence->trust += cadence->trust < MOST_TRUST;
        cadence->interval = fmax(cadence->interval + lateness / 16, 1);
        cadence->expected = (uint64_t)((double)cadence->expected + lateness / 4 + cadence->interval);
    } else if (cadence->trust) {
        /* A frame was held up or left out, but the camera probably keeps its beat. */
        cadence->trust--;
        double beats = floor((lateness + FS_CADENCE_TOLERANCE) / cadence->interval) + 1;
        cadence->expected += (uint64_t)(fmax(beats, 0) * cadence->interval);
    } else {
        cadence->interval = fmax(gap, 1);
        cadence->expected = now + (uint64_t)gap;
    }
    return cadence->trust >= ENOUGH_TRUST ? cadence->expected : 0;
}
