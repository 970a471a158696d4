#include "cpu/measure.h"

#include "cpu/scan.h"
#include "cpu/step.h"

/* A frame's channel on its way through one lane. */
struct job {
    const struct fs_kernels *kernels;
    const struct fs_workspace *workspace;
    const struct fs_work *work;
    const struct fs_channel *channel;
};

static uint8_t *scratch_row(const struct job *job, const struct fs_plane *plane, uint32_t y)
{
    return job->workspace->scratch + plane->offset + y * plane->stride;
}

/* The step has just made row `y`, in `out`. */
static void check_scale(const struct job *job, const struct fs_step *step, uint32_t y, const uint8_t *out)
{
    const struct fs_plane *from = &step->from;
    const uint8_t *words = step->kind == FS_STEP_GATHER ? out
                                                        : fs_workspace_at(job->workspace, from->space,
                                                                          from->offset + y * from->stride);
    struct fs_totals *totals = (struct fs_totals *)(job->work->totals + job->channel->windows[0].totals);
    totals->past_scale |= job->kernels->has_bits(words, step->to.width, job->work->plan->excess_bits);
}

static void run_step(const struct job *job, const struct fs_step *step)
{
    struct fs_stepper stepper;
    fs_stepper_init(&stepper, job->kernels, job->workspace, step);
    for (uint32_t y = 0; y < step->to.height; y++) {
        uint8_t *out = scratch_row(job, &step->to, y);
        fs_stepper_row(&stepper, y, out, out);
        if (step->checks_scale)
            check_scale(job, step, y, out);
    }
}

static size_t row_bytes(const struct fs_plane *plane)
{
    return (size_t)plane->width * fs_sample_bytes(plane->sample);
}

static void take_row(struct fs_scan *scan, struct fs_row *row, uint8_t *image)
{
    size_t bytes = row_bytes(&scan->window->plane);
    if (image)
        memcpy(image + scan->y * bytes, row->samples, bytes);
    fs_scan_row(scan, row);
}

static void scan_plane(const struct job *job, const struct fs_window *window, uint8_t *image)
{
    if (!fs_scan_is_needed(job->work->plan, window))
        return;
    struct fs_scan scan;
    fs_scan_begin(&scan, job->kernels, job->workspace, job->work, window);
    if (!image)
        fs_scan_all_rows(&scan);
    while (scan.y < window->plane.height) {
        struct fs_row row;
        fs_plane_row(&scan.rows.plane, scan.y, &row);
        take_row(&scan, &row, image);
    }
    fs_scan_end(&scan);
}

/* Scans each row as the last step makes it. Unless they are read again, the rows never leave the cache. */
static void scan_step(const struct job *job, const struct fs_step *step, const struct fs_window *window,
                      uint8_t *image)
{
    struct fs_stepper stepper;
    struct fs_scan scan;
    fs_stepper_init(&stepper, job->kernels, job->workspace, step);
    fs_scan_begin(&scan, job->kernels, job->workspace, job->work, window);
    stepper.scanned = true;
    bool keep = job->work->plan->window_count > 1 || fs_scan_rereads(&scan);
    uint32_t last_in_ring = fs_scan_depth(&scan) - 1;
    for (uint32_t y = 0; y < step->to.height; y++) {
        uint8_t *out = keep ? scratch_row(job, &step->to, y) : job->workspace->ring[y & last_in_ring];
        fs_stepper_row(&stepper, y, out, image ? image + y * row_bytes(&step->to) : out);
        if (step->checks_scale)
            check_scale(job, step, y, out);
        take_row(&scan,
                 &(struct fs_row){
                     .samples = out, .ahead = fs_stepper_ahead(&stepper, y, out), .width = step->to.width},
                 image);
    }
    fs_scan_end(&scan);
}

static bool same_plane(const struct fs_plane *a, const struct fs_plane *b)
{
    return a->width == b->width && a->height == b->height && a->offset == b->offset && a->stride == b->stride;
}

static void measure_channel(const struct job *job)
{
    const struct fs_channel *channel = job->channel;
    const struct fs_plan *plan = job->work->plan;
    if (!fs_channel_is_needed(plan, channel))
        return;
    const struct fs_window *whole = &channel->windows[0];
    uint8_t *image = whole->needs & FS_NEED_IMAGE ? job->work->image + channel->image : NULL;
    /* Subsampling a plane that is one sample wide takes no step, so it can be a part of the last result. */
    uint32_t steps = channel->step_count;
    bool fused = steps && fs_scan_reads_samples(plan, whole) &&
                 same_plane(&channel->steps[steps - 1].to, &whole->plane);
    for (uint32_t i = 0; i < steps - fused; i++)
        run_step(job, &channel->steps[i]);
    if (fused)
        scan_step(job, &channel->steps[steps - 1], whole, image);
    else
        scan_plane(job, whole, image);
    for (uint32_t i = 1; i < plan->window_count; i++)
        scan_plane(job, &channel->windows[i], NULL);
}

void fs_cpu_measure(const struct fs_kernels *kernels, const struct fs_workspace *workspace,
                    const struct fs_work *work)
{
    memset(work->totals, 0, work->plan->totals_bytes);
    for (uint32_t i = 0; i < work->plan->channel_count; i++)
        measure_channel(&(struct job){kernels, workspace, work, &work->plan->channels[i]});
}
