/* The table through which the host, which is C, launches the kernels. */
#include "gpu/filters.cuh"
#include "gpu/median.cuh"
#include "gpu/scan.cuh"
#include "gpu/tally.cuh"

// clang-format off
#define GATHER(name, Type, ...)       (const void *)gather<Type>,
#define MEDIAN3(name, Type, ...)      (const void *)median3<Type>,
#define SUBTRACT(name, Type, ...)     (const void *)subtract_row_mean<Type>,
#define SCAN(name, Type, ...)         (const void *)scan<Type>,
#define INTERLEAVED(name, ...)        FS_##name == FS_F32 ? (const void *)scan_interleaved : NULL,
#define SCAN_ALL(name, Type, ...)     (const void *)scan_all<Type>,
#define FOLD(name, Type, ...)         (const void *)fold<Type>,
#define HISTOGRAM(name, Type, ...)    (const void *)histogram<Type>,
#define COUNT_DIGITS(name, Type, ...) (const void *)count_digits<Type>,
#define PICK_DIGITS(name, Type, ...)  (const void *)pick_digits<Type>,

const void *const fs_gpu_kernels[FS_GPU_KERNELS][FS_SAMPLE_TYPES] = {
    {FS_SAMPLES(GATHER)},
    {FS_SAMPLES(MEDIAN3)},
    {FS_SAMPLES(SUBTRACT)},
    {FS_SAMPLES(SCAN)},
    {FS_SAMPLES(INTERLEAVED)},
    {FS_SAMPLES(SCAN_ALL)},
    {FS_SAMPLES(FOLD)},
    {FS_SAMPLES(HISTOGRAM)},
    {FS_SAMPLES(COUNT_DIGITS)},
    {FS_SAMPLES(PICK_DIGITS)},
};
// clang-format on
