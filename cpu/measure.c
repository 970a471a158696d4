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

/* A window on its way down its rows. If a step makes them, each is scanned at once, and unless they are read
 * again they never leave the cache. */
struct pass {
    struct job job;
    const struct fs_step *step; /* NULL if the rows are in memory */
    uint8_t *image;
    bool keeps_rows;
    struct fs_stepper stepper;
    struct fs_scan scan;
};

static void begin_pass(struct pass *pass, const struct job *job, const struct fs_step *step,
                       const struct fs_window *window, uint8_t *image)
{
    pass->job = *job;
    pass->step = step;
    pass->image = image;
    fs_scan_begin(&pass->scan, job->kernels, job->workspace, job->work, window);
    if (!step)
        return;
    fs_stepper_init(&pass->stepper, job->kernels, job->workspace, step);
    pass->stepper.scanned = true;
    pass->keeps_rows = job->work->plan->window_count > 1 || fs_scan_rereads(&pass->scan);
}

static void make_row(struct pass *pass, uint32_t y, uint8_t *in_image, struct fs_row *row)
{
    const struct fs_step *step = pass->step;
    uint8_t *out = pass->keeps_rows ? scratch_row(&pass->job, &step->to, y)
                                    : pass->job.workspace->ring[y & (fs_scan_depth(&pass->scan) - 1)];
    fs_stepper_row(&pass->stepper, y, out, in_image ? in_image : out);
    if (step->checks_scale)
        check_scale(&pass->job, step, y, out);
    *row = (struct fs_row){
        .samples = out, .ahead = fs_stepper_ahead(&pass->stepper, y, out), .width = step->to.width};
}

static void scan_until(struct pass *pass, uint32_t end)
{
    struct fs_scan *scan = &pass->scan;
    size_t bytes = row_bytes(&scan->window->plane);
    while (scan->y < end) {
        uint8_t *in_image = pass->image ? pass->image + scan->y * bytes : NULL;
        struct fs_row row;
        if (pass->step)
            make_row(pass, scan->y, in_image, &row);
        else
            fs_plane_row(&scan->rows.plane, scan->y, &row);
        if (in_image)
            memcpy(in_image, row.samples, bytes);
        fs_scan_row(scan, &row);
    }
}

static void scan_window(const struct job *job, const struct fs_step *step, const struct fs_window *window,
                        uint8_t *image)
{
    if (!step && !fs_scan_is_needed(job->work->plan, window))
        return;
    struct pass pass;
    begin_pass(&pass, job, step, window, image);
    if (step || image)
        scan_until(&pass, window->plane.height);
    else
        fs_scan_all_rows(&pass.scan);
    fs_scan_end(&pass.scan);
}

static bool same_plane(const struct fs_plane *a, const struct fs_plane *b)
{
    return a->width == b->width && a->height == b->height && a->offset == b->offset && a->stride == b->stride;
}

/* The last step, if its rows can be scanned as it makes them. Subsampling a plane that is one sample wide
 * takes no step, so the window can be a part of that result. */
static const struct fs_step *fused_step(const struct fs_plan *plan, const struct fs_channel *channel)
{
    if (!channel->step_count || !fs_scan_reads_samples(plan, &channel->windows[0]))
        return NULL;
    const struct fs_step *last = &channel->steps[channel->step_count - 1];
    return same_plane(&last->to, &channel->windows[0].plane) ? last : NULL;
}

static void measure_channel(const struct job *job)
{
    const struct fs_channel *channel = job->channel;
    const struct fs_plan *plan = job->work->plan;
    if (!fs_channel_is_needed(plan, channel))
        return;
    const struct fs_window *whole = &channel->windows[0];
    uint8_t *image = whole->needs & FS_NEED_IMAGE ? job->work->image + channel->image : NULL;
    const struct fs_step *fused = fused_step(plan, channel);
    for (uint32_t i = 0; i < channel->step_count - (fused != NULL); i++)
        run_step(job, &channel->steps[i]);
    scan_window(job, fused, whole, image);
    for (uint32_t i = 1; i < plan->window_count; i++)
        scan_window(job, NULL, &channel->windows[i], NULL);
}

void fs_cpu_measure(const struct fs_kernels *kernels, const struct fs_workspace *workspace,
                    const struct fs_work *work)
{
    memset(work->totals, 0, work->plan->totals_bytes);
    for (uint32_t i = 0; i < work->plan->channel_count; i++)
        measure_channel(&(struct job){kernels, workspace, work, &work->plan->channels[i]});
}

/* The frames of a batch share their scratch, so a group may keep no plane there. Analysis is left out for the
 * memory that it takes. */
bool fs_cpu_groups(const struct fs_plan *plan)
{
    const struct fs_channel *channel = &plan->channels[0];
    if (plan->channel_count > 1 || plan->window_count > 1 || channel->step_count > 1 ||
        plan->needs & (FS_NEED_RANKS | FS_NEED_IMAGE | FS_NEEDS_ANALYSIS))
        return false;
    if (!channel->step_count)
        return plan->records;
    const struct fs_step *step = fused_step(plan, channel);
    return step && !step->marks.pitch && (plan->records || step->dark || step->flat);
}

void fs_cpu_measure_group(const struct fs_kernels *kernels, const struct fs_workspace *workspaces,
                          const struct fs_work *works, size_t count)
{
    const struct fs_plan *plan = works->plan;
    const struct fs_channel *channel = &plan->channels[0];
    const struct fs_window *whole = &channel->windows[0];
    struct pass passes[FS_GROUP_FRAMES];
    for (size_t i = 0; i < count; i++) {
        memset(works[i].totals, 0, plan->totals_bytes);
        begin_pass(&passes[i], &(struct job){kernels, &workspaces[i], &works[i], channel},
                   fused_step(plan, channel), whole, NULL);
    }
    uint32_t height = whole->plane.height, rows = fs_recording_band_rows(whole->plane.width);
    for (uint32_t y = 0; y < height; y += rows)
        for (size_t i = 0; i < count; i++)
            scan_until(&passes[i], FS_MIN(y + rows, height));
    for (size_t i = 0; i < count; i++)
        fs_scan_end(&passes[i].scan);
}
