#include "cpu/workspace.h"

#include <sys/mman.h>

_Static_assert(FS_SLACK <= FS_SCRATCH_SLACK, "vector code writes past scratch that the caller lends");

/* Mapped, not allocated: pages that a frame doesn't touch cost nothing, and releasing returns them all. */
static bool reserve(struct fs_workspace *workspace, size_t bytes)
{
    if (bytes <= workspace->bytes)
        return true;
    fs_workspace_release(workspace);
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    workspace->memory = memory;
    workspace->bytes = bytes;
    return true;
}

static size_t padded(size_t bytes)
{
    return fs_round_up(bytes + FS_SLACK, FS_CACHE_LINE);
}

static void *take(uint8_t **next, size_t bytes)
{
    void *taken = *next;
    *next += bytes;
    return taken;
}

/* What a step excludes stays left out, so the windows tell. */
static bool may_leave_out(const struct fs_plan *plan)
{
    for (uint32_t i = 0; i < plan->window_count; i++)
        if (plan->channels[0].windows[i].may_leave_out)
            return true;
    return false;
}

static void take_row_buffers(uint8_t **next, size_t narrow, size_t bytes, struct fs_row_buffers *buffers)
{
    for (size_t i = 0; i < FS_RING_ROWS; i++) {
        buffers->samples[i] = take(next, narrow);
        buffers->left_out[i] = take(next, bytes);
    }
    buffers->bits = take(next, bytes);
}

bool fs_workspace_prepare(struct fs_workspace *workspace, const struct fs_work *work, size_t analysis_bytes)
{
    const struct fs_plan *plan = work->plan;
    /* A row that starts inside a byte spans one more. */
    size_t tail_bytes = FS_MIN(fs_frame_longest_row(&plan->frame) + 1 + FS_SLACK, plan->input_bytes);
    size_t narrow = padded(plan->frame.width * sizeof(float));
    size_t wide = padded(plan->frame.width * sizeof(double));
    size_t counters = padded(FS_COUNTERS * sizeof(uint32_t));
    size_t bytes = padded(plan->frame.width);
    size_t sifting = may_leave_out(plan) ? 2 * (FS_RING_ROWS * (narrow + bytes) + bytes) + bytes : 0;
    if (!reserve(workspace, (FS_RING_ROWS + FS_SPARE_ROWS + 2) * narrow + 2 * wide + counters + sifting +
                                padded(analysis_bytes) + padded(tail_bytes) +
                                (work->scratch ? 0 : padded(plan->scratch_bytes))))
        return false;

    uint8_t *next = workspace->memory;
    for (size_t i = 0; i < FS_RING_ROWS; i++)
        workspace->ring[i] = take(&next, narrow);
    for (size_t i = 0; i < FS_SPARE_ROWS; i++)
        workspace->spare[i] = take(&next, narrow);
    workspace->invalid = take(&next, narrow);
    workspace->running = take(&next, narrow);
    workspace->sums = take(&next, wide);
    workspace->weights = take(&next, wide);
    workspace->counters = take(&next, counters);
    workspace->analysis = take(&next, padded(analysis_bytes));
    if (sifting) {
        take_row_buffers(&next, narrow, bytes, &workspace->step_rows);
        take_row_buffers(&next, narrow, bytes, &workspace->window_rows);
        workspace->zeros = memset(take(&next, bytes), 0, plan->frame.width);
    }
    workspace->tail = take(&next, padded(tail_bytes));
    workspace->scratch = work->scratch ? work->scratch : next;

    workspace->pixels = work->pixels;
    workspace->tail_offset = plan->input_bytes - tail_bytes;
    memcpy(workspace->tail, work->pixels + workspace->tail_offset, tail_bytes);
    return true;
}

void fs_workspace_release(struct fs_workspace *workspace)
{
    if (workspace->memory)
        munmap(workspace->memory, workspace->bytes);
    *workspace = (struct fs_workspace){0};
}
