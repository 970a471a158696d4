/* Which samples of a plane `valid`, `mask` and earlier steps leave out. A float that isn't finite is in no
 * total either, but it is not *excluded*: `median3` heals it. */
#pragma once

#include "stats/reference.h"

/* Sample (x, y) of a plane stands for the frame's pixel (x + step_x × its x, y + step_y × its y), and takes
 * that pixel's value from a reference. */
struct fs_positions {
    uint32_t x, y, step_x, step_y;
};

/* A byte in scratch for each sample, at `offset + y * stride + x * pitch`: 1 if it is excluded, else 0. What
 * a step writes has a pitch of 1, and is aligned and padded like its plane. */
struct fs_marks {
    uint64_t offset, stride;
    uint32_t pitch; /* 0 if there are none */
};

/* It has either marks, or a range and a mask. A marked sample is 0 in its plane, or NaN if that has floats.
 */
struct fs_exclusion {
    bool ranged;
    uint32_t low_key, high_key; /* a sample that isn't NaN is excluded if its key is outside these */
    const struct fs_reference *mask;
    struct fs_marks marks;
};

static inline bool fs_excludes(const struct fs_exclusion *exclusion)
{
    return exclusion->ranged || exclusion->mask || exclusion->marks.pitch;
}

/* Where the reference's value for sample (x, y) lies among its values. */
FS_INLINE size_t fs_reference_index(const struct fs_positions *positions, uint32_t reference_width,
                                    uint32_t x, uint32_t y)
{
    return (size_t)(positions->y + y * positions->step_y) * reference_width + positions->x +
           (size_t)x * positions->step_x;
}
