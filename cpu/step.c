#include "cpu/step.h"

#include "cpu/resident.h"

/* The bits of a sample that no other outranks. */
static uint32_t top_bits(enum fs_sample sample)
{
    return fs_sample_is_float(sample) ? fs_float_bits(INFINITY) : (uint32_t)fs_samples[sample].largest;
}

static bool has_moderate_operands(const struct fs_step *step)
{
    float level = (float)step->dark_level, gain = (float)step->gain;
    return step->flat && fs_resident_of(step->flat)->moderate && gain > 0 && fs_is_moderate(gain) &&
           (step->dark ? fs_resident_of(step->dark)->moderate
                       : level == step->dark_level && fs_is_moderate(level));
}

void fs_stepper_init(struct fs_stepper *stepper, const struct fs_kernels *kernels,
                     const struct fs_workspace *workspace, const struct fs_step *step)
{
    *stepper = (struct fs_stepper){.kernels = kernels, .workspace = workspace, .step = step};
    if (step->kind == FS_STEP_GATHER) {
        stepper->gather.workspace = workspace;
        stepper->gather.source = step->source;
        stepper->gather.sample = step->to.sample;
        stepper->gather.width = step->to.width;
        kernels->prepare_gather(&stepper->gather);
        return;
    }
    fs_step_rows_init(&stepper->from, kernels, workspace, step);
    stepper->moderate = has_moderate_operands(step);
    if (step->kind == FS_STEP_MEDIAN3) {
        stepper->from.depth = FS_RING_ROWS;
        stepper->from.fill = top_bits(step->from.sample);
        stepper->middle = stepper->below = fs_window_row(&stepper->from, 0);
    }
}

static const struct fs_sample_kernels *kernels_for(const struct fs_stepper *stepper,
                                                   const struct fs_plane *plane)
{
    return &stepper->kernels->of[plane->sample];
}

/* Each of the filters below returns the `left_out` of the row that it makes. */

/* An integer median is infinite if most of its nine samples are left out: the median of their `left_out`. */
static const uint8_t *median_left_out(const struct fs_stepper *stepper, const struct fs_row *above,
                                      const uint8_t *medians)
{
    const struct fs_workspace *workspace = stepper->workspace;
    const uint8_t *centre = fs_left_out_or_zeros(workspace, &stepper->middle);
    uint8_t *restrict left_out = workspace->spare[0];
    size_t width = above->width;
    if (fs_sample_is_float(stepper->step->to.sample)) {
        for (size_t x = 0; x < width; x++)
            left_out[x] = centre[x] | (((const float *)medians)[x] == INFINITY ? UINT8_MAX : 0);
        return left_out;
    }
    if (!above->left_out && !stepper->below.left_out)
        return stepper->middle.left_out;
    const struct fs_row below = fs_row_like(above, fs_left_out_or_zeros(workspace, &stepper->below));
    stepper->kernels->of[FS_U8].median3(fs_left_out_or_zeros(workspace, above), centre, &below, left_out,
                                        left_out);
    for (size_t x = 0; x < width; x++)
        left_out[x] |= centre[x];
    return left_out;
}

static const uint8_t *median3(struct fs_stepper *stepper, uint32_t y, uint8_t *out,
                              const uint8_t *destination)
{
    const struct fs_plane *from = &stepper->step->from;
    const struct fs_row above = stepper->middle;
    stepper->middle = stepper->below;
    if (y + 1 < from->height)
        fs_window_read(&stepper->from, y + 1, &stepper->below);
    kernels_for(stepper, from)
        ->median3(above.samples, stepper->middle.samples, &stepper->below, out, destination);
    return stepper->from.sifts ? median_left_out(stepper, &above, out) : NULL;
}

static const uint8_t *subtract_row_mean(struct fs_stepper *stepper, uint32_t y, float *out,
                                        const uint8_t *destination)
{
    const struct fs_plane *from = &stepper->step->from;
    const struct fs_sample_kernels *kernels = kernels_for(stepper, from);
    struct fs_row row;
    fs_window_read(&stepper->from, y, &row);
    struct fs_row_sum total = kernels->scan.sum(&row, 0, NULL);
    uint32_t count = row.width - (fs_sample_is_float(from->sample) ? total.invalid : row.left_out_count);
    kernels->subtract(&row, stepper->step->gain * (fs_total_value(from->sample, total.sum) / count), out,
                      destination);
    return row.left_out;
}

/* The reference's values for a row: in place, or picked into `spare`. */
static const float *operand_row(const struct fs_step *step, const struct fs_reference *reference, uint32_t y,
                                uint8_t *spare)
{
    if (!reference)
        return NULL;
    const float *values = reference->values + fs_reference_index(&step->positions, reference->width, 0, y);
    size_t width = step->to.width, pitch = step->positions.step_x;
    float *restrict picked = (float *)spare;
    if (pitch == 1)
        return values;
    if (pitch == 2) /* a constant, for the compiler to vectorise */
        for (size_t x = 0; x < width; x++)
            picked[x] = values[2 * x];
    else
        for (size_t x = 0; x < width; x++)
            picked[x] = values[pitch * x];
    return picked;
}

/* The reference's values for a row that is yet to come, or `otherwise`. */
static const uint8_t *operand_ahead(const struct fs_step *step, const struct fs_reference *reference,
                                    uint32_t y, const void *otherwise)
{
    y += fs_rows_ahead(step->to.width * sizeof(float));
    if (!reference || step->positions.step_x > 1 || y >= step->to.height)
        return otherwise;
    return (const uint8_t *)(reference->values +
                             fs_reference_index(&step->positions, reference->width, 0, y));
}

const uint8_t *fs_stepper_ahead(const struct fs_stepper *stepper, uint32_t y, const uint8_t *out)
{
    const struct fs_reference *flat = stepper->step->flat;
    return flat ? operand_ahead(stepper->step, flat, y, out) : out;
}

static const uint8_t *correct(struct fs_stepper *stepper, uint32_t y, float *out, const uint8_t *destination)
{
    const struct fs_step *step = stepper->step;
    const struct fs_workspace *workspace = stepper->workspace;
    struct fs_row row;
    fs_window_read(&stepper->from, y, &row);
    const struct fs_correction by = {.dark = operand_row(step, step->dark, y, workspace->spare[1]),
                                     .flat = operand_row(step, step->flat, y, workspace->spare[2]),
                                     .dark_level = step->dark_level,
                                     .gain = step->gain,
                                     .moderate = stepper->moderate,
                                     .dark_ahead = operand_ahead(step, step->dark, y, out),
                                     .flat_ahead =
                                         operand_ahead(step, stepper->scanned ? NULL : step->flat, y, out)};
    kernels_for(stepper, &step->from)->correct(&row, &by, out, destination);
    /* What can't be corrected is NaN already, and only marks need to tell it from a plain NaN. */
    const struct fs_row corrected = fs_row_like(&row, (const uint8_t *)out);
    if (!step->marks.pitch || !kernels_for(stepper, &step->to)->count_invalid(&corrected, NULL))
        return row.left_out;
    const uint8_t *before = fs_left_out_or_zeros(workspace, &row);
    uint8_t *restrict left_out = workspace->spare[0];
    for (size_t x = 0; x < row.width; x++)
        left_out[x] = fs_can_correct(&by, x) ? before[x] : UINT8_MAX;
    return left_out;
}

static const uint8_t *copy(struct fs_stepper *stepper, uint32_t y, uint8_t *out)
{
    struct fs_row row;
    fs_window_read(&stepper->from, y, &row);
    memcpy(out, row.samples, (size_t)row.width * fs_sample_bytes(stepper->step->to.sample));
    return row.left_out;
}

static void write_marks(const struct fs_stepper *stepper, uint32_t y, const uint8_t *left_out)
{
    const struct fs_step *step = stepper->step;
    uint8_t *restrict marks = stepper->workspace->scratch + step->marks.offset + y * step->marks.stride;
    for (size_t x = 0, width = step->to.width; x < width; x++)
        marks[x] = left_out[x] & 1;
}

void fs_stepper_row(struct fs_stepper *stepper, uint32_t y, uint8_t *out, const uint8_t *destination)
{
    const struct fs_step *step = stepper->step;
    const uint8_t *left_out = NULL;
    switch (step->kind) {
    case FS_STEP_GATHER:
        stepper->gather.row(&stepper->gather, y, out);
        break;
    case FS_STEP_MEDIAN3:
        left_out = median3(stepper, y, out, destination);
        break;
    case FS_STEP_SUBTRACT_ROW_MEAN:
        left_out = subtract_row_mean(stepper, y, (float *)out, destination);
        break;
    case FS_STEP_CORRECT:
        left_out = correct(stepper, y, (float *)out, destination);
        break;
    case FS_STEP_EXCLUDE:
        left_out = copy(stepper, y, out);
        break;
    case FS_STEP_KINDS:
        break;
    }
    if (left_out)
        kernels_for(stepper, &step->to)->blank(left_out, step->to.width, out);
    if (step->marks.pitch)
        write_marks(stepper, y, left_out ? left_out : stepper->workspace->zeros);
}
