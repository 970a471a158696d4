#include "cpu/step.h"

void fs_stepper_init(struct fs_stepper *stepper, const struct fs_kernels *kernels,
                     const struct fs_workspace *workspace, const struct fs_step *step)
{
    *stepper = (struct fs_stepper){.kernels = kernels, .workspace = workspace, .step = step};
    if (step->kind != FS_STEP_GATHER) {
        stepper->from = fs_plane_rows_of(workspace, &step->from);
        return;
    }
    stepper->gather.workspace = workspace;
    stepper->gather.source = step->source;
    stepper->gather.sample = step->to.sample;
    stepper->gather.width = step->to.width;
    kernels->prepare_gather(&stepper->gather);
}

static void median3(const struct fs_stepper *stepper, uint32_t y, uint8_t *out, const uint8_t *destination)
{
    const struct fs_plane_rows *from = &stepper->from;
    struct fs_row below = fs_plane_row(from, FS_MIN(y + 1, from->plane.height - 1));
    stepper->kernels->of[from->plane.sample].median3(fs_plane_row(from, y ? y - 1 : 0).samples,
                                                     fs_plane_row(from, y).samples, &below, out, destination);
}

static void subtract_row_mean(const struct fs_stepper *stepper, uint32_t y, uint8_t *out,
                              const uint8_t *destination)
{
    struct fs_row row = fs_plane_row(&stepper->from, y);
    enum fs_sample sample = stepper->from.plane.sample;
    const struct fs_sample_kernels *kernels = &stepper->kernels->of[sample];
    struct fs_row_sum total = kernels->scan.sum(&row, 0, NULL);
    double sum = fs_sample_is_float(sample) ? total.sum.real : (double)total.sum.whole;
    kernels->subtract(&row, stepper->step->gain * (sum / (row.width - total.invalid)), (float *)out,
                      destination);
}

void fs_stepper_row(const struct fs_stepper *stepper, uint32_t y, uint8_t *out, const uint8_t *destination)
{
    if (stepper->step->kind == FS_STEP_GATHER)
        stepper->gather.row(&stepper->gather, y, out);
    else if (stepper->step->kind == FS_STEP_MEDIAN3)
        median3(stepper, y, out, destination);
    else
        subtract_row_mean(stepper, y, out, destination);
}
