/* Turns a batch's plans into tables of tasks. */
#pragma once

#include "gpu/frame.h"

/* A table for each plain kernel and sample type, and steps have them again for each place in a channel's
 * chain. Then come the general filters for each place, and the general windows. */
#define FS_GPU_FILTER_TABLES (((FS_MAX_STEPS - 1) * FS_GPU_SCAN + FS_GPU_KERNELS) * FS_SAMPLE_TYPES)
#define FS_GPU_WINDOW_TABLE (FS_GPU_FILTER_TABLES + FS_MAX_STEPS)
#define FS_GPU_TABLES (FS_GPU_WINDOW_TABLE + 1)

static inline unsigned fs_gpu_table_of(enum fs_gpu_kernel kernel, enum fs_sample sample, unsigned step)
{
    return (kernel + FS_GPU_SCAN * (kernel < FS_GPU_SCAN ? step : FS_MAX_STEPS - 1)) * FS_SAMPLE_TYPES +
           sample;
}

struct fs_gpu_table {
    uint32_t first_task, task_count, tile_count;
};

struct fs_gpu_program {
    struct fs_gpu_table tables[FS_GPU_TABLES];
    uint32_t step_count; /* in the longest chain */
    size_t task_count;
    uint64_t bytes;                     /* of the tasks, and the general windows that follow them */
    uint64_t zeroed_bytes, spare_bytes; /* the kernels' own memory, beside the frames' */
    uint64_t workspace_bytes;           /* the start of the spare memory, which each round uses again */
    struct fs_gpu_task *tasks;          /* these two are in host memory */
    struct fs_gpu_window *windows;
};

/* Where a program's parts go. */
struct fs_gpu_memory {
    uint8_t *host, *device; /* of its `bytes` */
    uint8_t *zeroed, *spare;
};

/* Finds the sizes. Of the frames, it needs only the plans. */
void fs_gpu_program_size(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count);

/* Writes the tasks for the same frames. */
void fs_gpu_program_write(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count,
                          const struct fs_gpu_memory *memory);
