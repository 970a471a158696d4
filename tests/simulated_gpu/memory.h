/* The table of device allocations and of pinned host memory. Any thread may call these. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

enum fs_sim_space { FS_SIM_PAGEABLE, FS_SIM_PINNED, FS_SIM_DEVICE };

struct fs_sim_range {
    enum fs_sim_space space;
    uintptr_t start, end; /* both 0 for pageable memory */
};

/* The range that holds the first of these bytes. It is a fault if it doesn't hold them all. */
struct fs_sim_range fs_sim_find(const void *address, size_t bytes);

cudaError_t fs_sim_allocate(void **memory, size_t bytes);
void fs_sim_free(void *memory);

cudaError_t fs_sim_pin(void *memory, size_t bytes);
void fs_sim_unpin(void *memory);

/* No sanitizer checks this write. `memory` is aligned to 8. */
void fs_sim_fill_with_garbage(void *memory, size_t bytes);
