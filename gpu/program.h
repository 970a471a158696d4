/* Turns a batch's plans into tables of tasks, and launches them. */
#pragma once

#include "gpu/check.h"
#include "gpu/tasks.h"
#include "stats/plan.h"

/* A table for each kernel and sample type; steps have them again for each place in a channel's chain. */
#define FS_GPU_STAGES (FS_MAX_STEPS * FS_STEP_KINDS + FS_GPU_KERNELS - FS_STEP_KINDS)

/* Where a frame lies on the device. */
struct fs_gpu_frame {
    const struct fs_plan *plan;
    uint8_t *input; /* aligned to 4 */
    uint8_t *scratch;
    uint8_t *totals,
        *blocks; /* the totals before the plan's `blocks_start`, which must be cleared, and the rest */
};

struct fs_gpu_table {
    uint32_t first_task, task_count, tile_count;
};

struct fs_gpu_program {
    struct fs_gpu_table tables[FS_GPU_STAGES][FS_SAMPLE_TYPES];
    size_t task_count;
    uint64_t zeroed_bytes, spare_bytes; /* the kernels' own memory, beside the frames' */
};

/* Finds the sizes. Of the frames, it needs only the plans. */
void fs_gpu_program_size(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count);

/* Writes the tasks, in host memory, for the same frames. */
void fs_gpu_program_write(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count,
                          struct fs_gpu_task *tasks, uint8_t *zeroed, uint8_t *spare);

/* `tasks` is their copy on the device. The zeroed memory must have been cleared. */
bool fs_gpu_program_launch(const struct fs_gpu_program *program, const struct fs_gpu_task *tasks,
                           cudaStream_t stream, struct fs_error *error);

uint8_t *fs_gpu_plane_data(const struct fs_gpu_frame *frame, const struct fs_plane *plane);
