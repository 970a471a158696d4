/* How a plane is cut into tiles. */
#pragma once

#include "gpu/tasks.h"
#include "stats/plan.h"

struct fs_gpu_tiling {
    uint64_t tiles;
    uint64_t piece_bytes; /* 0 if no block lies in two tiles */
};

/* Fills in the scan's strips, bands and `piece_pitch`. */
struct fs_gpu_tiling fs_gpu_tile_scan(struct fs_gpu_scan *scan, enum fs_sample sample);

uint64_t fs_gpu_step_tiles(const struct fs_step *step);
