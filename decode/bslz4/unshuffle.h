/* A block's bit planes to its samples. */
#pragma once

#include "stats/util.h"

/* `bytes` is that of a multiple of 8 samples, each of 1, 2 or 4. */
typedef void fs_unshuffler(const uint8_t *planes, size_t bytes, unsigned sample_bytes, uint8_t *samples);

fs_unshuffler fs_unshuffle_plain, fs_unshuffle_avx2;

static inline fs_unshuffler *fs_best_unshuffler(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return fs_unshuffle_avx2;
#endif
    return fs_unshuffle_plain;
}
