#include "health/verdict.h"

#include <math.h>

#define DARK (1U << FS_CONDITION_DARK)
#define BRIGHT (1U << FS_CONDITION_BRIGHT)
#define BLURRED (1U << FS_CONDITION_BLURRED)
#define CHANGED (1U << FS_CONDITION_SCENE_CHANGE)

/* A fault starts past `raise` and lasts until `clear`. A figure that hovered at a single limit would keep
 * restarting the alarm's timer, and let the scene learn the fault. NaN is past no limit. */
struct limit {
    uint32_t fault;
    double raise, clear;
};

static const struct limit least_highlights = {DARK, 0.08, 0.09};
static const struct limit least_brightness = {DARK, 0.045, 0.05};
static const struct limit most_white = {BRIGHT, 0.66, 0.6};
static const struct limit most_shadows = {BRIGHT, 0.79, 0.75};
static const struct limit least_match = {CHANGED, 0.33, 0.4};
static const struct limit least_trace = {CHANGED, 0.15, 0.2};
static const struct limit least_focus = {BLURRED, 0.5, 0.6};

#define LIMITED_BLACK (16.0 / 255)
#define UNDERSHOOT (2.5 / 255)
#define GAIN_NOISE 0.015
#define NO_FOCUS 0.15
#define GLARE 0.25          /* this much more of the picture is white than usual */
#define FADING_TIME 2000000 /* an encoder leaves a ghost of the scene for less than this */

static double limit_for(const struct fs_verdict *last, struct limit limit)
{
    return last->faults & limit.fault ? limit.clear : limit.raise;
}

/* Nothing says whether the range is full or limited, but the shadows are no darker than black. */
static bool is_dark(const struct fs_verdict *last, const double *figures)
{
    double shadows = figures[FS_HEALTH_SHADOWS];
    double black = shadows > LIMITED_BLACK - UNDERSHOOT ? LIMITED_BLACK : 0;
    return figures[FS_HEALTH_HIGHLIGHTS] - fmin(shadows, LIMITED_BLACK) < limit_for(last, least_highlights) ||
           figures[FS_HEALTH_BRIGHTNESS] - black < limit_for(last, least_brightness);
}

/* A camera that is covered turns up its gain, and shows noise without a trace of the scene. So does night in
 * the end, but the scene fades first. An encoder that is short of bits smooths the noise out of many frames.
 */
static bool is_covered(const struct fs_verdict *last, const double *figures)
{
    return last->traced < FADING_TIME && figures[FS_HEALTH_MATCH] < limit_for(last, least_trace) &&
           (figures[FS_HEALTH_GRAIN] > GAIN_NOISE || last->faults & CHANGED);
}

/* Each fault also spoils the figures that are tested after its own. */
static uint32_t find_faults(const struct fs_verdict *last, const double *figures, double usual_white)
{
    if (is_dark(last, figures))
        return is_covered(last, figures) ? DARK | CHANGED : DARK;
    double white = figures[FS_HEALTH_WHITE], match = figures[FS_HEALTH_MATCH],
           focus = figures[FS_HEALTH_FOCUS];
    if (white > limit_for(last, most_white) || figures[FS_HEALTH_SHADOWS] > limit_for(last, most_shadows))
        return BRIGHT;

    /* A lens that is far out of focus leaves only a trace of the scene, and all of that is soft. */
    bool changed = match < limit_for(last, focus < NO_FOCUS ? least_trace : least_match);
    if (!changed && !(focus < limit_for(last, least_focus)))
        return 0;
    return white > usual_white + GLARE ? BRIGHT : changed ? CHANGED : BLURRED;
}

void fs_verdict_update(struct fs_verdict *verdict, const double figures[FS_HEALTH_FIGURES],
                       double usual_white, int64_t step)
{
    verdict->faults = find_faults(verdict, figures, usual_white);
    if (!(verdict->faults & DARK))
        verdict->traced = 0;
    else if (figures[FS_HEALTH_MATCH] >= limit_for(verdict, least_trace))
        verdict->traced += step;
}
