#include "daemon/batch/predictor.h"

#include <math.h>

#define MAX_CONFIDENCE 6
#define MIN_CONFIDENCE 2

uint64_t fs_predictor_note(struct fs_predictor *predictor, uint64_t now)
{
    double lateness = (double)now - (double)predictor->expected, gap = (double)(now - predictor->last);
    predictor->last = now;
    if (fabs(lateness) <= FS_PREDICTOR_TOLERANCE) {
        /* Small corrections, so that one frame's jitter doesn't become the next one's error. */
        predictor->confidence += predictor->confidence < MAX_CONFIDENCE;
        predictor->interval = fmax(predictor->interval + lateness / 16, 1);
        predictor->expected = (uint64_t)((double)predictor->expected + lateness / 4 + predictor->interval);
    } else if (predictor->confidence) {
        /* A frame was held up or left out, but the camera probably keeps its phase. */
        predictor->confidence--;
        double periods = floor((lateness + FS_PREDICTOR_TOLERANCE) / predictor->interval) + 1;
        predictor->expected += (uint64_t)(fmax(periods, 0) * predictor->interval);
    } else {
        predictor->interval = fmax(gap, 1);
        predictor->expected = now + (uint64_t)gap;
    }
    return predictor->confidence >= MIN_CONFIDENCE ? predictor->expected : 0;
}
