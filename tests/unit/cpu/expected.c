#include "tests/unit/cpu/expected.h"

#include "stats/plane.h"
#include "tests/unit/cpu/compare.h"
#include "tests/unit/cpu/random.h"

/* `shape` with memory of its own. */
static struct fs_expected allocate(struct fs_expected shape)
{
    shape.values = fs_test_memory(shape.width * shape.height, sizeof *shape.values);
    shape.excluded = fs_test_memory(shape.width * shape.height, sizeof *shape.excluded);
    return shape;
}

void fs_expected_free(struct fs_expected *plane)
{
    free(plane->values);
    free(plane->excluded);
}

static void replace(struct fs_expected *plane, struct fs_expected with)
{
    fs_expected_free(plane);
    *plane = with;
}

static void exclude(struct fs_expected *plane, size_t index)
{
    plane->values[index] = NAN;
    plane->excluded[index] = true;
}

static struct fs_expected read_component(const struct fs_inputs *inputs, unsigned index)
{
    const struct fs_frame *frame = inputs->frame;
    const struct fs_component *component = &frame->format.components[index];
    struct fs_frame_plane rows = fs_frame_plane(frame, component->plane);
    struct fs_expected plane = {.sample = fs_coding_sample(frame->format.coding),
                                .step_x = index ? 1 << frame->format.chroma_shift_x : 1,
                                .step_y = index ? 1 << frame->format.chroma_shift_y : 1};
    plane.width = fs_ceil_div(frame->width, plane.step_x);
    plane.height = fs_ceil_div(frame->height, plane.step_y);
    plane = allocate(plane);
    for (size_t y = 0; y < plane.height; y++) {
        int64_t bit = rows.offset * 8 + (frame->bottom_up ? plane.height - 1 - y : y) * rows.stride_bits;
        for (size_t x = 0; x < plane.width; x++) {
            uint32_t bits = fs_element(frame->format.coding, inputs->pixels, bit,
                                       component->first + x * component->pitch);
            plane.values[y * plane.width + x] = plane.sample == FS_F32   ? fs_float_from_bits(bits)
                                                : plane.sample == FS_S16 ? (double)(int16_t)bits
                                                : plane.sample == FS_S32 ? (double)(int32_t)bits
                                                                         : (double)bits;
        }
    }
    return plane;
}

static void mix_luma(const struct fs_inputs *inputs, struct fs_expected *red)
{
    struct fs_expected green = read_component(inputs, 1), blue = read_component(inputs, 2);
    for (size_t i = 0; i < red->width * red->height; i++) {
        double r = red->values[i], g = green.values[i], b = blue.values[i];
        red->values[i] = red->sample == FS_F32 ? (float)(0.299 * r + 0.587 * g + 0.114 * b)
                                               : floor((19595 * r + 38470 * g + 7471 * b + 32768) / 65536);
    }
    fs_expected_free(&green);
    fs_expected_free(&blue);
}

/* Keeps every nth sample, starting at (left, top). */
static void decimate(struct fs_expected *plane, size_t left, size_t top, size_t factor)
{
    struct fs_expected to = *plane;
    to.width = fs_ceil_div(plane->width - left, factor);
    to.height = fs_ceil_div(plane->height - top, factor);
    to.x += left * to.step_x;
    to.y += top * to.step_y;
    to.step_x *= factor;
    to.step_y *= factor;
    to = allocate(to);
    for (size_t y = 0; y < to.height; y++) {
        for (size_t x = 0; x < to.width; x++) {
            size_t from = (top + y * factor) * plane->width + left + x * factor;
            to.values[y * to.width + x] = plane->values[from];
            to.excluded[y * to.width + x] = plane->excluded[from];
        }
    }
    replace(plane, to);
}

uint32_t fs_expected_channels(const struct fs_inputs *inputs)
{
    if (!inputs->settings->each_channel)
        return 1;
    return inputs->frame->bayer ? 4 : inputs->frame->format.colour == FS_MONO ? 1 : 3;
}

struct fs_expected fs_expected_sent(const struct fs_inputs *inputs, uint32_t channel)
{
    /* Where r, gr, gb and b lie in the 2×2 cell, as x + 2y. */
    static const uint8_t cells[][4] = {[FS_BAYER_RGGB] = {0, 1, 2, 3},
                                       [FS_BAYER_GRBG] = {1, 0, 3, 2},
                                       [FS_BAYER_GBRG] = {2, 3, 0, 1},
                                       [FS_BAYER_BGGR] = {3, 2, 1, 0}};
    enum fs_bayer bayer = inputs->frame->bayer;
    struct fs_expected plane = read_component(inputs, bayer ? 0 : channel);
    if (inputs->settings->each_channel && bayer)
        decimate(&plane, cells[bayer][channel] % 2, cells[bayer][channel] / 2, 2);
    if (!inputs->settings->each_channel && inputs->frame->format.colour == FS_RGB)
        mix_luma(inputs, &plane);
    return plane;
}

static const struct fs_reference *find(const struct fs_inputs *inputs, const char *name)
{
    return *name ? inputs->finder->find(inputs->finder->context, name) : NULL;
}

static void apply_valid_and_mask(const struct fs_inputs *inputs, struct fs_expected *plane)
{
    const struct fs_settings *settings = inputs->settings;
    const struct fs_reference *mask = find(inputs, settings->mask);
    double low = settings->has_valid ? settings->valid_low : inputs->frame->format.depth ? 1 : -INFINITY;
    double high = settings->has_valid ? settings->valid_high : INFINITY;
    plane->excludes = mask || isfinite(low) || isfinite(high);
    for (size_t y = 0; y < plane->height; y++) {
        for (size_t x = 0; x < plane->width; x++) {
            double value = fs_expected_at(plane, x, y);
            if (value < low || value > high || (mask && fs_expected_operand(plane, mask, x, y) != 0))
                exclude(plane, y * plane->width + x);
        }
    }
}

static double median_around(const struct fs_expected *plane, size_t x, size_t y)
{
    const size_t xs[] = {x ? x - 1 : x, x, x + 1 < plane->width ? x + 1 : x};
    const size_t ys[] = {y ? y - 1 : y, y, y + 1 < plane->height ? y + 1 : y};
    double sorted[9];
    for (size_t i = 0; i < 9; i++) {
        double value = fs_expected_at(plane, xs[i % 3], ys[i / 3]);
        value = isfinite(value) ? value : INFINITY;
        size_t at = i;
        for (; at && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return sorted[4];
}

static void median3(struct fs_expected *plane)
{
    struct fs_expected to = allocate(*plane);
    for (size_t y = 0, i = 0; y < to.height; y++) {
        for (size_t x = 0; x < to.width; x++, i++) {
            to.values[i] = median_around(plane, x, y);
            if (plane->excluded[i] || (plane->excludes && isinf(to.values[i])))
                exclude(&to, i);
        }
    }
    replace(plane, to);
}

static void subtract_row_mean(struct fs_expected *plane, double gain)
{
    plane->sample = FS_F32;
    for (size_t y = 0; y < plane->height; y++) {
        double *row = plane->values + y * plane->width, count = 0;
        struct fs_sum sum = {0};
        for (size_t x = 0; x < plane->width; x++) {
            if (isfinite(row[x])) {
                fs_sum_add(&sum, row[x]);
                count++;
            }
        }
        double doubt = fs_sum_doubt(&sum);
        for (size_t x = 0; x < plane->width; x++) {
            plane->doubtful |= isfinite(row[x]) && (float)(row[x] - gain * ((sum.value - doubt) / count)) !=
                                                       (float)(row[x] - gain * ((sum.value + doubt) / count));
            row[x] = (float)(row[x] - gain * (sum.value / count));
        }
    }
}

static double mean_of_positives(const struct fs_reference *flat)
{
    double sum = 0, count = 0;
    for (size_t i = 0; flat && i < (size_t)flat->width * flat->height; i++) {
        if (flat->values[i] > 0 && isfinite(flat->values[i])) {
            sum += flat->values[i];
            count++;
        }
    }
    return count ? sum / count : 1;
}

static void correct(const struct fs_inputs *inputs, struct fs_expected *plane, const struct fs_filter *filter)
{
    const struct fs_reference *darks = find(inputs, filter->dark), *flats = find(inputs, filter->flat);
    double gain = filter->has_gain ? filter->gain : mean_of_positives(flats);
    plane->sample = FS_F32;
    plane->excludes = true;
    for (size_t y = 0, i = 0; y < plane->height; y++) {
        for (size_t x = 0; x < plane->width; x++, i++) {
            double dark = darks ? fs_expected_operand(plane, darks, x, y) : filter->dark_level;
            double flat = flats ? fs_expected_operand(plane, flats, x, y) : 1;
            if (isfinite(dark) && isfinite(flat) && flat > 0)
                plane->values[i] = (float)((plane->values[i] - dark) * gain / flat);
            else
                exclude(plane, i);
        }
    }
}

struct fs_expected fs_expected_filtered(const struct fs_inputs *inputs, uint32_t channel)
{
    struct fs_expected plane = fs_expected_sent(inputs, channel);
    apply_valid_and_mask(inputs, &plane);
    for (uint32_t i = 0; i < inputs->settings->filter_count; i++) {
        const struct fs_filter *filter = &inputs->settings->filters[i];
        if (filter->kind == FS_SUBSAMPLE)
            decimate(&plane, 0, 0, filter->factor);
        else if (filter->kind == FS_MEDIAN3)
            median3(&plane);
        else if (filter->kind == FS_SUBTRACT_ROW_MEAN)
            subtract_row_mean(&plane, filter->gain);
        else
            correct(inputs, &plane, filter);
    }
    return plane;
}

/* In half pixels from the centre: (across / width)² + (down / height)² ≤ 1. */
static bool in_ellipse(const struct fs_rectangle *bounds, int64_t x, int64_t y)
{
    fs_int128 width = bounds->width, height = bounds->height;
    fs_int128 across = 2 * (x - bounds->x) + 1 - width, down = 2 * (y - bounds->y) + 1 - height;
    if (across * across > width * width || down * down > height * height)
        return false;
    return across * across * height * height + down * down * width * width <= width * width * height * height;
}

static bool in_polygon(const struct fs_outline *outline, int64_t x, int64_t y)
{
    bool odd = false;
    for (uint32_t i = 0, j = outline->corner_count - 1; i < outline->corner_count; j = i++) {
        /* The edge's ends, in half pixels from the pixel's centre. */
        fs_int128 ax = 2 * (outline->corners[i].x - x) - 1, ay = 2 * (outline->corners[i].y - y) - 1;
        fs_int128 bx = 2 * (outline->corners[j].x - x) - 1, by = 2 * (outline->corners[j].y - y) - 1;
        /* It crosses the row at (ax by - bx ay) / (by - ay). */
        if ((ay < 0) != (by < 0))
            odd ^= by > ay ? ax * by > bx * ay : ax * by < bx * ay;
    }
    return odd;
}

bool fs_expected_inside(const struct fs_outline *outline, int64_t x, int64_t y)
{
    return outline->kind == FS_ELLIPSE ? in_ellipse(&outline->bounds, x, y) : in_polygon(outline, x, y);
}

static size_t count_before(int64_t limit, int64_t first, int64_t step, size_t count)
{
    size_t before = 0;
    while (before < count && first + (int64_t)before * step < limit)
        before++;
    return before;
}

struct fs_expected fs_expected_region(const struct fs_expected *plane, const struct fs_outline *outline)
{
    const struct fs_rectangle *bounds = &outline->bounds;
    size_t left = count_before(bounds->x, plane->x, plane->step_x, plane->width);
    size_t top = count_before(bounds->y, plane->y, plane->step_y, plane->height);
    struct fs_expected to = *plane;
    to.width = count_before((int64_t)bounds->x + bounds->width, to.x, to.step_x, to.width) - left;
    to.height = count_before((int64_t)bounds->y + bounds->height, to.y, to.step_y, to.height) - top;
    if (!to.width || !to.height)
        to.width = to.height = 0;
    to.x += left * to.step_x;
    to.y += top * to.step_y;
    to.excludes |= outline->kind != FS_RECTANGLE;
    to = allocate(to);
    for (size_t y = 0, i = 0; y < to.height; y++) {
        for (size_t x = 0; x < to.width; x++, i++) {
            to.values[i] = fs_expected_at(plane, left + x, top + y);
            if (outline->kind != FS_RECTANGLE &&
                !fs_expected_inside(outline, to.x + x * to.step_x, to.y + y * to.step_y))
                exclude(&to, i);
        }
    }
    return to;
}
