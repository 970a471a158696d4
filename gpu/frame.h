/* Where a frame lies on the device. While a batch is only being sized, every address is NULL. */
#pragma once

#include "gpu/tasks.h"

#define FS_GPU_PART_ALIGN 256

struct fs_gpu_frame {
    const struct fs_plan *plan;
    uint8_t *input; /* aligned to 4; the bytes before the plan's `input_start` are not this frame's */
    uint8_t *scratch;
    uint8_t *totals; /* those before the plan's `blocks_start`, which must be cleared */
    uint8_t *blocks; /* the rest */
    struct fs_gpu_recording recording;
};

/* Device memory that is handed out in order. */
struct fs_gpu_arena {
    uint8_t *base;
    uint64_t taken;
};

static inline uint8_t *fs_gpu_address(uint8_t *base, uint64_t offset)
{
    return base ? base + offset : NULL;
}

static inline void *fs_gpu_take(struct fs_gpu_arena *arena, uint64_t bytes)
{
    uint8_t *memory = fs_gpu_address(arena->base, arena->taken);
    arena->taken += fs_round_up(bytes, FS_GPU_PART_ALIGN);
    return memory;
}

static inline uint8_t *fs_gpu_space(const struct fs_gpu_frame *frame, enum fs_space space)
{
    return space == FS_INPUT ? frame->input : frame->scratch;
}

static inline struct fs_gpu_plane fs_gpu_locate(const struct fs_gpu_frame *frame,
                                                const struct fs_plane *plane)
{
    return (struct fs_gpu_plane){fs_gpu_address(fs_gpu_space(frame, plane->space), plane->offset),
                                 plane->stride, plane->width, plane->height};
}

/* An array that the window doesn't have gets an address too, which nothing uses. */
static inline uint8_t *fs_gpu_array(const struct fs_gpu_frame *frame, const struct fs_window *window,
                                    enum fs_array array)
{
    if (array == FS_BLOCKS && window->needs & FS_NEED_BLOCKS)
        return fs_gpu_address(frame->blocks, window->arrays[array] - frame->plan->blocks_start);
    return fs_gpu_address(frame->totals, window->arrays[array]);
}

static inline struct fs_gpu_selection fs_gpu_selection_of(const struct fs_gpu_frame *frame,
                                                          const struct fs_window *window,
                                                          struct fs_gpu_arena *zeroed,
                                                          struct fs_gpu_arena *spare)
{
    const struct fs_settings *settings = frame->plan->settings;
    uint64_t bytes = settings->percentile_count * sizeof(uint32_t);
    struct fs_gpu_selection selection = {
        .counts = fs_gpu_take(zeroed, bytes * FS_GPU_DIGITS),
        .ranks = fs_gpu_take(spare, bytes),
        .keys = (uint32_t *)fs_gpu_address(frame->totals,
                                           window->totals + offsetof(struct fs_totals, ranked_keys)),
        .percentile_count = settings->percentile_count};
    memcpy(selection.percentiles, settings->percentiles, sizeof selection.percentiles);
    return selection;
}
