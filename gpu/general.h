/* Which work goes to the general kernels, and its description for them. The plain kernels are several times
 * faster, but take only whole rectangles of bytes, unsigned words or floats, and not every total. */
#pragma once

#include "gpu/frame.h"

bool fs_gpu_step_is_plain(const struct fs_step *step);
bool fs_gpu_window_is_plain(const struct fs_window *window);

/* What is left for the general kernels of a window that isn't empty. */
uint32_t fs_gpu_general_needs(const struct fs_plan *plan, const struct fs_window *window);

uint64_t fs_gpu_general_tiles(const struct fs_plane *plane);
uint64_t fs_gpu_filter_tiles(const struct fs_step *step);

struct fs_gpu_filter fs_gpu_describe_filter(const struct fs_gpu_frame *frame, const struct fs_step *step);

/* All but the workspace. */
void fs_gpu_describe_window(struct fs_gpu_window *to, const struct fs_gpu_frame *frame,
                            const struct fs_window *window, struct fs_gpu_arena *zeroed,
                            struct fs_gpu_arena *spare);

void fs_gpu_give_workspace(struct fs_gpu_window *window, struct fs_gpu_arena *workspace);
