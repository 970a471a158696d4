/* Small helpers that host code and kernels share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FS_INLINE static __host__ __device__ __forceinline__
#else
#define FS_INLINE static inline
#endif

typedef unsigned __int128 fs_uint128;
typedef __int128 fs_int128;

#define FS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FS_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define FS_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define FS_KIB ((uint64_t)1 << 10)
#define FS_MIB ((uint64_t)1 << 20)
#define FS_GIB ((uint64_t)1 << 30)

#define FS_CACHE_LINE 64

FS_INLINE uint64_t fs_ceil_div(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

FS_INLINE uint64_t fs_round_up(uint64_t value, uint64_t multiple)
{
    return fs_ceil_div(value, multiple) * multiple;
}
