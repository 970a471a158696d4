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
#define CUT_NS 15           /* where an edge of an outline cuts a row */
#define EDGE_NS 1.5         /* an edge that misses it */
#define DIVIDE_NS 0.3       /* beyond the reading that it overlaps */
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

/* What it takes to read a reference's values at the plane's positions. */
static double operand_cost(const struct fs_plane *plane, const struct fs_positions *positions)
{
    return READ_BYTE_NS * FS_MIN(sizeof(float) * positions->step_x, 64) * samples_of(plane);
}

/* Finding the samples that a mask or marks leave out. */
static double cover_cost(const struct fs_plane *plane, const struct fs_exclusion *exclusion,
                         const struct fs_positions *positions)
{
    bool one_by_one = exclusion->marks.pitch > 1 || (exclusion->mask && positions->step_x > 2);
    return 2 * ROW_PASS_NS * plane->height + (one_by_one ? COUNT_NS : BYTE_PASS_NS / 2) * samples_of(plane);
}

static double filter_cost(const struct fs_step *step)
{
    const struct fs_plane *from = &step->from, *to = &step->to;
    double cost = pass_cost(from) + 2 * pass_cost(to);
    if (fs_excludes(&step->exclusion))
        cost += cover_cost(from, &step->exclusion, &step->positions) + pass_cost(from) + 2 * pass_cost(to);
    if (step->dark)
        cost += operand_cost(to, &step->positions);
    if (step->flat)
        cost += operand_cost(to, &step->positions) + DIVIDE_NS * samples_of(to);
    return cost + (step->kind == FS_STEP_CORRECT && step->marks.pitch ? SCALAR_NS / 2.0 * samples_of(to) : 0);
}

static double step_cost(const struct fs_step *step)
{
    if (step->kind != FS_STEP_GATHER)
        return filter_cost(step);
    const struct fs_source *source = &step->source;
    double passes = source->luma ? 4 : 1.5;
    uint32_t pitch = fs_ceil_div(source->pitch, fs_coding_is_565(source->coding) ? FS_565_ELEMENTS : 1);
    if (pitch > FS_MAX_SHUFFLES)
        return passes * (ROW_PASS_NS * step->to.height + SCALAR_NS * samples_of(&step->to));
    return passes * pass_cost(&step->to) + BYTE_PASS_NS * pitch * (double)fs_plane_tight_bytes(&step->to);
}

/* A polygon's edges cut as many rows as they span. */
static double outline_cost(const struct fs_outline *outline, const struct fs_window *window)
{
    double rows = window->plane.height, cuts = outline->kind == FS_ELLIPSE ? 2 * rows : 0;
    for (uint32_t i = 0; i < outline->corner_count; i++) {
        double span = (double)outline->corners[i].y - outline->corners[(i + 1) % outline->corner_count].y;
        cuts += fmin(fabs(span) / window->positions.step_y, rows);
    }
    return CUT_NS * cuts + EDGE_NS * fs_outline_edges(outline) * rows;
}

/* One reading of the window's rows, beyond what the kernels then do with them. */
static double sifting_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    if (!fs_excludes(&window->exclusion) && !window->outline)
        return 0;
    return cover_cost(&window->plane, &window->exclusion, &window->positions) +
           (window->outline ? outline_cost(window->outline, window) : 0) +
           (fs_scan_reads_samples(plan, window) ? pass_cost(&window->plane) : 0);
}

static double scan_passes(const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    uint32_t needs = window->needs | fs_select_needs(window);
    double passes = needs & FS_NEEDS_ROW_SUM || fs_sample_is_float(plane->sample) ? 1 : 0;
    passes += needs & FS_NEED_ABOVE ? window->threshold_count - 1 : 0;
    passes += needs & FS_NEED_SQUARES ? 1 : 0;
    passes += needs & (FS_NEED_EXTREMES | FS_NEED_PEAK) ? 0.7 : 0;
    passes += needs & FS_NEED_BORDER ? 0.3 : 0;
    passes += needs & FS_NEED_WEIGHTS ? 1.5 : 0;
    passes += needs & FS_NEED_LAPLACIAN && plane->width >= 3 && plane->height >= 3 ? 2 : 0;
    return passes;
}

/* Histograms and percentiles. */
static double counting_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    double samples = samples_of(plane), pass = ROW_PASS_NS * plane->height + COUNT_NS * samples;
    double ranks = window->needs & FS_NEED_RANKS ? plan->settings->percentile_count : 0;
    double bins = window->needs & FS_NEED_BINS ? plan->binning.bins : 0;
    uint32_t key_bytes = fs_sample_bytes(plane->sample);
    if (fs_tally_suits(window)) {
        double counters = 1U << 8 * key_bytes;
        /* Counters are binned one by one only where bins are narrow. */
        double binned = bins > counters / 256 ? counters : 0;
        return pass + CLEAR_BYTE_NS * counters * (sizeof(uint32_t) + ranks / 2) + RANK_NS * ranks +
               BIN_NS * binned;
    }
    double selection = pass + RANK_NS * ranks + (samples < FS_MANY_SAMPLES ? SCALAR_NS * samples : 0);
    return (ranks ? key_bytes * (selection + sifting_cost(plan, window)) : 0) + (bins ? 2 * pass : 0);
}

static double window_cost(const struct fs_plan *plan, const struct fs_window *window)
{
    const struct fs_plane *plane = &window->plane;
    if (!fs_scan_is_needed(plan, window))
        return 0;
    double cost = WINDOW_NS + ROW_NS * plane->height + scan_passes(window) * pass_cost(plane) +
                  sifting_cost(plan, window);
    cost += window->needs & FS_NEED_BORDER ? 4 * ROW_PASS_NS * plane->height : 0;
    if (window->needs & FS_NEED_BLOCKS) {
        /* Each row of blocks clears the columns and adds them up. */
        struct fs_plane bands = *plane;
        bands.height = window->blocks_y;
        cost += 4 * pass_cost(&bands) + BLOCK_NS * window->blocks_x * window->blocks_y;
    }
    return cost + (window->needs & (FS_NEED_BINS | FS_NEED_RANKS) ? counting_cost(plan, window) : 0);
}

static uint64_t bytes_read(const struct fs_plan *plan, const struct fs_channel *channel)
{
    if (channel->step_count)
        return fs_plane_tight_bytes(&channel->steps[0].to);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < plan->window_count; i++)
        if (fs_scan_reads_samples(plan, &channel->windows[i]))
            bytes += fs_plane_tight_bytes(&channel->windows[i].plane);
    return FS_MIN(bytes, fs_plane_tight_bytes(&channel->windows[0].plane));
}

uint64_t fs_cpu_cost(const struct fs_plan *plan)
{
    /* The frame's last row is copied. */
    uint64_t written = plan->totals_bytes + plan->image_bytes + fs_frame_row_bytes(&plan->frame);
    double cost = FRAME_NS + CLEAR_BYTE_NS * (double)written;
    for (const struct fs_channel *channel = plan->channels; channel < plan->channels + plan->channel_count;
         channel++) {
        if (!fs_channel_is_needed(plan, channel))
            continue;
        cost += READ_BYTE_NS * (double)bytes_read(plan, channel);
        for (uint32_t i = 0; i < channel->step_count; i++)
            cost += step_cost(&channel->steps[i]);
        for (uint32_t i = 0; i < plan->window_count; i++)
            cost += window_cost(plan, &channel->windows[i]) +
                    (double)fs_analysis_cost(plan, &channel->windows[i]);
    }
    return (uint64_t)cost;
}
