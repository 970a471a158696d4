#include "stats/chain.h"

#include "stats/keys.h"

#define SCRATCH_ALIGN 256

/* However few samples it has, a row costs a call of each kernel, and a step or a window costs tasks. */
#define LEAST_ROW_WORK 128
#define LEAST_PLANE_WORK (2 * FS_KIB)

/* Two pieces of scratch that are written in turn, so that a step never writes what it reads. */
struct buffers {
    unsigned turn;
    uint64_t offsets[2], sizes[2];
};

struct chain {
    struct fs_plan *plan;
    struct fs_channel *channel;
    struct fs_view view;
    struct fs_exclusion exclusion; /* of the view's samples */
    struct buffers planes, marks;
};

uint64_t fs_plane_overhead(const struct fs_plane *plane)
{
    uint64_t least = FS_MAX((uint64_t)plane->height * LEAST_ROW_WORK, LEAST_PLANE_WORK);
    uint64_t bytes = fs_plane_tight_bytes(plane);
    return bytes && bytes < least ? least - bytes : 0;
}

static uint64_t next_buffer(struct fs_plan *plan, struct buffers *buffers, uint64_t bytes)
{
    unsigned turn = buffers->turn ^= 1;
    if (bytes > buffers->sizes[turn]) {
        buffers->offsets[turn] = plan->scratch_bytes;
        buffers->sizes[turn] = bytes;
        plan->scratch_bytes += fs_round_up(bytes, SCRATCH_ALIGN);
    }
    return buffers->offsets[turn];
}

static struct fs_plane add_step(struct chain *chain, struct fs_step step, enum fs_sample sample)
{
    struct fs_view *view = &chain->view;
    step.positions = view->positions;
    step.to = (struct fs_plane){
        .space = FS_SCRATCH, .sample = sample, .width = view->width, .height = view->height};
    step.to.stride = fs_round_up((uint64_t)view->width * fs_sample_bytes(sample), FS_ROW_ALIGN);

    uint64_t bytes = step.to.stride * view->height;
    step.to.offset = next_buffer(chain->plan, &chain->planes, bytes);
    if (bytes)
        chain->channel->steps[chain->channel->step_count++] = step;
    chain->plan->work += bytes / 4 + fs_plane_overhead(&step.to);

    view->source = (struct fs_source){.space = FS_SCRATCH,
                                      .coding = fs_plain_coding(sample),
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
    if (source->coding != fs_plain_coding(sample) || source->luma || source->pitch != 1 ||
        source->stride_bits < 0 || source->stride_bits / 8 > INT32_MAX || source->stride_bits % sample_bits ||
        source->start_bit % sample_bits)
        return add_step(chain, (struct fs_step){.kind = FS_STEP_GATHER, .source = *source}, sample);
    return (struct fs_plane){.space = source->space,
                             .sample = sample,
                             .width = chain->view.width,
                             .height = chain->view.height,
                             .offset = fs_source_first_byte(source),
                             .stride = source->stride_bits / 8};
}

/* Floats show by NaN what is left out, so they need marks only to keep a later median from healing it. */
static void add_filter(struct chain *chain, struct fs_step step, bool median_follows)
{
    step.from = settle(chain);
    step.exclusion = chain->exclusion;
    bool keeps_type = step.kind == FS_STEP_MEDIAN3 || step.kind == FS_STEP_EXCLUDE;
    enum fs_sample sample = keeps_type ? step.from.sample : FS_F32;
    if ((fs_excludes(&step.exclusion) || step.kind == FS_STEP_CORRECT) &&
        (median_follows || !fs_sample_is_float(sample))) {
        step.marks = (struct fs_marks){.stride = fs_round_up(step.from.width, FS_ROW_ALIGN), .pitch = 1};
        step.marks.offset = next_buffer(chain->plan, &chain->marks, step.marks.stride * step.from.height);
    }
    chain->exclusion = (struct fs_exclusion){.marks = step.marks};
    add_step(chain, step, sample);
}

static void subsample(struct chain *chain, uint32_t factor)
{
    fs_view_decimate(&chain->view, 0, 0, factor);
    chain->exclusion.marks.pitch *= chain->view.width > 1 ? factor : 1;
    chain->exclusion.marks.stride *= chain->view.height > 1 ? factor : 1;
}

static struct fs_step correction(const struct fs_filter *filter, const struct fs_reference *dark,
                                 const struct fs_reference *flat)
{
    double default_gain = flat ? flat->positive_mean : 1;
    return (struct fs_step){.kind = FS_STEP_CORRECT,
                            .gain = filter->has_gain ? filter->gain : default_gain,
                            .dark_level = filter->dark_level,
                            .dark = dark,
                            .flat = flat};
}

static bool median_after(const struct fs_settings *settings, uint32_t index)
{
    while (++index < settings->filter_count)
        if (settings->filters[index].kind == FS_MEDIAN3)
            return true;
    return false;
}

static void add_filters(struct chain *chain, const struct fs_operands *operands)
{
    const struct fs_settings *settings = chain->plan->settings;
    for (uint32_t i = 0; i < settings->filter_count; i++) {
        const struct fs_filter *filter = &settings->filters[i];
        bool median_follows = median_after(settings, i);
        if (filter->kind == FS_SUBSAMPLE)
            subsample(chain, filter->factor);
        else if (filter->kind == FS_MEDIAN3)
            add_filter(chain, (struct fs_step){.kind = FS_STEP_MEDIAN3}, median_follows);
        else if (filter->kind == FS_SUBTRACT_ROW_MEAN)
            add_filter(chain, (struct fs_step){.kind = FS_STEP_SUBTRACT_ROW_MEAN, .gain = filter->gain},
                       median_follows);
        else
            add_filter(chain, correction(filter, operands->darks[i], operands->flats[i]), median_follows);
    }
}

static struct fs_exclusion first_exclusion(const struct fs_plan *plan, const struct fs_reference *mask)
{
    const struct fs_settings *settings = plan->settings;
    double low = plan->frame.format.depth ? 1 : -INFINITY, high = INFINITY;
    if (settings->has_valid) {
        low = settings->valid_low;
        high = settings->valid_high;
    }
    struct fs_exclusion exclusion = {.mask = mask, .ranged = isfinite(low) || isfinite(high)};
    if (!exclusion.ranged)
        return exclusion;
    enum fs_sample sample = fs_coding_sample(plan->frame.format.coding);
    int64_t low_key = fs_key_at_least(sample, low), high_key = fs_key_at_most(sample, high);
    exclusion.low_key = low_key <= high_key ? low_key : 1;
    exclusion.high_key = low_key <= high_key ? high_key : 0;
    return exclusion;
}

struct fs_window fs_chain_build(struct fs_plan *plan, struct fs_channel *channel, const struct fs_view *view,
                                const struct fs_operands *operands)
{
    struct chain chain = {
        .plan = plan, .channel = channel, .view = *view, .exclusion = first_exclusion(plan, operands->mask)};
    add_filters(&chain, operands);
    /* An engine tests the range and the mask as it reads, so only an image needs them applied. */
    if (plan->needs & FS_NEED_IMAGE && (chain.exclusion.ranged || chain.exclusion.mask))
        add_filter(&chain, (struct fs_step){.kind = FS_STEP_EXCLUDE}, false);
    struct fs_plane plane = settle(&chain);
    return (struct fs_window){
        .plane = plane, .exclusion = chain.exclusion, .positions = chain.view.positions};
}
