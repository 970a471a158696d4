#include "cpu/engine.h"

#include "cpu/cost.h"
#include "cpu/resident.h"
#include "cpu/scan.h"
#include "cpu/step.h"
#include "cpu/vector_kernels.h"

#include <stdlib.h>

/* About half a millisecond of a plain scan: enough to spread the cost of waking a loop and sending. */
#define BATCH_WORK (4 * FS_MIB)
#define LIGHT_COST 2000000

struct cpu_engine {
    struct fs_engine engine;
    struct fs_kernels kernels;
    struct fs_workspace workspaces[];
};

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

static bool prepare(struct fs_workspace *workspace, const struct fs_work *work, struct fs_error *error)
{
    return fs_workspace_prepare(workspace, work, fs_analysis_bytes(work->plan)) ||
           fs_fail(error, FS_INTERNAL, "out of memory for a frame's intermediate planes");
}

/* What is recorded can't be taken back, so the workspace first grows to suit the frames that follow. */
static bool prepare_ahead(struct fs_workspace *workspace, const struct fs_work *batch, size_t count,
                          struct fs_error *error)
{
    bool recorded = false;
    for (const struct fs_work *work = batch; work < batch + count; work++) {
        if (recorded && !prepare(workspace, work, error))
            return false;
        recorded |= work->plan->records;
    }
    return true;
}

static enum fs_outcome run(struct fs_engine *engine, unsigned lane, const struct fs_work *batch, size_t count,
                           struct fs_error *error)
{
    struct cpu_engine *cpu = FS_CONTAINER(engine, struct cpu_engine, engine);
    struct fs_workspace *workspace = &cpu->workspaces[lane];
    if (!prepare_ahead(workspace, batch, count, error))
        return FS_NO_MEMORY;
    for (const struct fs_work *work = batch; work < batch + count; work++) {
        if (!prepare(workspace, work, error))
            return FS_NO_MEMORY;
        memset(work->totals, 0, work->plan->totals_bytes);
        for (uint32_t i = 0; i < work->plan->channel_count; i++)
            measure_channel(&(struct job){&cpu->kernels, workspace, work, &work->plan->channels[i]});
    }
    return FS_MEASURED;
}

static void rest(struct fs_engine *engine, unsigned lane)
{
    fs_workspace_release(&FS_CONTAINER(engine, struct cpu_engine, engine)->workspaces[lane]);
}

static enum fs_outcome hold(struct fs_engine *engine, struct fs_reference *reference, struct fs_error *error)
{
    (void)engine;
    reference->resident = fs_resident_create(reference);
    if (reference->resident)
        return FS_MEASURED;
    fs_fail(error, FS_INTERNAL, "out of memory for a reference");
    return FS_NO_MEMORY;
}

static void release(struct fs_engine *engine, struct fs_reference *reference)
{
    (void)engine;
    free(reference->resident);
    reference->resident = NULL;
}

static void destroy(struct fs_engine *engine)
{
    for (unsigned lane = 0; lane < FS_COST_CLASSES * engine->lanes; lane++)
        rest(engine, lane);
    free(FS_CONTAINER(engine, struct cpu_engine, engine));
}

unsigned fs_cpu_features(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return FS_CPU_AVX2 | (avx512 ? FS_CPU_AVX512 : 0);
#else
    return 0;
#endif
}

static void choose_kernels(struct fs_kernels *kernels, unsigned features)
{
    kernels->analysis = fs_analysis_kernels(features);
    fs_use_scalar_scans(kernels);
    fs_use_scalar_filters(kernels);
#ifdef __x86_64__
#define USE_AVX2(file) fs_use_##file##_avx2(kernels);
#define USE_AVX512(file) fs_use_##file##_avx512(kernels);
    if (features & FS_CPU_AVX2) {
        fs_use_gather_avx2(kernels);
        FS_VECTOR_FILES(USE_AVX2)
    }
    if (features & FS_CPU_AVX512) {
        FS_VECTOR_FILES(USE_AVX512)
    }
#endif
}

struct fs_engine *fs_cpu_engine_create(unsigned lanes, unsigned allowed, struct fs_error *error)
{
    struct cpu_engine *cpu =
        calloc(1, sizeof *cpu + (size_t)FS_COST_CLASSES * lanes * sizeof cpu->workspaces[0]);
    if (!cpu) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    cpu->engine = (struct fs_engine){.backend = "cpu",
                                     .lanes = lanes,
                                     .batch_work = BATCH_WORK,
                                     .light_cost = LIGHT_COST,
                                     .host_scratch = true,
                                     .cost = fs_cpu_cost,
                                     .run = run,
                                     .rest = rest,
                                     .hold = hold,
                                     .release = release,
                                     .start_recording = fs_cpu_start_recording,
                                     .finish_recording = fs_cpu_finish_recording,
                                     .drop_recording = fs_cpu_drop_recording,
                                     .destroy = destroy};
    choose_kernels(&cpu->kernels, allowed & fs_cpu_features());
    return &cpu->engine;
}
