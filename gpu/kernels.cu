/* The table through which the host, which is C, launches the plain kernels. */
#include "gpu/filters.cuh"
#include "gpu/median.cuh"
#include "gpu/scale_check.cuh"
#include "gpu/scan.cuh"
#include "gpu/tally.cuh"

static_assert(FS_U8 == 0 && FS_U16 == 1 && FS_F32 == 2 && FS_S16 == 3 && FS_SAMPLE_TYPES == 6,
              "the columns below are in the order of the sample types");

// clang-format off
#define PLAIN(kernel) (const void *)kernel<uint8_t>, (const void *)kernel<uint16_t>, (const void *)kernel<float>

const void *const fs_gpu_kernels[FS_GPU_KERNELS][FS_SAMPLE_TYPES] = {
    {PLAIN(gather), (const void *)gather<uint16_t>, (const void *)gather<uint32_t>, (const void *)gather<uint32_t>},
    {PLAIN(median3)},
    {PLAIN(subtract_row_mean)},
    {PLAIN(scan)},
    {NULL, NULL, (const void *)scan_interleaved},
    {PLAIN(scan_all)},
    {PLAIN(fold)},
    {PLAIN(histogram)},
    {PLAIN(count_digits)},
    {(const void *)pick_digits, (const void *)pick_digits, (const void *)pick_digits},
    {NULL, (const void *)check_scale},
};
// clang-format on
