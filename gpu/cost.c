#include "gpu/cost.h"

#include "gpu/tasks.h"

/* Bytes a nanosecond, which is GB/s. The first two are measured in docs/performance.md. */
#define UPLOAD_RATE 43.0
#define PASS_RATE 2500.0
#define DOWNLOAD_RATE 10.0 /* images and large totals go to pageable memory */

/* A warp takes a strip of this many bytes from each row, however few of them the row has. */
#define STRIP_BYTES (FS_GPU_WARP * FS_GPU_CHUNK)

/* Estimates, as multiples of a plain pass. */
#define STEP_PASSES 3 /* it reads, writes and works */
#define EXTRA_PASSES 3
#define COUNTING_PASSES 4 /* an atomic addition for each sample */

#define TASK_NS 100 /* for the host to write it, and for its upload */

static double pass_cost(const struct fs_plane *plane)
{
    uint64_t row_bytes = (uint64_t)plane->width * fs_sample_bytes(plane->sample);
    return (double)FS_MAX(row_bytes, STRIP_BYTES) * plane->height / PASS_RATE;
}

static double window_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    double passes = 1, tasks = 1;
    if (fs_gpu_needs_extras(plan->needs, window->threshold_count))
        passes += EXTRA_PASSES;
    if (plan->needs & FS_NEED_BINS) {
        passes += COUNTING_PASSES;
        tasks++;
    }
    if (plan->needs & FS_NEED_RANKS) {
        /* A pass for each byte of the key. After the first, a sample is compared with each percentile's. */
        uint32_t percentiles = plan->settings->percentile_count;
        passes += COUNTING_PASSES + (fs_sample_bytes(plane->sample) - 1) * (COUNTING_PASSES + percentiles);
        tasks += 2;
    }
    return passes * pass_cost(plane) + tasks * TASK_NS;
}

uint64_t fs_gpu_cost(const struct fs_plan *plan)
{
    double cost = (double)plan->input_bytes / UPLOAD_RATE +
                  (double)(plan->totals_bytes + plan->image_bytes) / DOWNLOAD_RATE;
    for (const struct fs_channel *channel = plan->channels; channel < plan->channels + plan->channel_count;
         channel++) {
        for (uint32_t i = 0; i < channel->step_count; i++)
            cost += STEP_PASSES * pass_cost(&channel->steps[i].to) + TASK_NS;
        for (uint32_t i = 0; i < plan->window_count; i++)
            if (!fs_plane_empty(&channel->windows[i].plane))
                cost += window_cost(plan, &channel->windows[i]);
    }
    return (uint64_t)cost;
}
