/* Launches the kernels of a program, in order. */
#pragma once

#include "gpu/check.h"
#include "gpu/program.h"

/* `tasks` is the program's copy on the device. The zeroed memory must have been cleared. */
bool fs_gpu_launch_program(const struct fs_gpu_program *program, const struct fs_gpu_task *tasks,
                           cudaStream_t stream, struct fs_error *error);

/* Runs a kernel on the argument's tiles, in as many launches as they take. */
bool fs_gpu_launch_tiles(const void *kernel, struct fs_gpu_launch argument, uint32_t tiles_in_block,
                         cudaStream_t stream, struct fs_error *error);
