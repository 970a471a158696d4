/* The samples that an engine should measure, worked out from the frame and the settings without a plan. */
#pragma once

#include "stats/frame.h"
#include "stats/settings.h"

struct fs_expected {
    enum fs_sample sample;
    size_t width, height;
    int64_t x, y, step_x, step_y; /* the first sample's position, and their spacing */
    double *values;               /* tight rows; not finite where a sample is left out */
    bool *excluded;               /* by `valid`, `mask` or `correct`, or in a region by its outline */
    bool excludes;                /* one of those is in force */
    bool doubtful;                /* the order in which a row is added up would change a value */
};

struct fs_inputs {
    const struct fs_frame *frame;
    const uint8_t *pixels;
    const struct fs_settings *settings;
    const struct fs_reference_finder *finder;
};

uint32_t fs_expected_channels(const struct fs_inputs *inputs);

/* A channel as it was sent, and after `valid`, `mask` and the filters. */
struct fs_expected fs_expected_sent(const struct fs_inputs *inputs, uint32_t channel);
struct fs_expected fs_expected_filtered(const struct fs_inputs *inputs, uint32_t channel);

/* A copy of the samples in an outline's bounds. Only those outside the outline are marked `excluded`. */
struct fs_expected fs_expected_region(const struct fs_expected *plane, const struct fs_outline *outline);

void fs_expected_free(struct fs_expected *plane);

/* Whether the pixel's centre is inside the ellipse or polygon, as docs/statistics.md defines them. */
bool fs_expected_inside(const struct fs_outline *outline, int64_t x, int64_t y);

/* The reference's value at the position of sample (x, y). */
static inline double fs_expected_operand(const struct fs_expected *plane,
                                         const struct fs_reference *reference, size_t x, size_t y)
{
    return reference
        ->values[(plane->y + y * plane->step_y) * reference->width + plane->x + x * plane->step_x];
}

static inline double fs_expected_at(const struct fs_expected *plane, size_t x, size_t y)
{
    return plane->values[y * plane->width + x];
}
