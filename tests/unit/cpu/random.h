/* Seeded random numbers, and memory for tests. */
#pragma once

#include "stats/util.h"

#include <err.h>
#include <stdlib.h>

#define FS_ONE_OF(state, choices) ((choices)[fs_random_in(state, 0, FS_COUNT(choices) - 1)])

static inline uint64_t fs_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U; /* SplitMix64 */
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    return mixed ^ mixed >> 31;
}

/* From `low` to `high`, both included. */
static inline uint32_t fs_random_in(uint64_t *state, uint32_t low, uint32_t high)
{
    return low + fs_random(state) % ((uint64_t)high - low + 1);
}

static inline int32_t fs_random_signed(uint64_t *state, int32_t low, int32_t high)
{
    return low + (int64_t)fs_random_in(state, 0, (int64_t)high - low);
}

static inline bool fs_one_in(uint64_t *state, uint32_t count)
{
    return fs_random(state) % count == 0;
}

static inline double fs_random_fraction(uint64_t *state)
{
    return (double)(fs_random(state) >> 11) * 0x1p-53;
}

/* Zeros; exits if memory runs out. */
static inline void *fs_test_memory(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        err(EXIT_FAILURE, "calloc");
    return memory;
}
