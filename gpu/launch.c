#include "gpu/launch.h"

/* At most about 4 GB, so that no launch runs long enough to reset a display. */
#define BLOCKS_IN_LAUNCH (1U << 15)

struct launcher {
    const struct fs_gpu_program *program;
    const struct fs_gpu_task *tasks;
    cudaStream_t stream;
    struct fs_error *error;
};

bool fs_gpu_launch_tiles(const void *kernel, struct fs_gpu_launch argument, uint32_t tiles_in_block,
                         cudaStream_t stream, struct fs_error *error)
{
    for (uint32_t end = argument.end_tile; argument.first_tile < end;
         argument.first_tile = argument.end_tile) {
        uint32_t tiles = FS_MIN(BLOCKS_IN_LAUNCH * tiles_in_block, end - argument.first_tile);
        argument.end_tile = argument.first_tile + tiles;
        dim3 grid = {fs_ceil_div(tiles, tiles_in_block), 1, 1}, block = {FS_GPU_THREADS, 1, 1};
        if (!FS_CUDA(error, cudaLaunchKernel, kernel, grid, block, (void *[]){&argument}, 0, stream))
            return false;
    }
    return true;
}

static struct fs_gpu_launch whole_table(const struct launcher *launcher, const struct fs_gpu_table *table)
{
    return (struct fs_gpu_launch){.tasks = launcher->tasks + table->first_task,
                                  .task_count = table->task_count,
                                  .tasks_per_tile = (float)table->task_count / (float)table->tile_count,
                                  .end_tile = table->tile_count};
}

static bool launch_plain(const struct launcher *launcher, enum fs_gpu_kernel kernel, enum fs_sample sample,
                         unsigned step, uint32_t pass)
{
    const struct fs_gpu_table *table = &launcher->program->tables[fs_gpu_table_of(kernel, sample, step)];
    if (!table->task_count)
        return true;
    struct fs_gpu_launch argument = whole_table(launcher, table);
    argument.pass = pass;
    bool block_tiles = kernel == FS_GPU_HISTOGRAM || kernel == FS_GPU_COUNT_DIGITS;
    return fs_gpu_launch_tiles(fs_gpu_kernels[kernel][sample], argument, block_tiles ? 1 : FS_GPU_WARPS,
                               launcher->stream, launcher->error);
}

static bool launch_step(const struct launcher *launcher, unsigned step)
{
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++)
        for (enum fs_gpu_kernel kernel = 0; kernel < FS_GPU_SCAN; kernel++)
            if (!launch_plain(launcher, kernel, sample, step, 0))
                return false;
    const struct fs_gpu_table *filters = &launcher->program->tables[FS_GPU_FILTER_TABLES + step];
    return !filters->task_count ||
           fs_gpu_launch_tiles(fs_gpu_general_kernels[FS_GPU_FILTER], whole_table(launcher, filters), 1,
                               launcher->stream, launcher->error);
}

static bool launch_scans(const struct launcher *launcher, enum fs_sample sample)
{
    bool launched = true;
    for (enum fs_gpu_kernel kernel = FS_GPU_SCAN; kernel < FS_GPU_COUNT_DIGITS; kernel++)
        launched = launched && launch_plain(launcher, kernel, sample, 0, 0);
    for (uint32_t pass = 0; pass < fs_sample_bytes(sample); pass++)
        launched = launched && launch_plain(launcher, FS_GPU_COUNT_DIGITS, sample, 0, pass) &&
                   launch_plain(launcher, FS_GPU_PICK_DIGITS, sample, 0, pass);
    return launched;
}

/* The general kernels of a round, in order. Those from `first` to `last` are run `passes` times over. */
static const struct stage {
    uint32_t needs;
    enum fs_gpu_general_kernel first, last;
    uint32_t passes;
} stages[] = {
    {FS_GPU_NEED_OUTLINE, FS_GPU_DRAW_OUTLINE, FS_GPU_DRAW_OUTLINE, 1},
    {FS_GPU_TOTAL_NEEDS, FS_GPU_TOTAL, FS_GPU_TOTAL, 1},
    {FS_NEED_BLOCKS, FS_GPU_JOIN_PIECES, FS_GPU_JOIN_PIECES, 1},
    {FS_NEED_LAPLACIAN, FS_GPU_LAPLACIAN, FS_GPU_LAPLACIAN, 1},
    {FS_NEED_BINS, FS_GPU_COUNT_BINS, FS_GPU_COUNT_BINS, 1},
    {FS_NEED_RANKS, FS_GPU_COUNT_KEYS, FS_GPU_PICK_KEYS, sizeof(uint32_t)},
    {FS_NEED_LABELS, FS_GPU_TOTAL_LABELS, FS_GPU_TOTAL_LABELS, 1},
    {FS_NEED_SPOTS, FS_GPU_FIND_RUNS, FS_GPU_DESCRIBE_SPOTS, 1},
    {FS_NEED_BEAM, FS_GPU_START_BEAM, FS_GPU_START_BEAM, 1},
    {FS_NEED_BEAM, FS_GPU_WEIGH_BEAM, FS_GPU_WEIGH_BEAM, FS_BEAM_ROUNDS},
    {FS_NEED_BEAM, FS_GPU_FINISH_BEAM, FS_GPU_FINISH_BEAM, 1},
    {FS_GPU_NEED_RECORDING, FS_GPU_RECORD, FS_GPU_RECORD, 1},
};

/* Windows `first` to `end` of the program. */
struct round {
    uint32_t first, end, needs;
};

static bool launch_general(const struct launcher *launcher, const struct round *round,
                           enum fs_gpu_general_kernel kernel, uint32_t pass)
{
    const struct fs_gpu_table *table = &launcher->program->tables[FS_GPU_WINDOW_TABLE];
    const struct fs_gpu_task *tasks = launcher->program->tasks + table->first_task;
    struct fs_gpu_launch argument = whole_table(launcher, table);
    argument.pass = pass;
    if (kernel == FS_GPU_PICK_KEYS || kernel == FS_GPU_RANK_SPOTS || kernel == FS_GPU_START_BEAM ||
        kernel == FS_GPU_FINISH_BEAM) {
        argument.tasks += round->first;
        dim3 grid = {round->end - round->first, 1, 1}, block = {FS_GPU_WINDOW_THREADS, 1, 1};
        return FS_CUDA(launcher->error, cudaLaunchKernel, fs_gpu_general_kernels[kernel], grid, block,
                       (void *[]){&argument}, 0, launcher->stream);
    }
    argument.first_tile = tasks[round->first].first_tile;
    argument.end_tile = tasks[round->end - 1].end_tile;
    return fs_gpu_launch_tiles(fs_gpu_general_kernels[kernel], argument, 1, launcher->stream,
                               launcher->error);
}

static bool launch_round(const struct launcher *launcher, const struct round *round)
{
    for (const struct stage *stage = stages; stage < stages + FS_COUNT(stages); stage++)
        for (uint32_t pass = 0; pass < stage->passes && round->needs & stage->needs; pass++)
            for (enum fs_gpu_general_kernel kernel = stage->first; kernel <= stage->last; kernel++)
                if (!launch_general(launcher, round, kernel, pass))
                    return false;
    return true;
}

static bool launch_rounds(const struct launcher *launcher)
{
    const struct fs_gpu_window *windows = launcher->program->windows;
    uint32_t count = launcher->program->tables[FS_GPU_WINDOW_TABLE].task_count;
    for (struct round round = {0}; round.end < count;) {
        round.needs |= windows[round.end++].needs;
        if (round.end < count && !windows[round.end].starts_round)
            continue;
        if (!launch_round(launcher, &round))
            return false;
        round = (struct round){.first = round.end, .end = round.end};
    }
    return true;
}

bool fs_gpu_launch_program(const struct fs_gpu_program *program, const struct fs_gpu_task *tasks,
                           cudaStream_t stream, struct fs_error *error)
{
    const struct launcher launcher = {program, tasks, stream, error};
    bool launched = (!program->step_count || launch_step(&launcher, 0)) &&
                    launch_plain(&launcher, FS_GPU_CHECK_SCALE, FS_U16, 0, 0);
    for (unsigned step = 1; step < program->step_count; step++)
        launched = launched && launch_step(&launcher, step);
    for (enum fs_sample sample = 0; sample < FS_SAMPLE_TYPES; sample++)
        launched = launched && launch_scans(&launcher, sample);
    return launched && launch_rounds(&launcher);
}
