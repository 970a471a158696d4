#include "stats/plan.h"

#include "stats/statistics.h"

#include <math.h>
#include <stdlib.h>

#define TOTALS_ALIGN 16
#define SCRATCH_ALIGN 256
#define SELECTION_WORK FS_KIB /* a percentile needs a table of counts, however small its window */

/* However few samples it has, a row costs a call of each kernel, and a step or a window costs tasks. */
#define LEAST_ROW_WORK 128
#define LEAST_PLANE_WORK (2 * FS_KIB)

#define PLAIN_CODING(name, ...) FS_CODING_##name,
static const enum fs_coding plain_codings[] = {FS_SAMPLES(PLAIN_CODING)};

#define CHECK_ACCUMULATORS(name, Type, kind, Column, Line, ...)                                              \
    _Static_assert(sizeof(Column) == 2 * sizeof(Type) && sizeof(Line) >= sizeof(Type) + sizeof(uint16_t),    \
                   #name                                                                                     \
                   ": Column must be twice the size of a sample, and Line must hold FS_MAX_SIDE of them");
FS_SAMPLES(CHECK_ACCUMULATORS)

/* A channel's samples, on their way through the filters. */
struct view {
    const char *name;
    struct fs_source source;
    uint32_t width, height;
    uint32_t origin_x, origin_y, step_x, step_y;
};

/* Keeps every nth sample, starting at (x, y). */
static void decimate(struct view *view, uint32_t x, uint32_t y, uint32_t factor)
{
    view->source.first += x * view->source.pitch;
    view->source.start_bit += y * view->source.stride_bits;
    view->origin_x += x * view->step_x;
    view->origin_y += y * view->step_y;
    view->width = fs_ceil_div(view->width - x, factor);
    view->height = fs_ceil_div(view->height - y, factor);
    /* With one sample left its spacing no longer matters, and eight filters would overflow it. */
    view->source.pitch = view->width > 1 ? view->source.pitch * factor : 1;
    view->source.stride_bits *= view->height > 1 ? factor : 1;
    view->step_x = FS_MIN(view->step_x * factor, FS_MAX_SIDE);
    view->step_y = FS_MIN(view->step_y * factor, FS_MAX_SIDE);
}

static struct view view_component(struct fs_plan *plan, unsigned index, const char *name)
{
    const struct fs_frame *frame = &plan->frame;
    const struct fs_component *component = &frame->format.components[index];
    struct fs_frame_plane plane = fs_frame_plane(frame, component->plane);
    plan->input_bytes = FS_MAX(plan->input_bytes, fs_frame_plane_end(&plane));

    struct view view = {
        .name = name,
        .source = {.space = FS_INPUT,
                   .coding = frame->format.coding,
                   .first = component->first,
                   .pitch = component->pitch,
                   .start_bit = (int64_t)plane.offset * 8,
                   .stride_bits = (int64_t)plane.stride_bits},
        .step_x = index ? 1U << frame->format.chroma_shift_x : 1,
        .step_y = index ? 1U << frame->format.chroma_shift_y : 1,
    };
    view.width = fs_ceil_div(frame->width, view.step_x);
    view.height = fs_ceil_div(frame->height, view.step_y);
    if (frame->bottom_up) {
        view.source.start_bit += (view.height - 1) * view.source.stride_bits;
        view.source.stride_bits = -view.source.stride_bits;
    }
    return view;
}

static int64_t first_byte(const struct fs_source *source)
{
    return source->start_bit / 8 + (int64_t)source->first * fs_sample_bytes(fs_coding_sample(source->coding));
}

static struct view view_luma(struct fs_plan *plan)
{
    struct view view = view_component(plan, 0, "y");
    if (plan->frame.format.colour == FS_RGB) {
        struct view green = view_component(plan, 1, "g");
        struct view blue = view_component(plan, 2, "b");
        view.source.luma = true;
        view.source.green = first_byte(&green.source) - first_byte(&view.source);
        view.source.blue = first_byte(&blue.source) - first_byte(&view.source);
    }
    return view;
}

static uint32_t view_mosaic(struct fs_plan *plan, struct view *views)
{
    static const char *const names[] = {"r", "gr", "gb", "b"};
    /* Where red lies in the 2×2 cell, as x + 2y. The other three follow by flipping x, y or both. */
    static const uint32_t red[] = {
        [FS_BAYER_RGGB] = 0, [FS_BAYER_GRBG] = 1, [FS_BAYER_GBRG] = 2, [FS_BAYER_BGGR] = 3};
    for (uint32_t i = 0; i < FS_COUNT(names); i++) {
        uint32_t cell = red[plan->frame.bayer] ^ i;
        views[i] = view_component(plan, 0, names[i]);
        decimate(&views[i], cell % 2, cell / 2, 2);
    }
    return FS_COUNT(names);
}

static uint32_t view_channels(struct fs_plan *plan, struct view *views)
{
    static const char *const names[][3] = {[FS_RGB] = {"r", "g", "b"}, [FS_YUV] = {"y", "u", "v"}};
    enum fs_colour colour = plan->frame.format.colour;
    if (plan->settings->each_channel && plan->frame.bayer)
        return view_mosaic(plan, views);
    if (!plan->settings->each_channel || colour == FS_MONO) {
        views[0] = view_luma(plan);
        return 1;
    }
    for (unsigned i = 0; i < 3; i++)
        views[i] = view_component(plan, i, names[colour][i]);
    return 3;
}

/* What a thin or small plane costs beyond its bytes. */
static uint64_t overhead_of(const struct fs_plane *plane)
{
    uint64_t least = FS_MAX((uint64_t)plane->height * LEAST_ROW_WORK, LEAST_PLANE_WORK);
    uint64_t bytes = fs_plane_tight_bytes(plane);
    return bytes && bytes < least ? least - bytes : 0;
}

/* A channel's steps write to two scratch buffers in turn. */
struct chain {
    struct fs_plan *plan;
    struct fs_channel *channel;
    struct view view;
    uint64_t buffers[2], buffer_bytes[2];
};

static struct fs_plane add_step(struct chain *chain, struct fs_step step, enum fs_sample sample)
{
    struct view *view = &chain->view;
    step.to = (struct fs_plane){
        .space = FS_SCRATCH, .sample = sample, .width = view->width, .height = view->height};
    step.to.stride = fs_round_up((uint64_t)view->width * fs_sample_bytes(sample), FS_ROW_ALIGN);

    uint64_t bytes = step.to.stride * view->height;
    unsigned turn = chain->channel->step_count % 2;
    if (bytes > chain->buffer_bytes[turn]) {
        chain->buffers[turn] = chain->plan->scratch_bytes;
        chain->buffer_bytes[turn] = bytes;
        chain->plan->scratch_bytes += fs_round_up(bytes, SCRATCH_ALIGN);
    }
    step.to.offset = chain->buffers[turn];
    if (bytes)
        chain->channel->steps[chain->channel->step_count++] = step;
    chain->plan->work += bytes / 4 + overhead_of(&step.to);

    view->source = (struct fs_source){.space = FS_SCRATCH,
                                      .coding = plain_codings[sample],
                                      .pitch = 1,
                                      .start_bit = (int64_t)step.to.offset * 8,
                                      .stride_bits = (int64_t)step.to.stride * 8};
    return step.to;
}

/* The view as a plane: in place if its samples lie that way, else gathered. CUDA can't copy an image whose
 * stride passes 31 bits, so that is gathered too. */
static struct fs_plane settle(struct chain *chain)
{
    const struct fs_source *source = &chain->view.source;
    enum fs_sample sample = fs_coding_sample(source->coding);
    int64_t sample_bits = (int64_t)fs_sample_bytes(sample) * 8;
    if (source->coding != plain_codings[sample] || source->luma || source->pitch != 1 ||
        source->stride_bits < 0 || source->stride_bits / 8 > INT32_MAX || source->stride_bits % sample_bits ||
        source->start_bit % sample_bits)
        return add_step(chain, (struct fs_step){.kind = FS_STEP_GATHER, .source = *source}, sample);
    return (struct fs_plane){.space = source->space,
                             .sample = sample,
                             .width = chain->view.width,
                             .height = chain->view.height,
                             .offset = first_byte(source),
                             .stride = source->stride_bits / 8};
}

static struct fs_plane add_filters(struct chain *chain)
{
    const struct fs_settings *settings = chain->plan->settings;
    for (uint32_t i = 0; i < settings->filter_count; i++) {
        const struct fs_filter *filter = &settings->filters[i];
        if (filter->kind == FS_SUBSAMPLE) {
            decimate(&chain->view, 0, 0, filter->factor);
            continue;
        }
        bool median = filter->kind == FS_MEDIAN3;
        struct fs_step step = {.kind = median ? FS_STEP_MEDIAN3 : FS_STEP_SUBTRACT_ROW_MEAN,
                               .from = settle(chain),
                               .gain = filter->gain};
        add_step(chain, step, median ? step.from.sample : FS_F32);
    }
    return settle(chain);
}

/* How many of `count` samples, `step` apart from `origin`, lie before `position`. */
static uint32_t samples_before(uint64_t position, uint32_t origin, uint32_t step, uint32_t count)
{
    uint64_t before = position > origin ? fs_ceil_div(position - origin, step) : 0;
    return FS_MIN(before, count);
}

static struct fs_window crop(const struct fs_channel *channel, const struct fs_rectangle *to)
{
    struct fs_window window = channel->windows[0];
    struct fs_plane *plane = &window.plane;
    uint32_t left = samples_before(to->x, window.origin_x, channel->step_x, plane->width);
    uint32_t top = samples_before(to->y, window.origin_y, channel->step_y, plane->height);
    plane->width =
        samples_before((uint64_t)to->x + to->width, window.origin_x, channel->step_x, plane->width) - left;
    plane->height =
        samples_before((uint64_t)to->y + to->height, window.origin_y, channel->step_y, plane->height) - top;
    if (fs_plane_empty(plane))
        plane->width = plane->height = 0;
    plane->offset += top * plane->stride + (uint64_t)left * fs_sample_bytes(plane->sample);
    window.origin_x += left * channel->step_x;
    window.origin_y += top * channel->step_y;
    return window;
}

static void add_channel(struct fs_plan *plan, struct fs_channel *channel, const struct view *view)
{
    struct chain chain = {.plan = plan, .channel = channel, .view = *view};
    struct fs_plane plane = add_filters(&chain);
    channel->name = view->name;
    channel->step_x = chain.view.step_x;
    channel->step_y = chain.view.step_y;
    channel->windows[0] =
        (struct fs_window){.plane = plane, .origin_x = view->origin_x, .origin_y = view->origin_y};
    for (uint32_t i = 1; i < plan->window_count; i++)
        channel->windows[i] = crop(channel, &plan->settings->regions[i - 1].rectangle);
    if (plan->needs & FS_NEED_IMAGE) {
        channel->image = plan->image_bytes;
        plan->image_bytes += fs_plane_tight_bytes(&plane);
    }
    plan->sample = plane.sample;
}

static uint64_t take_totals(struct fs_plan *plan, uint64_t bytes)
{
    uint64_t offset = plan->totals_bytes;
    plan->totals_bytes += fs_round_up(bytes, TOTALS_ALIGN);
    return offset;
}

struct fs_cells fs_window_cells(const struct fs_plan *plan, const struct fs_window *window,
                                enum fs_array array)
{
    uint32_t width = window->plane.width, height = window->plane.height;
    uint32_t across = window->blocks_x, down = window->blocks_y;
    uint64_t block = (uint64_t)FS_MIN(plan->block_width, width) * FS_MIN(plan->block_height, height);
    enum fs_cell line = fs_samples[plan->sample].line_cell;
    uint32_t if_invalid = plan->may_leave_out ? ~0U : 0;
    switch (array) {
    case FS_BLOCKS:
        return (struct fs_cells){FS_NEED_BLOCKS, plan->block_cell, across, down, block, true};
    case FS_ROWS:
        return (struct fs_cells){FS_NEED_ROWS, line, height, 1, width, true};
    case FS_COLUMNS:
        return (struct fs_cells){FS_NEED_COLUMNS, line, width, 1, height, true};
    case FS_ROW_WEIGHTS:
        return (struct fs_cells){FS_NEED_WEIGHTS, line, height, 1, width, true};
    case FS_COLUMN_WEIGHTS:
        return (struct fs_cells){FS_NEED_WEIGHTS, line, width, 1, height, true};
    case FS_BINS:
        return (struct fs_cells){FS_NEED_BINS, FS_CELL_U32, plan->binning.bins, 1, (uint64_t)width * height,
                                 false};
    case FS_BLOCK_INVALID:
        return (struct fs_cells){FS_NEED_BLOCK_INVALID & if_invalid, FS_CELL_U32, across, down, block, false};
    case FS_ROW_INVALID:
        return (struct fs_cells){FS_NEED_ROWS & if_invalid, FS_CELL_U32, height, 1, width, false};
    case FS_COLUMN_INVALID:
        return (struct fs_cells){FS_NEED_COLUMNS & if_invalid, FS_CELL_U32, width, 1, height, false};
    case FS_ARRAYS:
        break;
    }
    return (struct fs_cells){0};
}

static void lay_out_array(struct fs_plan *plan, struct fs_window *window, enum fs_array array)
{
    struct fs_cells cells = fs_window_cells(plan, window, array);
    if (plan->needs & cells.need)
        window->arrays[array] =
            take_totals(plan, (uint64_t)cells.count * cells.rows * fs_cell_bytes(cells.cell));
}

/* All but the block sums, which come last. */
static void lay_out_totals(struct fs_plan *plan, struct fs_window *window)
{
    window->blocks_x = fs_ceil_div(window->plane.width, plan->block_width);
    window->blocks_y = fs_ceil_div(window->plane.height, plan->block_height);
    window->totals = take_totals(plan, sizeof(struct fs_totals));
    for (enum fs_array array = 0; array < FS_ARRAYS; array++)
        if (array != FS_BLOCKS)
            lay_out_array(plan, window, array);
}

/* The key of the largest sample that isn't above the threshold. */
static int64_t threshold_key(double threshold, enum fs_sample sample)
{
    const struct fs_sample_type *type = &fs_samples[sample];
    if (!type->is_float)
        return (int64_t)(fmax(type->least - 1, fmin(floor(threshold), type->largest)) - type->least);
    float rounded = (float)fmax(type->least, fmin(threshold, type->largest));
    rounded = rounded > threshold ? nextafterf(rounded, -INFINITY) : rounded;
    return fs_float_key(rounded == 0 ? 0 : rounded); /* +0 has a greater key than -0, but isn't above it */
}

static void resolve_thresholds(const struct fs_plan *plan, struct fs_window *window)
{
    const struct fs_settings *settings = plan->settings;
    window->threshold_count = FS_MAX(settings->threshold_count, 1);
    for (uint32_t i = 0; i < window->threshold_count; i++)
        window->thresholds[i] = threshold_key(
            settings->threshold_count ? settings->thresholds[i] : plan->frame.full_scale / 2, plan->sample);
}

/* Fills in the settings that follow the frame's full scale or the windows' sample type. */
static void resolve_settings(struct fs_plan *plan)
{
    const struct fs_settings *settings = plan->settings;
    const struct fs_sample_type *type = &fs_samples[plan->sample];
    double full_scale = plan->frame.full_scale;
    bool float_input = fs_sample_is_float(fs_coding_sample(plan->frame.format.coding));
    plan->binning = (struct fs_binning){.span = float_input ? 1 : full_scale + 1, .bins = settings->bins};
    if (settings->has_range) {
        plan->binning.low = settings->range_low;
        plan->binning.span = settings->range_high - settings->range_low;
    }
    plan->motion_threshold = settings->has_motion_threshold ? settings->motion_threshold : full_scale / 50;

    plan->block_width = settings->block_width;
    plan->block_height = settings->block_height;
    bool fits_32_bits = type->largest * plan->block_width * plan->block_height <= UINT32_MAX;
    plan->block_cell = type->is_float ? FS_CELL_F64 : fits_32_bits ? FS_CELL_U32 : FS_CELL_U64;

    plan->may_leave_out = type->is_float; /* NaN and infinities */
    if (!plan->may_leave_out)
        plan->needs &= ~FS_NEED_BLOCK_INVALID;
}

/* The name of the first setting that would mix a mosaic's colours, if any. */
static const char *mixes_colours(const struct fs_settings *settings)
{
    for (uint32_t i = 0; i < settings->filter_count; i++)
        if (settings->filters[i].kind != FS_SUBTRACT_ROW_MEAN)
            return fs_filter_names[settings->filters[i].kind];
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (fs_settings_ask_for(settings, id) && fs_statistics[id].mixes_colours)
            return fs_statistics[id].name;
    return NULL;
}

static void add_needs(struct fs_plan *plan)
{
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++) {
        if (fs_settings_ask_for(plan->settings, id)) {
            plan->needs |= fs_statistics[id].needs;
            plan->needs_history |= fs_statistics[id].needs_history;
        }
    }
}

struct fs_plan *fs_plan_create(const struct fs_frame *frame, const struct fs_settings *settings,
                               struct fs_error *error)
{
    const char *unsuited = frame->bayer && !settings->each_channel ? mixes_colours(settings) : NULL;
    if (unsuited) {
        fs_fail(error, FS_BAD_FRAME, "%s means nothing on a Bayer mosaic: set \"channels\" to \"each\"",
                unsuited);
        return NULL;
    }
    size_t windows = 1 + settings->region_count;
    struct fs_plan *plan = calloc(1, sizeof *plan + FS_MAX_CHANNELS * windows * sizeof(struct fs_window));
    if (!plan) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    plan->frame = *frame;
    plan->settings = settings;
    add_needs(plan);
    plan->window_count = windows;

    struct view views[FS_MAX_CHANNELS];
    plan->channel_count = view_channels(plan, views);
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        plan->channels[i].windows = (struct fs_window *)(plan + 1) + i * windows;
        add_channel(plan, &plan->channels[i], &views[i]);
    }
    resolve_settings(plan);
    for (size_t i = 0; i < plan->channel_count * windows; i++) {
        struct fs_window *window = plan->channels[0].windows + i;
        resolve_thresholds(plan, window);
        lay_out_totals(plan, window);
        plan->work += plan->needs & FS_NEED_RANKS ? settings->percentile_count * SELECTION_WORK : 0;
        plan->work += (i % windows ? fs_plane_tight_bytes(&window->plane) : 0) + overhead_of(&window->plane);
    }
    plan->blocks_start = plan->totals_bytes;
    for (size_t i = 0; i < plan->channel_count * windows; i++)
        lay_out_array(plan, plan->channels[0].windows + i, FS_BLOCKS);
    plan->work += plan->input_bytes + plan->totals_bytes + plan->image_bytes;
    return plan;
}
