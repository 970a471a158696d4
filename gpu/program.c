#include "gpu/program.h"

#include "gpu/tiling.h"

#define TALLY_TILE_BYTES (128 * FS_KIB)
/* At most about 4 GB, so that no launch runs long enough to reset a display. */
#define TILES_IN_LAUNCH (1U << 17)
#define SPARE_ALIGN 256

/* Both sizing and writing walk the batch this way; while sizing there are no tasks, and addresses mean
 * nothing. */
struct writer {
    struct fs_gpu_program *program;
    struct fs_gpu_task *tasks, unused;
    uint8_t *zeroed, *spare;
    const struct fs_gpu_frame *frame;
};

static unsigned stage_of(enum fs_gpu_kernel kernel, unsigned step)
{
    return kernel + FS_STEP_KINDS * (kernel < FS_GPU_SCAN ? step : FS_MAX_STEPS - 1);
}

static struct fs_gpu_task *add_task(struct writer *writer, unsigned stage, enum fs_sample sample,
                                    uint64_t tiles)
{
    struct fs_gpu_table *table = &writer->program->tables[stage][sample];
    struct fs_gpu_task *task =
        writer->tasks ? &writer->tasks[table->first_task + table->task_count] : &writer->unused;
    task->first_tile = table->tile_count;
    task->end_tile = table->tile_count += tiles;
    table->task_count++;
    return task;
}

static uint8_t *address(uint8_t *base, uint64_t offset)
{
    return base ? base + offset : NULL;
}

static uint8_t *take(uint8_t *base, uint64_t *taken, uint64_t bytes)
{
    uint8_t *memory = address(base, *taken);
    *taken += fs_round_up(bytes, SPARE_ALIGN);
    return memory;
}

static uint8_t *space_of(const struct fs_gpu_frame *frame, enum fs_space space)
{
    return space == FS_INPUT ? frame->input : frame->scratch;
}

uint8_t *fs_gpu_plane_data(const struct fs_gpu_frame *frame, const struct fs_plane *plane)
{
    return address(space_of(frame, plane->space), plane->offset);
}

static struct fs_gpu_plane locate(const struct writer *writer, const struct fs_plane *plane)
{
    return (struct fs_gpu_plane){fs_gpu_plane_data(writer->frame, plane), plane->stride, plane->width,
                                 plane->height};
}

static void add_step(struct writer *writer, const struct fs_step *step, unsigned index)
{
    bool gather = step->kind == FS_STEP_GATHER;
    struct fs_gpu_step task = {.to = locate(writer, &step->to), .source = step->source, .gain = step->gain};
    if (gather)
        task.from.data = space_of(writer->frame, step->source.space);
    else
        task.from = locate(writer, &step->from);
    add_task(writer, stage_of((enum fs_gpu_kernel)step->kind, index),
             gather ? step->to.sample : step->from.sample, fs_gpu_step_tiles(step))
        ->step = task;
}

#define CHECK_THRESHOLDS(name, Type, kind, ...)                                                              \
    _Static_assert((kind) == FS_FLOAT || sizeof(Type) <= 2, "a task holds thresholds as floats");
FS_SAMPLES(CHECK_THRESHOLDS)

static struct fs_gpu_scan describe_scan(const struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    bool blocks = plan->needs & FS_NEED_BLOCKS;
    struct fs_gpu_scan scan = {
        .plane = locate(writer, &window->plane),
        .needs = plan->needs,
        .block_width = blocks ? plan->block_width : FS_MAX_SIDE,
        .block_height = blocks ? plan->block_height : FS_MAX_SIDE,
        .blocks_x = window->blocks_x,
        .blocks_y = window->blocks_y,
        .block_cell = plan->block_cell,
        .totals = (struct fs_totals *)address(writer->frame->totals, window->totals),
        .threshold_count = window->threshold_count,
    };
    for (unsigned i = 0; i < FS_ARRAYS; i++)
        scan.arrays[i] = address(writer->frame->totals, window->arrays[i]);
    scan.arrays[FS_BLOCKS] =
        blocks ? address(writer->frame->blocks, window->arrays[FS_BLOCKS] - plan->blocks_start) : NULL;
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
    scan.pieces = tiling.piece_bytes
                      ? take(writer->spare, &writer->program->spare_bytes, channels * tiling.piece_bytes)
                      : NULL;
    add_task(writer, stage_of(kernel, 0), sample, tiling.tiles)->scan = scan;

    uint64_t fold_tiles = fs_ceil_div((uint64_t)scan.blocks_x * scan.blocks_y, FS_GPU_WARP);
    for (unsigned i = 0; i < channels && tiling.piece_bytes; i++) {
        add_task(writer, stage_of(FS_GPU_FOLD, 0), sample, fold_tiles)->scan = scan;
        scan.pieces = address(scan.pieces, tiling.piece_bytes);
        scan.arrays[FS_BLOCKS] = address(scan.arrays[FS_BLOCKS], channel_blocks);
    }
}

static void add_tallies(struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    uint8_t *totals = writer->frame->totals;
    struct fs_gpu_tally tally = {
        .plane = locate(writer, &window->plane),
        .tile_rows = fs_ceil_div(
            TALLY_TILE_BYTES,
            fs_round_up((uint64_t)window->plane.width * fs_sample_bytes(plan->sample), FS_GPU_CHUNK)),
        .binning = plan->binning,
        .counts = (uint32_t *)address(totals, window->arrays[FS_BINS]),
        .keys = (uint32_t *)address(totals, window->totals + offsetof(struct fs_totals, ranked_keys)),
        .percentile_count = plan->settings->percentile_count,
    };
    uint64_t tiles = fs_ceil_div(window->plane.height, tally.tile_rows);
    if (plan->needs & FS_NEED_BINS)
        add_task(writer, stage_of(FS_GPU_HISTOGRAM, 0), plan->sample, tiles)->tally = tally;
    if (!(plan->needs & FS_NEED_RANKS) || !tally.percentile_count)
        return;
    uint64_t bytes = tally.percentile_count * sizeof(uint32_t);
    tally.counts = (uint32_t *)take(writer->zeroed, &writer->program->zeroed_bytes, bytes * FS_GPU_DIGITS);
    tally.ranks = (uint32_t *)take(writer->spare, &writer->program->spare_bytes, bytes);
    memcpy(tally.percentiles, plan->settings->percentiles, sizeof tally.percentiles);
    add_task(writer, stage_of(FS_GPU_COUNT_DIGITS, 0), plan->sample, tiles)->tally = tally;
    add_task(writer, stage_of(FS_GPU_PICK_DIGITS, 0), plan->sample, 1)->tally = tally;
}

static void add_window(struct writer *writer, const struct fs_window *window)
{
    const struct fs_plan *plan = writer->frame->plan;
    if (fs_plane_empty(&window->plane))
        return;
    bool extras = fs_gpu_needs_extras(plan->needs, window->threshold_count);
    /* The scan is also what counts the samples that are left out. */
    if (extras || plan->needs & FS_GPU_PLAIN_NEEDS || plan->may_leave_out)
        add_scan(writer, describe_scan(writer, window), extras ? FS_GPU_SCAN_ALL : FS_GPU_SCAN);
    if (plan->needs & (FS_NEED_BINS | FS_NEED_RANKS))
        add_tallies(writer, window);
}

/* Whether three interleaved float channels can be scanned where they lie: splitting them would triple the
 * traffic. */
static bool scans_interleaved(const struct fs_plan *plan)
{
    const struct fs_frame *frame = &plan->frame;
    bool suits = plan->channel_count == 3 && frame->format.coding == FS_CODING_F32 &&
                 frame->format.planes == 1 && frame->stride % sizeof(float) == 0 && !frame->bottom_up &&
                 !plan->settings->filter_count && !(plan->needs & ~FS_GPU_PLAIN_NEEDS);
    for (uint32_t i = 0; i < plan->window_count && suits; i++)
        suits = !fs_gpu_needs_extras(plan->needs, plan->channels[0].windows[i].threshold_count);
    return suits;
}

static void add_interleaved(struct writer *writer)
{
    const struct fs_plan *plan = writer->frame->plan;
    uint64_t stride = fs_frame_plane(&plan->frame, 0).stride_bits / 8;
    for (uint32_t i = 0; i < plan->window_count; i++) {
        const struct fs_window *red = &plan->channels[0].windows[i];
        if (fs_plane_empty(&red->plane))
            continue;
        struct fs_gpu_scan scan = describe_scan(writer, red);
        scan.plane.data =
            address(writer->frame->input, red->origin_y * stride + 3 * sizeof(float) * red->origin_x);
        scan.plane.stride = stride;
        const struct fs_window *green = &plan->channels[1].windows[i];
        scan.channel_totals = green->totals - red->totals;
        scan.channel_sums = green->arrays[FS_BLOCKS] - red->arrays[FS_BLOCKS];
        add_scan(writer, scan, FS_GPU_SCAN_INTERLEAVED);
    }
}

static void add_channel(struct writer *writer, const struct fs_channel *channel)
{
    for (uint32_t i = 0; i < channel->step_count; i++)
        add_step(writer, &channel->steps[i], i);
    for (uint32_t i = 0; i < writer->frame->plan->window_count; i++)
        add_window(writer, &channel->windows[i]);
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
    add_frames(&(struct writer){.program = program}, frames, count);
    for (unsigned stage = 0; stage < FS_GPU_STAGES; stage++) {
        for (unsigned sample = 0; sample < FS_SAMPLE_TYPES; sample++) {
            struct fs_gpu_table *table = &program->tables[stage][sample];
            uint32_t tasks = table->task_count;
            *table = (struct fs_gpu_table){.first_task = program->task_count};
            program->task_count += tasks;
        }
    }
}

void fs_gpu_program_write(struct fs_gpu_program *program, const struct fs_gpu_frame *frames, size_t count,
                          struct fs_gpu_task *tasks, uint8_t *zeroed, uint8_t *spare)
{
    program->zeroed_bytes = program->spare_bytes = 0;
    add_frames(&(struct writer){.program = program, .tasks = tasks, .zeroed = zeroed, .spare = spare}, frames,
               count);
}

struct launcher {
    const struct fs_gpu_program *program;
    const struct fs_gpu_task *tasks;
    cudaStream_t stream;
    enum fs_sample sample;
    struct fs_error *error;
};

static bool launch(const struct launcher *launcher, enum fs_gpu_kernel kernel, unsigned step, uint32_t pass)
{
    const struct fs_gpu_table *table = &launcher->program->tables[stage_of(kernel, step)][launcher->sample];
    bool block_tiles = kernel == FS_GPU_HISTOGRAM || kernel == FS_GPU_COUNT_DIGITS;
    uint32_t most = block_tiles ? TILES_IN_LAUNCH / FS_GPU_WARPS : TILES_IN_LAUNCH;
    for (uint32_t first = 0; first < table->tile_count; first += most) {
        uint32_t tiles = FS_MIN(most, table->tile_count - first);
        struct fs_gpu_launch argument = {.tasks = launcher->tasks + table->first_task,
                                         .task_count = table->task_count,
                                         .tasks_per_tile =
                                             (float)table->task_count / (float)table->tile_count,
                                         .first_tile = first,
                                         .end_tile = first + tiles,
                                         .pass = pass};
        dim3 grid = {block_tiles ? tiles : fs_ceil_div(tiles, FS_GPU_WARPS), 1, 1},
             block = {FS_GPU_THREADS, 1, 1};
        if (!FS_CUDA(launcher->error, cudaLaunchKernel, fs_gpu_kernels[kernel][launcher->sample], grid, block,
                     (void *[]){&argument}, 0, launcher->stream))
            return false;
    }
    return true;
}

bool fs_gpu_program_launch(const struct fs_gpu_program *program, const struct fs_gpu_task *tasks,
                           cudaStream_t stream, struct fs_error *error)
{
    struct launcher launcher = {.program = program, .tasks = tasks, .stream = stream, .error = error};
    bool launched = true;
    for (unsigned step = 0; step < FS_MAX_STEPS; step++)
        for (launcher.sample = 0; launcher.sample < FS_SAMPLE_TYPES; launcher.sample++)
            for (enum fs_gpu_kernel kernel = 0; kernel < FS_GPU_SCAN; kernel++)
                launched = launched && launch(&launcher, kernel, step, 0);
    for (launcher.sample = 0; launcher.sample < FS_SAMPLE_TYPES; launcher.sample++) {
        for (enum fs_gpu_kernel kernel = FS_GPU_SCAN; kernel < FS_GPU_COUNT_DIGITS; kernel++)
            launched = launched && launch(&launcher, kernel, 0, 0);
        for (uint32_t pass = 0; pass < fs_sample_bytes(launcher.sample); pass++)
            launched = launched && launch(&launcher, FS_GPU_COUNT_DIGITS, 0, pass) &&
                       launch(&launcher, FS_GPU_PICK_DIGITS, 0, pass);
    }
    return launched;
}
