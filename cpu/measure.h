/* Takes frames through their plans' steps and scans. */
#pragma once

#include "cpu/kernels.h"

/* The workspace is prepared for this work. */
void fs_cpu_measure(const struct fs_kernels *kernels, const struct fs_workspace *workspace,
                    const struct fs_work *work);

/* A recording's totals and the references of `correct` take more bytes than a frame. So a *group* of frames
 * with one plan go down their rows together, and those come from memory once for all. */
#define FS_GROUP_FRAMES 4

/* Whether this plan's frames can go in groups, and gain by it. */
bool fs_cpu_groups(const struct fs_plan *plan);

/* Each work has a workspace of its own, prepared. */
void fs_cpu_measure_group(const struct fs_kernels *kernels, const struct fs_workspace *workspaces,
                          const struct fs_work *works, size_t count);
