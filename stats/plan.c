#include "stats/plan.h"

#include "stats/chain.h"
#include "stats/statistics.h"
#include "stats/window.h"

#include <stdlib.h>

/* The statistics of any window. */
static uint32_t all_stats(const struct fs_plan *plan)
{
    uint32_t stats = 0;
    for (uint32_t i = 0; i < plan->window_count; i++)
        stats |= fs_window_stats(plan, i);
    return stats;
}

/* The name of the first setting that would mix a mosaic's colours, if any. */
static const char *mixes_colours(const struct fs_settings *settings, uint32_t stats)
{
    for (uint32_t i = 0; i < settings->filter_count; i++)
        if (settings->filters[i].kind == FS_SUBSAMPLE || settings->filters[i].kind == FS_MEDIAN3)
            return fs_filter_names[settings->filters[i].kind];
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (stats & 1U << id && fs_statistics[id].mixes_colours)
            return fs_statistics[id].name;
    return NULL;
}

struct search {
    struct fs_plan *plan;
    const struct fs_reference_finder *finder;
    struct fs_error *error;
};

/* `key` is the setting that names it. */
static bool find(const struct search *search, const char *key, const char *name,
                 const struct fs_reference **found)
{
    if (!*name)
        return true;
    struct fs_plan *plan = search->plan;
    const struct fs_reference *reference =
        search->finder ? search->finder->find(search->finder->context, name) : NULL;
    if (!reference)
        return fs_fail(search->error, FS_BAD_FRAME,
                       "\"%s\" names the reference \"%s\", which is missing: record it first", key, name);
    if (reference->width != plan->frame.width || reference->height != plan->frame.height)
        return fs_fail(search->error, FS_BAD_FRAME,
                       "\"%s\" names the reference \"%s\", whose size is %ux%u, but this frame's is %ux%u",
                       key, name, reference->width, reference->height, plan->frame.width, plan->frame.height);
    *found = reference;
    for (uint32_t i = 0; i < plan->reference_count; i++)
        if (plan->references[i] == reference)
            return true;
    plan->references[plan->reference_count++] = reference;
    return true;
}

static bool find_labels(const struct search *search, const char *statistic)
{
    struct fs_plan *plan = search->plan;
    if (!find(search, "labels", plan->settings->labels, &plan->labels))
        return false;
    if (!plan->labels)
        return fs_fail(search->error, FS_BAD_FRAME,
                       "%s needs the setting \"labels\": the name of a reference", statistic);
    plan->label_count = plan->labels->label_count;
    return true;
}

static bool find_operands(const struct search *search, uint32_t stats, struct fs_operands *operands)
{
    const struct fs_settings *settings = search->plan->settings;
    if (!find(search, "mask", settings->mask, &operands->mask))
        return false;
    for (uint32_t i = 0; i < settings->filter_count; i++)
        if (!find(search, "dark", settings->filters[i].dark, &operands->darks[i]) ||
            !find(search, "flat", settings->filters[i].flat, &operands->flats[i]))
            return false;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        if (stats & 1U << id && fs_statistics[id].needs & FS_NEED_LABELS)
            return find_labels(search, fs_statistics[id].name);
    return true;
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
    double area = (double)plan->block_width * plan->block_height;
    if (type->is_signed)
        plan->block_cell = type->least * area >= INT32_MIN ? FS_CELL_S32 : FS_CELL_S64;
    else
        plan->block_cell = type->largest * area <= UINT32_MAX ? FS_CELL_U32 : type->wide_cell;
}

/* A `full_scale` beyond the format's own says that larger words are meant. */
static uint32_t excess_bits(const struct fs_frame *frame)
{
    const struct fs_format *format = &frame->format;
    bool low_aligned = format->coding == FS_CODING_U16 || format->coding == FS_CODING_U16_BE;
    return low_aligned && frame->full_scale <= fs_format_full_scale(format) ? (uint16_t)(~0U << format->bits)
                                                                            : 0;
}

static bool is_totalled(const struct fs_window *window)
{
    return window->needs && !fs_plane_empty(&window->plane);
}

/* No sample is read from memory only to be checked. */
static void add_scale_checks(const struct fs_plan *plan, struct fs_channel *channel)
{
    for (uint32_t i = 0; i < plan->window_count; i++) {
        if (!is_totalled(&channel->windows[i]))
            continue;
        if (channel->step_count)
            channel->steps[0].checks_scale = true;
        else
            channel->windows[i].checks_scale = !channel->windows[0].checks_scale;
    }
}

bool fs_plan_found_excess(const struct fs_plan *plan, const uint8_t *totals)
{
    for (uint32_t i = 0; plan->excess_bits && i < plan->channel_count * plan->window_count; i++)
        if (((const struct fs_totals *)(totals + plan->channels[0].windows[i].totals))->past_scale)
            return true;
    return false;
}

static void add_channels(struct fs_plan *plan, const struct fs_operands *operands)
{
    struct fs_view views[FS_MAX_CHANNELS];
    plan->channel_count = fs_view_channels(plan, views);
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        struct fs_channel *channel = &plan->channels[i];
        channel->name = views[i].name;
        channel->windows = (struct fs_window *)(plan + 1) + (size_t)i * plan->window_count;
        struct fs_window whole = fs_chain_build(plan, channel, &views[i], operands);
        if (plan->needs & FS_NEED_IMAGE) {
            channel->image = plan->image_bytes;
            plan->image_bytes += fs_plane_tight_bytes(&whole.plane);
        }
        plan->sample = whole.plane.sample;
        resolve_settings(plan);
        fs_windows_make(plan, channel, &whole);
        if (plan->excess_bits)
            add_scale_checks(plan, channel);
    }
    plan->reports_invalid = !plan->records && plan->channels[0].windows[0].may_leave_out;
    plan->blocks_start = plan->totals_bytes;
    for (uint32_t i = 0; i < plan->channel_count * plan->window_count; i++)
        fs_window_lay_out(plan, plan->channels[0].windows + i, FS_BLOCKS);
    plan->work += fs_plan_input_span(plan) + plan->totals_bytes + plan->image_bytes;
}

static bool check_recordable(const struct fs_plan *plan, struct fs_error *error)
{
    const struct fs_plane *plane = &plan->channels[0].windows[0].plane;
    if (plan->channel_count > 1)
        return fs_fail(error, FS_BAD_FRAME,
                       "a recording takes one plane, and this frame has %u: set \"channels\" to \"luma\"",
                       plan->channel_count);
    return (plane->width == plan->frame.width && plane->height == plan->frame.height) ||
           fs_fail(
               error, FS_BAD_FRAME,
               "a recording takes a plane of the frame's size, and the filters leave %ux%u: drop subsample",
               plane->width, plane->height);
}

static bool build(struct fs_plan *plan, const struct fs_reference_finder *finder, struct fs_error *error)
{
    const struct fs_settings *settings = plan->settings;
    uint32_t stats = all_stats(plan);
    const char *unsuited =
        plan->frame.bayer && !settings->each_channel ? mixes_colours(settings, stats) : NULL;
    if (unsuited)
        return fs_fail(error, FS_BAD_FRAME,
                       "%s means nothing on a Bayer mosaic: set \"channels\" to \"each\"", unsuited);
    struct fs_operands operands = {0};
    if (!find_operands(&(struct search){plan, finder, error}, stats, &operands))
        return false;
    for (enum fs_statistic_id id = 0; id < FS_STATISTICS; id++)
        plan->needs_history |= stats & 1U << id && fs_statistics[id].needs_history;
    plan->needs = stats & 1U << FS_STAT_IMAGE ? FS_NEED_IMAGE : 0;
    plan->excess_bits = excess_bits(&plan->frame);
    add_channels(plan, &operands);
    return !plan->records || check_recordable(plan, error);
}

static struct fs_plan *create(const struct fs_frame *frame, const struct fs_settings *settings, bool records,
                              const struct fs_reference_finder *finder, struct fs_error *error)
{
    size_t windows = records ? 1 : 1 + settings->region_count;
    struct fs_plan *plan = calloc(1, sizeof *plan + FS_MAX_CHANNELS * windows * sizeof(struct fs_window));
    if (!plan) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    plan->frame = *frame;
    plan->settings = settings;
    plan->records = records;
    plan->window_count = windows;
    if (build(plan, finder, error))
        return plan;
    free(plan);
    return NULL;
}

struct fs_plan *fs_plan_create(const struct fs_frame *frame, const struct fs_settings *settings,
                               const struct fs_reference_finder *finder, struct fs_error *error)
{
    return create(frame, settings, false, finder, error);
}

struct fs_plan *fs_plan_create_recording(const struct fs_frame *frame, const struct fs_settings *settings,
                                         const struct fs_reference_finder *finder, struct fs_error *error)
{
    static const struct fs_settings as_sent = {.block_width = 1,
                                               .block_height = 1,
                                               .has_valid = true,
                                               .valid_low = -INFINITY,
                                               .valid_high = INFINITY};
    return create(frame, settings ? settings : &as_sent, true, finder, error);
}
