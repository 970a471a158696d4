/* From the numbers in settings to the keys of samples. */
#pragma once

#include "stats/totals.h"

/* The key of the largest sample that isn't above `value`. For integers it may be -1. */
static inline int64_t fs_key_at_most(enum fs_sample sample, double value)
{
    const struct fs_sample_type *type = &fs_samples[sample];
    if (!type->is_float)
        return (int64_t)(fmax(type->least - 1, fmin(floor(value), type->largest)) - type->least);
    float rounded = isinf(value) ? (float)value : (float)fmax(type->least, fmin(value, type->largest));
    rounded = rounded > value ? nextafterf(rounded, -INFINITY) : rounded;
    return fs_float_key(rounded == 0 ? 0 : rounded); /* +0 has a greater key than -0, but isn't above it */
}

/* The key of the least sample that isn't below `value`. For integers it may be one past the largest. */
static inline int64_t fs_key_at_least(enum fs_sample sample, double value)
{
    if (fs_sample_is_float(sample))
        return UINT32_MAX - fs_key_at_most(sample, -value); /* negating a float inverts its key */
    return fs_key_at_most(sample, ceil(value) - 1) + 1;
}
