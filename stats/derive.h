/* The derivations that the table of statistics names, and what they share. */
#pragma once

#include "stats/statistics.h"

fs_derivation fs_derive_count, fs_derive_sum, fs_derive_mean, fs_derive_stddev, fs_derive_min, fs_derive_max,
    fs_derive_percentiles, fs_derive_sharpness, fs_derive_net, fs_derive_motion, fs_derive_centroid,
    fs_derive_peak, fs_derive_spots, fs_derive_beam;

/* Its magnitude fits 64 bits. */
static inline struct fs_value fs_whole(fs_int128 whole)
{
    return (struct fs_value){.kind = whole < 0 ? FS_VALUE_NEGATIVE : FS_VALUE_WHOLE,
                             .whole = (uint64_t)(whole < 0 ? -whole : whole)};
}

static inline struct fs_value fs_fraction(const struct fs_measured *measured, double real)
{
    return (struct fs_value){
        .kind = fs_sample_is_float(measured->plan->sample) ? FS_VALUE_REAL : FS_VALUE_FIXED, .real = real};
}

/* A sum of samples, exact for integers. */
struct fs_value fs_sum_value(const struct fs_measured *measured, union fs_total sum);

/* Null if the window has no sample that counts. */
struct fs_value fs_sample_value(const struct fs_measured *measured, uint32_t key);

/* The frame's pixels that some samples stand for, within the frame and the region. The samples end before
 * `right` and `bottom`. */
struct fs_value fs_box_value(const struct fs_measured *measured, uint64_t left, uint64_t top, uint64_t right,
                             uint64_t bottom);
