/* Seeded random frames: their geometry, their bytes, and references to go with them. */
#pragma once

#include "stats/frame.h"
#include "stats/reference.h"

enum fs_role { FS_ROLE_MASK, FS_ROLE_DARK, FS_ROLE_FLAT, FS_ROLE_LABELS, FS_ROLES };

extern const char *const fs_role_names[FS_ROLES];

/* What a frame shows. Most of its samples lie from `low` to `low + span`. */
struct fs_scene {
    const char *format, *pattern;
    double low, span;
    struct fs_frame frame;
};

void fs_random_size(uint64_t *state, uint32_t *width, uint32_t *height);

/* Chooses all but the pattern. */
struct fs_scene fs_random_scene(uint64_t *state, uint32_t width, uint32_t height);

/* fs_frame_bytes() of them, to be freed. Sets the scene's `pattern`. */
uint8_t *fs_random_pixels(uint64_t *state, struct fs_scene *scene);

/* Its `values` are to be freed. */
struct fs_reference fs_random_reference(uint64_t *state, const struct fs_scene *scene, enum fs_role role);
