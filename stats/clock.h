#pragma once

#include <stdint.h>
#include <time.h>

#define FS_SECOND ((uint64_t)1000000)

static inline uint64_t fs_clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * FS_SECOND + now.tv_nsec / 1000;
}

/* Microseconds on a clock that is never set. */
static inline uint64_t fs_now(void)
{
    return fs_clock_us(CLOCK_MONOTONIC);
}

static inline struct timespec fs_timespec(uint64_t us)
{
    return (struct timespec){.tv_sec = (time_t)(us / FS_SECOND), .tv_nsec = (long)(us % FS_SECOND * 1000)};
}
