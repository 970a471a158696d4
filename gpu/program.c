#include "gpu/program.h"

#include "gpu/general.h"
#include "gpu/tiling.h"

#define TALLY_TILE_BYTES (128 * FS_KIB)
/* The workspace of a round, unless one window needs more. It fits a lane's own memory beside a batch. */
#define ROUND_BYTES (48 * FS_MIB)

/* Both sizing and writing walk the batch this way; while sizing there are no tasks, and addresses mean
 * nothing. */
struct writer {
    struct fs_gpu_program *program;
    struct fs_gpu_task unused;
    uint8_t *device_windows;
    struct fs_gpu_arena zeroed, spare, workspace;
    const struct fs_gpu_frame *frame;
};

static struct fs_gpu_task *add_task(struct writer *writer, unsigned table_index, uint64_t tiles)
{
    struct fs_gpu_table *table = &writer->program->tables[table_index];
    struct fs_gpu_task *tasks = writer->program->tasks;
    struct fs_gpu_task *task = tasks ? &tasks[table->first_task + table->task_count] : &writer->unused;
    task->first_tile = table->tile_count;
    task->end_tile = table->tile_count += tiles;
    table->task_count++;
    return task;
}

static struct fs_gpu_task *add_plain_task(struct writer *writer, enum fs_gpu_kernel kernel, uint64_t tiles)
{
    return add_task(writer, fs_gpu_table_of(kernel, writer->frame->plan->sample, 0), tiles);
}

static void add_step(struct writer *writer, const struct fs_step *step, unsigned index)
{
    const struct fs_gpu_frame *frame = writer->frame;
    writer->program->step_count = FS_MAX(writer->program->step_count, index + 1);
    if (!fs_gpu_step_is_plain(step)) {
        add_task(writer, FS_GPU_FILTER_TABLES + index, fs_gpu_filter_tiles(step))->filter =
            fs_gpu_describe_filter(frame, step);
        return;
    }
    bool gather = step->kind == FS_STEP_GATHER;
    struct fs_gpu_step task = {
        .to = fs_gpu_locate(frame, &step->to), .source = step->source, .gain = step->gain};
    if (gather)
        task.from.data = fs_gpu_space(frame, step->source.space);
    else
        task.from = fs_gpu_locate(frame, &step->from);
    enum fs_sample sample = gather ? step->to.sample : step->from.sample;
    add_task(writer, fs_gpu_table_of((enum fs_gpu_kernel)step->kind, sample, index), fs_gpu_step_tiles(step))
        ->step = task;
}

static struct fs_gpu_scan describe_scan(const struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    bool blocks = window->needs & FS_NEED_BLOCKS;
    struct fs_gpu_scan scan = {
        .plane = fs_gpu_locate(writer->frame, &window->plane),
        .needs = window->needs,
        .block_width = blocks ? plan->block_width : FS_MAX_SIDE,
        .block_height = blocks ? plan->block_height : FS_MAX_SIDE,
        .blocks_x = window->blocks_x,
        .blocks_y = window->blocks_y,
        .block_cell = plan->block_cell,
        .totals = (struct fs_totals *)fs_gpu_address(writer->frame->totals, window->totals),
        .threshold_count = window->threshold_count,
    };
    for (enum fs_array array = 0; array < FS_GPU_PLAIN_ARRAYS; array++)
        scan.arrays[array] = fs_gpu_array(writer->frame, window, array);
    for (uint32_t i = 0; i < window->threshold_count; i++)
        scan.thresholds[i] = (float)fs_key_value(plan->sample, window->thresholds[i]);
    return scan;
}

static void add_scan(struct writer *writer, struct fs_gpu_scan scan, enum fs_gpu_kernel kernel)
{
    enum fs_sample sample = writer->frame->plan->sample;
    unsigned channels = kernel == FS_GPU_SCAN_INTERLEAVED ? 3 : 1;
    struct fs_gpu_tiling tiling = fs_gpu_tile_scan(&scan, sample);
    uint64_t channel_blocks = scan.channel_sums;
    if (tiling.piece_bytes)
        scan.channel_sums = tiling.piece_bytes;
    scan.pieces = tiling.piece_bytes ? fs_gpu_take(&writer->spare, channels * tiling.piece_bytes) : NULL;
    add_plain_task(writer, kernel, tiling.tiles)->scan = scan;

    uint64_t fold_tiles = fs_ceil_div((uint64_t)scan.blocks_x * scan.blocks_y, FS_GPU_WARP);
    for (unsigned i = 0; i < channels && tiling.piece_bytes; i++) {
        add_plain_task(writer, FS_GPU_FOLD, fold_tiles)->scan = scan;
        scan.pieces = fs_gpu_address(scan.pieces, tiling.piece_bytes);
        scan.arrays[FS_BLOCKS] = fs_gpu_address(scan.arrays[FS_BLOCKS], channel_blocks);
    }
}

static void add_tallies(struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    struct fs_gpu_tally tally = {
        .plane = fs_gpu_locate(writer->frame, &window->plane),
        .tile_rows = fs_ceil_div(
            TALLY_TILE_BYTES,
            fs_round_up((uint64_t)window->plane.width * fs_sample_bytes(plan->sample), FS_GPU_CHUNK)),
        .binning = plan->binning,
        .bins = (uint32_t *)fs_gpu_array(writer->frame, window, FS_BINS),
    };
    uint64_t tiles = fs_ceil_div(window->plane.height, tally.tile_rows);
    if (window->needs & FS_NEED_BINS)
        add_plain_task(writer, FS_GPU_HISTOGRAM, tiles)->tally = tally;
    if (!(window->needs & FS_NEED_RANKS) || !plan->settings->percentile_count)
        return;
    tally.selection = fs_gpu_selection_of(writer->frame, window, &writer->zeroed, &writer->spare);
    add_plain_task(writer, FS_GPU_COUNT_DIGITS, tiles)->tally = tally;
    add_plain_task(writer, FS_GPU_PICK_DIGITS, 1)->tally = tally;
}

static void add_plain_window(struct writer *writer, const struct fs_window *window)
{
    bool extras = fs_gpu_needs_extras(window->needs, window->threshold_count);
    /* The scan is also what counts the samples that are left out. */
    if (extras || window->needs & FS_GPU_PLAIN_NEEDS || window->may_leave_out)
        add_scan(writer, describe_scan(writer, window), extras ? FS_GPU_SCAN_ALL : FS_GPU_SCAN);
    if (window->needs & (FS_NEED_BINS | FS_NEED_RANKS))
        add_tallies(writer, window);
}

static void add_general_window(struct writer *writer, const struct fs_window *window)
{
    struct fs_gpu_program *program = writer->program;
    uint32_t index = program->tables[FS_GPU_WINDOW_TABLE].task_count;
    struct fs_gpu_window unused, *described = program->windows ? &program->windows[index] : &unused;
    fs_gpu_describe_window(described, writer->frame, window, &writer->zeroed, &writer->spare);

    struct fs_gpu_arena own = {0};
    fs_gpu_give_workspace(described, &own);
    described->starts_round =
        own.taken && writer->workspace.taken && writer->workspace.taken + own.taken > ROUND_BYTES;
    if (described->starts_round)
        writer->workspace.taken = 0;
    fs_gpu_give_workspace(described, &writer->workspace);
    program->workspace_bytes = FS_MAX(program->workspace_bytes, writer->workspace.taken);

    add_task(writer, FS_GPU_WINDOW_TABLE, fs_gpu_general_tiles(&window->plane))->window =
        (const struct fs_gpu_window *)fs_gpu_address(writer->device_windows, index * sizeof *described);
}

static void add_window(struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    if (fs_plane_empty(&window->plane))
        return;
    if (!plan->records && fs_gpu_window_is_plain(window))
        add_plain_window(writer, window);
    if (fs_gpu_general_needs(plan, window))
        add_general_window(writer, window);
}

/* Whether three interleaved float channels can be scanned where they lie: splitting them would triple the
 * traffic. */
static bool scans_interleaved(const struct fs_plan *plan)
{
    const struct fs_frame *frame = &plan->frame;
    if (plan->channel_count != 3 || frame->format.coding != FS_CODING_F32 || frame->format.planes != 1)
        return false;
    struct fs_frame_plane rows = fs_frame_plane(frame, 0);
    bool suits = (rows.offset | rows.stride_bits / 8) % sizeof(float) == 0 && !frame->bottom_up &&
                 !plan->settings->filter_count && !(plan->needs & ~FS_GPU_PLAIN_NEEDS);
    for (uint32_t i = 0; i < plan->window_count && suits; i++) {
        const struct fs_window *window = &plan->channels[0].windows[i];
        suits =
            fs_gpu_window_is_plain(window) && !fs_gpu_needs_extras(window->needs, window->threshold_count);
    }
    return suits;
}

static void add_interleaved(struct writer *writer)
{
    const struct fs_plan *plan = writer->frame->plan;
    struct fs_frame_plane rows = fs_frame_plane(&plan->frame, 0);
    uint64_t stride = rows.stride_bits / 8;
    for (uint32_t i = 0; i < plan->window_count; i++) {
        const struct fs_window *red = &plan->channels[0].windows[i];
        if (fs_plane_empty(&red->plane))
            continue;
        struct fs_gpu_scan scan = describe_scan(writer, red);
        scan.plane.data = fs_gpu_address(writer->frame->input, rows.offset + red->positions.y * stride +
                                                                   3 * sizeof(float) * red->positions.x);
        scan.plane.stride = stride;
        const struct fs_window *green = &plan->channels[1].windows[i];
        scan.channel_totals = green->totals - red->totals;
        scan.channel_sums = green->arrays[FS_BLOCKS] - red->arrays[FS_BLOCKS];
        add_scan(writer, scan, FS_GPU_SCAN_INTERLEAVED);
    }
}

/* The verdict goes to the window's totals. */
static void add_scale_check(struct writer *writer, const struct fs_plane *plane,
                            const struct fs_window *window)
{
    const struct fs_gpu_frame *frame = writer->frame;
    uint32_t strips = fs_ceil_div(plane->width, FS_GPU_WARP * FS_GPU_CHUNK / sizeof(uint16_t));
    uint64_t tiles = strips * fs_ceil_div(plane->height, FS_GPU_CHECK_ROWS);
    add_task(writer, fs_gpu_table_of(FS_GPU_CHECK_SCALE, FS_U16, 0), tiles)->scale_check =
        (struct fs_gpu_scale_check){
            .plane = fs_gpu_locate(frame, plane),
            .strips = strips,
            .excess_bits = frame->plan->excess_bits,
            .past_scale = (uint32_t *)fs_gpu_address(
                frame->totals, window->totals + offsetof(struct fs_totals, past_scale))};
}

static void add_channel(struct writer *writer, const struct fs_channel *channel)
{
    const struct fs_step *first = &channel->steps[0];
    if (first->checks_scale)
        add_scale_check(writer, first->kind == FS_STEP_GATHER ? &first->to : &first->from,
                        &channel->windows[0]);
    for (uint32_t i = 0; i < channel->step_count; i++)
        add_step(writer, &channel->steps[i], i);
    for (uint32_t i = 0; i < writer->frame->plan->window_count; i++) {
        const struct fs_window *window = &channel->windows[i];
        if (window->checks_scale)
            add_scale_check(writer, &window->plane, window);
        add_window(writer, window);
    }
}

static void add_frames(struct writer *writer, const struct fs_gpu_frame *frames, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct fs_plan *plan = frames[i].plan;
        writer->frame = &frames[i];
        if (scans_interleaved(plan))
            add_interleaved(writer);
        else
            for (uint32_t channel = 0; channel < plan->channel_count; channel++)
                add_channel(writer, &plan->channels[channel]);
    }
}

void fs_gpu_program_size(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count)
{
    *program = (struct fs_gpu_program){0};
    struct writer writer = {.program = program};
    add_frames(&writer, frames, count);
    program->zeroed_bytes = writer.zeroed.taken;
    program->spare_bytes = program->workspace_bytes + writer.spare.taken;
    program->bytes = program->tables[FS_GPU_WINDOW_TABLE].task_count * sizeof(struct fs_gpu_window);
    for (struct fs_gpu_table *table = program->tables; table < program->tables + FS_GPU_TABLES; table++) {
        uint32_t tasks = table->task_count;
        *table = (struct fs_gpu_table){.first_task = program->task_count};
        program->task_count += tasks;
    }
    program->bytes += program->task_count * sizeof(struct fs_gpu_task);
}

void fs_gpu_program_write(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count,
                          const struct fs_gpu_memory *memory)
{
    program->tasks = (struct fs_gpu_task *)memory->host;
    program->windows = (struct fs_gpu_window *)(program->tasks + program->task_count);
    struct writer writer = {.program = program,
                            .device_windows =
                                memory->device + program->task_count * sizeof(struct fs_gpu_task),
                            .zeroed = {memory->zeroed, 0},
                            .spare = {memory->spare, program->workspace_bytes},
                            .workspace = {memory->spare, 0}};
    add_frames(&writer, frames, count);
}
