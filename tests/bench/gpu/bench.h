/* The GPU benchmarks. Each prints one line of JSON, and exits on a failure. */
#pragma once

#include "gpu/check.h"
#include "stats/engine.h"

#define BENCH_BYTES FS_GIB /* far more than any cache */

#define MUST(function, ...) bench_must(FS_CUDA(&bench_error, function, __VA_ARGS__))

extern _Thread_local struct fs_error bench_error;
extern const void *const bench_read_kernel;

_Noreturn void bench_exit(void);

static inline void bench_must(bool succeeded)
{
    if (!succeeded)
        bench_exit();
}

static inline void bench_require(bool holds, const char *complaint)
{
    fs_fail(&bench_error, FS_INTERNAL, "%s", complaint);
    bench_must(holds);
}

/* Pinned memory that holds BENCH_BYTES of noise, every word of which is a float from 0.5 to 1 if `floats`. */
const uint8_t *bench_noise(bool floats);

void bench_device_read(void);
void bench_device_copy(void);
void bench_npp_median(const struct fs_plan *plan);

/* With no statistics in the plan, the filters alone are timed. */
void bench_kernels(const struct fs_plan *plan, bool flat);

/* One lane on batches of `count` of the files in turn, whose paths are separated by spaces. */
void bench_decoder(const struct fs_plan *plan, enum fs_compression kind, size_t count, char *paths);

void bench_upload(double seconds);
void bench_streams(const struct fs_plan *plan, unsigned count, double seconds);
