#include "gpu/cost.h"

#include "gpu/general.h"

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

/* Samples a nanosecond through one general kernel, and multiples of that. These are estimates too. */
#define GENERAL_RATE 200.0
#define GENERAL_STEP_PASSES 3
#define SPOT_PASSES 4
#define BEAM_PASSES 4
#define RECORDING_PASSES 3
#define SERIAL_NS 500   /* for each load of a warp that has a long row or a large block to itself */
#define RANKING_NS 0.06 /* for each pair of listed spots */

#define TASK_NS 100 /* for the host to write it, and for its upload */

static double pass_cost(const struct fs_plane *plane)
{
    uint64_t row_bytes = (uint64_t)plane->width * fs_sample_bytes(plane->sample);
    return (double)FS_MAX(row_bytes, STRIP_BYTES) * plane->height / PASS_RATE;
}

static double general_pass_cost(const struct fs_plane *plane)
{
    return (double)fs_round_up(plane->width, FS_GPU_WARP) * plane->height / GENERAL_RATE;
}

static double general_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    uint32_t needs = fs_gpu_general_needs(plan, window);
    double passes = needs & FS_GPU_TOTAL_NEEDS ? 1 : 0;
    passes += needs & FS_NEED_LAPLACIAN ? 3 : 0;
    passes += needs & FS_NEED_BINS ? 2 : 0;
    passes += needs & FS_NEED_LABELS ? 2 : 0;
    passes += needs & FS_NEED_RANKS ? 2 * fs_sample_bytes(plan->sample) : 0;
    passes += needs & FS_NEED_SPOTS ? SPOT_PASSES : 0;
    passes += needs & FS_NEED_BEAM ? BEAM_PASSES : 0;
    passes += needs & FS_GPU_NEED_RECORDING ? RECORDING_PASSES : 0;
    double cost = needs ? passes * general_pass_cost(&window->plane) + 4 * TASK_NS : 0;
    if (needs & FS_NEED_SPOTS)
        cost += RANKING_NS * window->spot_capacity * window->spot_capacity;
    if (needs & FS_NEED_BLOCKS) { /* one thread joins a block's pieces, and those of the blocks below it */
        uint64_t strips = FS_MIN(plan->block_width, window->plane.width) / FS_GPU_WARP;
        uint64_t rows = FS_MIN(plan->block_height, window->plane.height);
        cost += SERIAL_NS / 4.0 * (double)(strips * FS_MAX(rows / FS_GPU_TILE_ROWS, FS_GPU_TILE_ROWS / rows));
    }
    return cost;
}

static double step_cost(const struct fs_step *step)
{
    if (fs_gpu_step_is_plain(step))
        return TASK_NS + STEP_PASSES * pass_cost(&step->to);
    double row = step->kind == FS_STEP_SUBTRACT_ROW_MEAN ? 2.0 * SERIAL_NS * step->to.width / FS_GPU_WARP : 0;
    return TASK_NS + FS_MAX(row, GENERAL_STEP_PASSES * general_pass_cost(&step->to));
}

static double plain_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    double passes = 1, tasks = 1;
    if (fs_gpu_needs_extras(window->needs, window->threshold_count))
        passes += EXTRA_PASSES;
    if (window->needs & FS_NEED_BINS) {
        passes += COUNTING_PASSES;
        tasks++;
    }
    if (window->needs & FS_NEED_RANKS) {
        /* A pass for each byte of the key. After the first, a sample is compared with each percentile's. */
        uint32_t percentiles = plan->settings->percentile_count;
        passes += COUNTING_PASSES + (fs_sample_bytes(plane->sample) - 1) * (COUNTING_PASSES + percentiles);
        tasks += 2;
    }
    return passes * pass_cost(plane) + tasks * TASK_NS;
}

uint64_t fs_gpu_upload_cost(uint64_t bytes)
{
    return (uint64_t)((double)bytes / UPLOAD_RATE);
}

uint64_t fs_gpu_cost(const struct fs_plan *plan)
{
    double cost = (double)fs_plan_input_span(plan) / UPLOAD_RATE +
                  (double)(plan->totals_bytes + plan->image_bytes) / DOWNLOAD_RATE;
    for (const struct fs_channel *channel = plan->channels; channel < plan->channels + plan->channel_count;
         channel++) {
        for (uint32_t i = 0; i < channel->step_count; i++)
            cost += step_cost(&channel->steps[i]);
        for (const struct fs_window *window = channel->windows;
             window < channel->windows + plan->window_count; window++)
            if (!fs_plane_empty(&window->plane))
                cost += general_cost(plan, window) +
                        (fs_gpu_window_is_plain(window) ? plain_cost(plan, window) : 0);
    }
    return (uint64_t)cost;
}
