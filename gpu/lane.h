/* One CUDA stream and its memory. Several lanes, each on its own thread, overlap one another's transfers and
 * kernels. The calling thread's current device is used. */
#pragma once

#include "gpu/scratch.h"
#include "stats/engine.h"

/* Large enough to keep the link busy, and small enough that a light client waits behind four for under 2 ms.
 */
#define FS_GPU_BATCH_WORK (16 * FS_MIB)
#define FS_GPU_LANE_BYTES (5 * FS_GPU_BATCH_WORK) /* on the card, for each lane of the lightest class */

enum fs_gpu_mark { FS_GPU_STARTED, FS_GPU_UPLOADED, FS_GPU_COMPUTED, FS_GPU_DOWNLOADED, FS_GPU_MARKS };

struct fs_gpu_lane;

/* The lighter its cost class, the higher the stream's priority. */
struct fs_gpu_lane *fs_gpu_lane_create(struct fs_gpu_scratch *scratch, unsigned cost_class,
                                       struct fs_error *error);
void fs_gpu_lane_destroy(struct fs_gpu_lane *lane);

/* `marks` is NULL, or events to record on the way, for benchmarks. */
enum fs_outcome fs_gpu_lane_run(struct fs_gpu_lane *lane, const struct fs_work *batch, size_t count,
                                const cudaEvent_t *marks, struct fs_error *error);

void fs_gpu_lane_rest(struct fs_gpu_lane *lane);
