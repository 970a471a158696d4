/* The table through which the host, which is C, launches the kernels. */
#include "gpu/filters.cuh"
#include "gpu/median.cuh"
#include "gpu/scan.cuh"
#include "gpu/tally.cuh"

// clang-format off
#define EACH_SAMPLE(kernel) {(const void *)kernel<uint8_t>, (const void *)kernel<uint16_t>, (const void *)kernel<float>}

const void *const fs_gpu_kernels[FS_GPU_KERNELS][FS_SAMPLE_TYPES] = {
    EACH_SAMPLE(gather),
    EACH_SAMPLE(median3),
    EACH_SAMPLE(subtract_row_mean),
    EACH_SAMPLE(scan),
    {NULL, NULL, (const void *)scan_interleaved},
    EACH_SAMPLE(scan_all),
    EACH_SAMPLE(fold),
    EACH_SAMPLE(histogram),
    EACH_SAMPLE(count_digits),
    EACH_SAMPLE(pick_digits),
};
// clang-format on
