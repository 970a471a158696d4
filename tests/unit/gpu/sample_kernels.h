/* Small kernels, most of them wrong, to test the simulated GPU with. */
#pragma once

#include "gpu/tasks.h"

/* The one kernel takes one of these as its `pass`, and a word for each thread as its `tasks`. */
enum fs_sample_kernel {
    FS_COLLECTIVES, /* writes 1 where they all give what CUDA defines */
    FS_COUNT_UNSAFELY,
    FS_TAKE_TICKETS,
    FS_READ_SHARED,
    FS_LOAD_MISALIGNED,
    FS_LOAD_PAST_THE_END,
    FS_MISS_A_BARRIER,
    FS_MISS_A_SHUFFLE,
    FS_SPLIT_A_BARRIER,
    FS_SPLIT_A_SHUFFLE,
};

#ifdef __cplusplus
extern "C" {
#endif

void fs_sample_kernel(struct fs_gpu_launch launch);

#ifdef __cplusplus
}
#endif
