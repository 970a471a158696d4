#include "health/verdict.h"

#include <math.h>

#define LIMITED_BLACK (16.0 / 255)

/* A condition starts past `raise` and lasts until `clear`. A figure that hovered at a single limit would keep
 * restarting the alarm's timer, and let the scene learn the fault. */
struct limit {
    double raise, clear;
};

static const struct limit least_light = {0.08, 0.09};
static const struct limit most_white = {0.66, 0.6};
static const struct limit most_shadows = {0.79, 0.75};
static const struct limit least_match = {0.33, 0.4};
static const struct limit least_focus = {0.5, 0.6};
static const struct limit least_trace = {0.15, 0.2};
static const struct limit most_grain = {0.015, 0.01};
#define NO_FOCUS 0.15
#define GLARE 0.25 /* more of the picture is white than was learned */

static double limit_for(const struct fs_verdict *last, enum fs_condition condition, struct limit limit)
{
    return last->faults & 1U << condition ? limit.clear : limit.raise;
}

/* A camera that is covered turns up its gain, and shows noise without a trace of the scene. So does night in
 * the end, but the scene fades first. */
static bool is_covered(struct fs_verdict *last, const double *figures)
{
    double trace = limit_for(last, FS_CONDITION_SCENE_CHANGE, least_trace);
    last->faded |= figures[FS_HEALTH_MATCH] >= trace;
    return !last->faded && figures[FS_HEALTH_MATCH] < trace &&
           figures[FS_HEALTH_GRAIN] > limit_for(last, FS_CONDITION_SCENE_CHANGE, most_grain);
}

/* Each fault also spoils the figures that are tested after its own. NaN passes every test. */
static uint32_t find_faults(struct fs_verdict *last, const double *figures, double usual_white)
{
    /* Nothing tells the range, so black is at the shadows, up to that of limited range. */
    double light = figures[FS_HEALTH_HIGHLIGHTS] - fmin(figures[FS_HEALTH_SHADOWS], LIMITED_BLACK);
    if (light < limit_for(last, FS_CONDITION_DARK, least_light))
        return 1U << FS_CONDITION_DARK | (is_covered(last, figures) ? 1U << FS_CONDITION_SCENE_CHANGE : 0);
    last->faded = false;

    if (figures[FS_HEALTH_WHITE] > limit_for(last, FS_CONDITION_BRIGHT, most_white) ||
        figures[FS_HEALTH_SHADOWS] > limit_for(last, FS_CONDITION_BRIGHT, most_shadows))
        return 1U << FS_CONDITION_BRIGHT;

    bool changed = figures[FS_HEALTH_MATCH] < limit_for(last, FS_CONDITION_SCENE_CHANGE, least_match);
    bool blurred = figures[FS_HEALTH_FOCUS] < limit_for(last, FS_CONDITION_BLURRED, least_focus);
    /* A lens that is far out of focus leaves only a trace of the scene, but all of that is soft. */
    if (figures[FS_HEALTH_FOCUS] < NO_FOCUS &&
        figures[FS_HEALTH_MATCH] >= limit_for(last, FS_CONDITION_SCENE_CHANGE, least_trace))
        changed = false;
    if ((changed || blurred) && figures[FS_HEALTH_WHITE] > usual_white + GLARE)
        return 1U << FS_CONDITION_BRIGHT;
    return changed ? 1U << FS_CONDITION_SCENE_CHANGE : blurred ? 1U << FS_CONDITION_BLURRED : 0;
}

void fs_verdict_update(struct fs_verdict *verdict, const double figures[FS_HEALTH_FIGURES],
                       double usual_white)
{
    verdict->faults = find_faults(verdict, figures, usual_white);
}
