#include "cpu/cost.h"

#include "cpu/scan.h"
#include "cpu/select.h"
#include "cpu/tally.h"

/* Nanoseconds, fitted to timings of the engine. Each kernel that a row passes through is a pass. */
#define FRAME_NS 100
#define WINDOW_NS 40
#define ROW_NS 7
#define ROW_PASS_NS 5
#define BYTE_PASS_NS 0.025
#define READ_BYTE_NS 0.05   /* from memory into the cache */
#define CLEAR_BYTE_NS 0.025 /* of the totals, and of tables of counters */
#define BLOCK_NS 0.4
#define BIN_NS 1
#define COUNT_NS 0.5 /* one sample into a table of counters */
#define SCALAR_NS 2  /* one sample through a loop that has no vector form, or whose branches are erratic */
#define RANK_NS 50   /* finding one percentile in a table of 256 counters */

static double samples_of(const struct fs_plane *plane)
{
    return (double)plane->width * plane->height;
}

static double pass_cost(const struct fs_plane *plane)
{
    return ROW_PASS_NS * plane->height + BYTE_PASS_NS * (double)fs_plane_tight_bytes(plane);
}

static double step_cost(const struct fs_step *step)
{
    if (step->kind != FS_STEP_GATHER)
        return pass_cost(&step->from) + 2 * pass_cost(&step->to);
    const struct fs_source *source = &step->source;
    double passes = source->luma ? 4 : 1.5;
    if (source->pitch > FS_MAX_SHUFFLES)
        return passes * (ROW_PASS_NS * step->to.height + SCALAR_NS * samples_of(&step->to));
    return passes * pass_cost(&step->to) +
           BYTE_PASS_NS * source->pitch * (double)fs_plane_tight_bytes(&step->to);
}

static double scan_passes(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    uint32_t needs = plan->needs;
    double passes = needs & FS_NEEDS_ROW_SUM || window->may_leave_out ? 1 : 0;
    passes += needs & FS_NEED_ABOVE ? window->threshold_count - 1 : 0;
    passes += needs & FS_NEED_SQUARES ? 1 : 0;
    passes += needs & FS_NEED_EXTREMES ? 0.7 : 0;
    passes += needs & FS_NEED_WEIGHTS ? 1.5 : 0;
    passes += needs & FS_NEED_LAPLACIAN && plane->width >= 3 && plane->height >= 3 ? 2 : 0;
    return passes;
}

/* Histograms and percentiles. */
static double counting_cost(const struct fs_plan *plan, const struct fs_plane *plane)
{
    double samples = samples_of(plane), pass = ROW_PASS_NS * plane->height + COUNT_NS * samples;
    double ranks = plan->needs & FS_NEED_RANKS ? plan->settings->percentile_count : 0;
    double bins = plan->needs & FS_NEED_BINS ? plan->binning.bins : 0;
    uint32_t key_bytes = fs_sample_bytes(plane->sample);
    if (fs_tally_suits(plan, plane)) {
        double counters = 1U << 8 * key_bytes;
        /* Counters are binned one by one only where bins are narrow. */
        double binned = bins > counters / 256 ? counters : 0;
        return pass + CLEAR_BYTE_NS * counters * (sizeof(uint32_t) + ranks / 2) + RANK_NS * ranks +
               BIN_NS * binned;
    }
    double selection = pass + RANK_NS * ranks + (samples < FS_MANY_SAMPLES ? SCALAR_NS * samples : 0);
    return (ranks ? key_bytes * selection : 0) + (bins ? 2 * pass : 0);
}

static double window_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    if (fs_plane_empty(plane))
        return 0;
    double cost = WINDOW_NS + ROW_NS * plane->height + scan_passes(plan, window) * pass_cost(plane);
    if (plan->needs & FS_NEED_BLOCKS) {
        /* Each row of blocks clears the columns and adds them up. */
        struct fs_plane bands = *plane;
        bands.height = window->blocks_y;
        cost += 4 * pass_cost(&bands) + BLOCK_NS * window->blocks_x * window->blocks_y;
    }
    return cost + (plan->needs & (FS_NEED_BINS | FS_NEED_RANKS) ? counting_cost(plan, plane) : 0);
}

uint64_t fs_cpu_cost(const struct fs_plan *plan)
{
    /* The frame's last row is copied. */
    uint64_t written = plan->totals_bytes + plan->image_bytes + fs_frame_row_bytes(&plan->frame);
    double cost = FRAME_NS + CLEAR_BYTE_NS * (double)written;
    for (const struct fs_channel *channel = plan->channels; channel < plan->channels + plan->channel_count;
         channel++) {
        const struct fs_plane *first =
            channel->step_count ? &channel->steps[0].to : &channel->windows[0].plane;
        cost += READ_BYTE_NS * (double)fs_plane_tight_bytes(first);
        for (uint32_t i = 0; i < channel->step_count; i++)
            cost += step_cost(&channel->steps[i]);
        for (uint32_t i = 0; i < plan->window_count; i++)
            cost += window_cost(plan, &channel->windows[i]);
    }
    return (uint64_t)cost;
}
