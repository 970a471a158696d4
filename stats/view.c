#include "stats/view.h"

void fs_view_decimate(struct fs_view *view, uint32_t x, uint32_t y, uint32_t factor)
{
    view->source.first += x * view->source.pitch;
    fs_source_skip_rows(&view->source, y);
    view->positions.x += x * view->positions.step_x;
    view->positions.y += y * view->positions.step_y;
    view->width = fs_ceil_div(view->width - x, factor);
    view->height = fs_ceil_div(view->height - y, factor);
    /* With one sample left its spacing no longer matters, and eight filters would overflow it. */
    view->source.pitch = view->width > 1 ? view->source.pitch * factor : 1;
    uint32_t rows = view->height > 1 ? factor : 1;
    view->source.stride_bits *= rows;
    view->source.green.per_row *= rows;
    view->source.blue.per_row *= rows;
    view->positions.step_x = FS_MIN(view->positions.step_x * factor, FS_MAX_SIDE);
    view->positions.step_y = FS_MIN(view->positions.step_y * factor, FS_MAX_SIDE);
}

static struct fs_view view_component(struct fs_plan *plan, unsigned index, const char *name)
{
    const struct fs_frame *frame = &plan->frame;
    const struct fs_component *component = &frame->format.components[index];
    struct fs_frame_plane plane = fs_frame_plane(frame, component->plane);
    uint64_t start = plane.offset - plane.offset % FS_INPUT_ALIGN;
    plan->input_start = plan->input_bytes ? FS_MIN(plan->input_start, start) : start;
    plan->input_bytes = FS_MAX(plan->input_bytes, fs_frame_plane_end(&plane));

    struct fs_view view = {
        .name = name,
        .source = {.space = FS_INPUT,
                   .coding = frame->format.coding,
                   .first = component->first,
                   .pitch = component->pitch,
                   .start_bit = (int64_t)plane.offset * 8,
                   .stride_bits = (int64_t)plane.stride_bits},
        .positions.step_x = index ? 1U << frame->format.chroma_shift_x : 1,
        .positions.step_y = index ? 1U << frame->format.chroma_shift_y : 1,
    };
    view.width = fs_ceil_div(frame->width, view.positions.step_x);
    view.height = fs_ceil_div(frame->height, view.positions.step_y);
    if (frame->bottom_up) {
        view.source.start_bit += (view.height - 1) * view.source.stride_bits;
        view.source.stride_bits = -view.source.stride_bits;
    }
    return view;
}

static struct fs_distance distance_between(const struct fs_source *from, const struct fs_source *to)
{
    return (struct fs_distance){fs_source_first_byte(to) - fs_source_first_byte(from),
                                (to->stride_bits - from->stride_bits) / 8};
}

static struct fs_view view_luma(struct fs_plan *plan)
{
    struct fs_view view = view_component(plan, 0, "y");
    if (plan->frame.format.colour == FS_RGB) {
        struct fs_view green = view_component(plan, 1, "g");
        struct fs_view blue = view_component(plan, 2, "b");
        view.source.luma = true;
        view.source.green = distance_between(&view.source, &green.source);
        view.source.blue = distance_between(&view.source, &blue.source);
    }
    return view;
}

static uint32_t view_mosaic(struct fs_plan *plan, struct fs_view *views)
{
    static const char *const names[] = {"r", "gr", "gb", "b"};
    /* Where red lies in the 2×2 cell, as x + 2y. The other three follow by flipping x, y or both. */
    static const uint32_t red[] = {
        [FS_BAYER_RGGB] = 0, [FS_BAYER_GRBG] = 1, [FS_BAYER_GBRG] = 2, [FS_BAYER_BGGR] = 3};
    for (uint32_t i = 0; i < FS_COUNT(names); i++) {
        uint32_t cell = red[plan->frame.bayer] ^ i;
        views[i] = view_component(plan, 0, names[i]);
        fs_view_decimate(&views[i], cell % 2, cell / 2, 2);
    }
    return FS_COUNT(names);
}

uint32_t fs_view_channels(struct fs_plan *plan, struct fs_view *views)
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
