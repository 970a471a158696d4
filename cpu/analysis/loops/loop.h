/* What the loops share. FS_SET is the name of the instruction set that they are being built for. */
#pragma once

#include "cpu/analysis/kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define JOIN(name, set) name##_##set
#define NAME_FOR(name, set) JOIN(name, set)
#define FOR_THIS_SET(name) NAME_FOR(name, FS_SET)

FS_ANALYSIS_INLINE void prefetch_bytes(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += FS_CACHE_LINE)
        fs_prefetch((const uint8_t *)start + at);
}

/* Fetches what lies ahead of `count` samples from `x`. */
FS_ANALYSIS_INLINE void prefetch_samples(enum fs_sample sample, const struct fs_row *row, size_t x,
                                         size_t count)
{
    prefetch_bytes(row->ahead + x * fs_sample_bytes(sample), count * fs_sample_bytes(sample));
}

FS_ANALYSIS_INLINE bool is_finite(float value)
{
    return __builtin_fabsf(value) <= FLT_MAX;
}

/* A sample, by way of 32 bits where it fits, because only AVX-512 converts wider integers. */
FS_ANALYSIS_INLINE double double_at(enum fs_sample sample, const uint8_t *samples, size_t x)
{
    const struct fs_row row = {.samples = samples};
    if (fs_sample_is_float(sample))
        return fs_row_real(&row, x);
    if (fs_samples[sample].largest <= INT32_MAX)
        return (int32_t)fs_row_whole(sample, &row, x);
    return (int32_t)(fs_row_key(sample, &row, x) ^ 0x80000000U) + 0x1p31;
}

FS_ANALYSIS_INLINE uint32_t key_at(enum fs_sample sample, const uint8_t *samples, size_t x)
{
    return fs_row_key(sample, &(struct fs_row){.samples = samples}, x);
}

FS_ANALYSIS_INLINE float float_at(enum fs_sample sample, const uint8_t *samples, size_t x)
{
    const struct fs_row row = {.samples = samples};
    if (fs_sample_is_float(sample))
        return fs_row_real(&row, x);
    return fs_samples[sample].largest <= INT32_MAX ? (float)(int32_t)fs_row_whole(sample, &row, x)
                                                   : (float)double_at(sample, samples, x);
}
