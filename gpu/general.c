#include "gpu/general.h"

#define GENERAL_ONLY (FS_NEED_PEAK | FS_NEED_BORDER | FS_NEED_LABELS | FS_NEED_SPOTS | FS_NEED_BEAM)

static bool is_plain(enum fs_sample sample, const struct fs_exclusion *exclusion)
{
    return (sample == FS_U8 || sample == FS_U16 || sample == FS_F32) && !fs_excludes(exclusion);
}

bool fs_gpu_step_is_plain(const struct fs_step *step)
{
    if (step->kind == FS_STEP_MEDIAN3 || step->kind == FS_STEP_SUBTRACT_ROW_MEAN)
        return is_plain(step->from.sample, &step->exclusion);
    return step->kind == FS_STEP_GATHER;
}

bool fs_gpu_window_is_plain(const struct fs_window *window)
{
    return is_plain(window->plane.sample, &window->exclusion) && !window->outline;
}

uint32_t fs_gpu_general_needs(const struct fs_plan *plan, const struct fs_window *window)
{
    if (plan->records)
        return FS_GPU_NEED_RECORDING;
    if (fs_gpu_window_is_plain(window))
        return window->needs & GENERAL_ONLY;
    return (window->needs & ~FS_NEED_IMAGE) | (window->may_leave_out ? FS_GPU_NEED_INVALID : 0) |
           (window->outline ? FS_GPU_NEED_OUTLINE : 0);
}

uint64_t fs_gpu_general_tiles(const struct fs_plane *plane)
{
    return fs_ceil_div(plane->width, FS_GPU_THREADS) * fs_ceil_div(plane->height, FS_GPU_TILE_ROWS);
}

uint64_t fs_gpu_filter_tiles(const struct fs_step *step)
{
    return step->kind == FS_STEP_SUBTRACT_ROW_MEAN ? fs_ceil_div(step->to.height, FS_GPU_WARPS)
                                                   : fs_gpu_general_tiles(&step->to);
}

static const float *values_of(const struct fs_reference *reference)
{
    return reference ? reference->resident : NULL;
}

static uint8_t *marks_of(const struct fs_gpu_frame *frame, const struct fs_marks *marks)
{
    return marks->pitch ? fs_gpu_address(frame->scratch, marks->offset) : NULL;
}

static struct fs_gpu_reader reader_of(const struct fs_gpu_frame *frame, const struct fs_plane *plane,
                                      const struct fs_exclusion *exclusion,
                                      const struct fs_positions *positions)
{
    const struct fs_sample_type *type = &fs_samples[plane->sample];
    return (struct fs_gpu_reader){.plane = fs_gpu_locate(frame, plane),
                                  .bytes = type->bytes,
                                  .real = type->is_float,
                                  .sign_bit = type->is_signed ? (uint32_t)-type->least : 0,
                                  .low_key = exclusion->ranged ? exclusion->low_key : 0,
                                  .high_key = exclusion->ranged ? exclusion->high_key : UINT32_MAX,
                                  .positions = *positions,
                                  .frame_width = frame->plan->frame.width,
                                  .mask = values_of(exclusion->mask),
                                  .marks = marks_of(frame, &exclusion->marks),
                                  .mark_pitch = exclusion->marks.pitch,
                                  .mark_stride = exclusion->marks.stride};
}

struct fs_gpu_filter fs_gpu_describe_filter(const struct fs_gpu_frame *frame, const struct fs_step *step)
{
    return (struct fs_gpu_filter){.from = reader_of(frame, &step->from, &step->exclusion, &step->positions),
                                  .kind = step->kind,
                                  .excludes = fs_excludes(&step->exclusion),
                                  .to = fs_gpu_locate(frame, &step->to).data,
                                  .stride = step->to.stride,
                                  .marks = marks_of(frame, &step->marks),
                                  .mark_stride = step->marks.stride,
                                  .dark = values_of(step->dark),
                                  .flat = values_of(step->flat),
                                  .gain = step->gain,
                                  .dark_level = step->dark_level};
}

void fs_gpu_describe_window(struct fs_gpu_window *to, const struct fs_gpu_frame *frame,
                            const struct fs_window *window, struct fs_gpu_arena *zeroed,
                            struct fs_gpu_arena *spare)
{
    const struct fs_plan *plan = frame->plan;
    const struct fs_settings *settings = plan->settings;
    *to = (struct fs_gpu_window){
        .reader = reader_of(frame, &window->plane, &window->exclusion, &window->positions),
        .needs = fs_gpu_general_needs(plan, window),
        .totals = (struct fs_totals *)fs_gpu_address(frame->totals, window->totals),
        .line_cell = fs_samples[plan->sample].line_cell,
        .block_cell = plan->block_cell,
        .block_width = plan->block_width,
        .block_height = plan->block_height,
        .blocks_x = window->blocks_x,
        .blocks_y = window->blocks_y,
        .threshold_count = window->threshold_count,
        .border = settings->border,
        .binning = plan->binning,
        .labels = values_of(plan->labels),
        .spots = {.min_area = settings->min_area,
                  .capacity = window->spot_capacity,
                  .base = window->spot_base},
        .clip = settings->clip,
        .strict_beam = settings->strict_beam,
        .recording = frame->recording,
    };
    for (enum fs_array array = 0; array < FS_ARRAYS; array++)
        to->arrays[array] = fs_gpu_array(frame, window, array);
    memcpy(to->thresholds, window->thresholds, sizeof to->thresholds);
    if (window->outline)
        to->outline = *window->outline;
    if (to->needs & FS_NEED_RANKS)
        to->selection = fs_gpu_selection_of(frame, window, zeroed, spare);
    if (to->needs & FS_NEED_BEAM)
        to->beam_rounds = fs_gpu_take(zeroed, FS_BEAM_ROUNDS * sizeof *to->beam_rounds);
}

void fs_gpu_give_workspace(struct fs_gpu_window *window, struct fs_gpu_arena *workspace)
{
    const struct fs_gpu_plane *plane = &window->reader.plane;
    uint64_t strips = fs_ceil_div(plane->width, FS_GPU_WARP), words = strips * plane->height;
    if (window->needs & FS_GPU_NEED_OUTLINE)
        window->reader.inside = fs_gpu_take(workspace, words * sizeof(uint32_t));
    if (window->needs & FS_NEED_BLOCKS) {
        window->piece_pitch = window->blocks_x + strips;
        uint64_t rows = window->blocks_y + fs_ceil_div(plane->height, FS_GPU_TILE_ROWS);
        window->pieces = fs_gpu_take(workspace, rows * window->piece_pitch * sizeof *window->pieces);
    }
    if (window->needs & FS_NEED_SPOTS) {
        struct fs_gpu_spots *spots = &window->spots;
        uint64_t pairs = strips * FS_GPU_WARP / 2, cells = pairs * fs_ceil_div(plane->height, 2);
        spots->above = fs_gpu_take(workspace, words * sizeof *spots->above);
        spots->parents = fs_gpu_take(workspace, pairs * plane->height * sizeof *spots->parents);
        spots->sums = fs_gpu_take(workspace, cells * sizeof *spots->sums);
        spots->areas = fs_gpu_take(workspace, cells * sizeof *spots->areas);
        spots->candidates = fs_gpu_take(workspace, cells * sizeof *spots->candidates);
        uint64_t shortlisted = (uint64_t)fs_gpu_shortlists(cells, spots->capacity) * spots->capacity;
        spots->shortlists = fs_gpu_take(workspace, shortlisted * sizeof *spots->shortlists);
        spots->chosen = fs_gpu_take(workspace, spots->capacity * sizeof *spots->chosen);
    }
}
