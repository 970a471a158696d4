/* Seeded random settings. Their levels are often samples of the plane, so that ties are tested. */
#pragma once

#include "tests/unit/cpu/expected.h"
#include "tests/unit/cpu/random_frame.h"

/* `valid`, `mask` and the filters, for a plane as it was sent. References are named after their roles. */
void fs_random_filters(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                       bool keep_size, struct fs_settings *settings);

/* The statistics, their settings and the regions, for a plane after filters. */
void fs_random_statistics(uint64_t *state, const struct fs_scene *scene, const struct fs_expected *plane,
                          struct fs_settings *settings);

/* A rectangle, an ellipse or a polygon that mostly meets a frame of this size. */
void fs_random_outline(uint64_t *state, uint32_t width, uint32_t height, struct fs_outline *outline);
