/* The derivations that the table of statistics names. */
#pragma once

#include "stats/statistics.h"

fs_derivation fs_derive_count, fs_derive_sum, fs_derive_mean, fs_derive_stddev, fs_derive_min, fs_derive_max,
    fs_derive_percentiles, fs_derive_centroid, fs_derive_sharpness, fs_derive_motion;

static inline struct fs_value fs_whole(uint64_t whole)
{
    return (struct fs_value){.kind = FS_VALUE_WHOLE, .whole = whole};
}

static inline struct fs_value fs_fraction(const struct fs_measured *measured, double real)
{
    return (struct fs_value){
        .kind = fs_sample_is_float(measured->plan->sample) ? FS_VALUE_REAL : FS_VALUE_FIXED, .real = real};
}
