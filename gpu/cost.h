#pragma once

#include "stats/plan.h"

/* About how many nanoseconds a frame adds to a batch: its upload, kernels and download. The rates are an
 * H100's on PCIe 5. */
uint64_t fs_gpu_cost(const struct fs_plan *plan);

uint64_t fs_gpu_upload_cost(uint64_t bytes);
