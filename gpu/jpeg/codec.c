#include "gpu/codec.h"

#include "gpu/jpeg/guess.h"
#include "gpu/launch.h"

/* Estimates, for a card that is full. */
#define FRAME_NS 500
#define BYTE_NS 0.03
#define BLOCK_NS 0.12

struct state {
    uint32_t count; /* of the frames whose headers suit */
    uint32_t frames[FS_MAX_BATCH];
    struct fs_jpeg_header headers[FS_MAX_BATCH];
    struct fs_gpu_launch launches[FS_JPEG_KERNELS];
};

static bool read_header(struct fs_jpeg_header *header, const struct fs_compressed *compressed,
                        const struct fs_frame *frame)
{
    return fs_jpeg_read_header(header, compressed->bytes, compressed->size) &&
           header->width == frame->width && header->height == frame->height &&
           fs_frame_bytes(frame) == (uint64_t)frame->width * frame->height;
}

static uint32_t tiles_of(const struct fs_jpeg_task *task, enum fs_jpeg_kernel kernel)
{
    switch (kernel) {
    case FS_JPEG_BUILD_TABLES:
        return FS_JPEG_CODES;
    case FS_JPEG_COUNT_BYTES:
    case FS_JPEG_UNSTUFF:
        return fs_ceil_div(fs_jpeg_pieces(&task->header), FS_JPEG_TILE);
    case FS_JPEG_SYNCHRONISE:
    case FS_JPEG_INDEX:
        return fs_ceil_div(fs_jpeg_most_spans(task), FS_JPEG_TILE);
    case FS_JPEG_DRAW:
        return fs_ceil_div(fs_jpeg_visible_blocks(&task->header), FS_JPEG_TILE);
    default:
        return 1;
    }
}

/* The task has its header. */
static void give_memory(struct fs_jpeg_task *task, struct fs_gpu_arena *spare)
{
    const struct fs_jpeg_header *header = &task->header;
    task->span_bits = fs_jpeg_span_bits(header);
    task->counts = fs_gpu_take(spare, tiles_of(task, FS_JPEG_UNSTUFF) * sizeof *task->counts);
    task->words = fs_gpu_take(spare, fs_jpeg_words(header) * sizeof *task->words);
    task->ends = fs_gpu_take(spare, header->intervals * sizeof *task->ends);
    task->tables = fs_gpu_take(spare, sizeof *task->tables * FS_JPEG_CODES * FS_JPEG_TABLE_ENTRIES);
    task->spans = fs_gpu_take(spare, fs_jpeg_most_spans(task) * sizeof *task->spans);
    task->blocks = fs_gpu_take(spare, fs_jpeg_luma_blocks(header) * sizeof *task->blocks);
}

static bool estimate(const struct fs_compressed *compressed, const struct fs_frame *frame,
                     struct fs_decoding *decoding)
{
    struct fs_jpeg_task task;
    if (!read_header(&task.header, compressed, frame))
        return false;
    struct fs_gpu_arena spare = {0};
    give_memory(&task, &spare);
    decoding->bytes = spare.taken + sizeof task + FS_JPEG_KERNELS * sizeof(struct fs_gpu_task);
    decoding->cost =
        (uint64_t)(FRAME_NS + BYTE_NS * task.header.size + BLOCK_NS * fs_jpeg_luma_blocks(&task.header));
    return true;
}

/* Once for a batch, as a second look might see other bytes. */
static void read_headers(struct state *state, const struct fs_gpu_coded *frames, size_t count)
{
    state->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (read_header(&state->headers[state->count], frames[i].compressed, frames[i].frame))
            state->frames[state->count++] = i;
        else
            frames[i].compressed->declined = true;
    }
}

static void list_tiles(struct state *state, enum fs_jpeg_kernel kernel, const struct fs_jpeg_task *tasks,
                       const struct fs_jpeg_task *device_tasks, struct fs_gpu_task *list)
{
    struct fs_gpu_launch *launch = &state->launches[kernel];
    for (uint32_t i = 0; i < state->count; i++) {
        list[i].first_tile = launch->end_tile;
        list[i].end_tile = launch->end_tile += tiles_of(&tasks[i], kernel);
        list[i].coded = &device_tasks[i];
    }
    launch->tasks_per_tile = (float)state->count / (float)FS_MAX(launch->end_tile, 1);
}

static void describe(void *context, const struct fs_gpu_coded *frames, size_t count,
                     struct fs_gpu_codec_memory *memory)
{
    struct state *state = context;
    if (!memory->host_table)
        read_headers(state, frames, count);
    struct fs_jpeg_task unused, *tasks = (void *)fs_gpu_address(memory->host_table, memory->table.taken);
    const struct fs_jpeg_task *device_tasks = fs_gpu_take(&memory->table, state->count * sizeof *tasks);
    for (uint32_t i = 0; i < state->count; i++) {
        const struct fs_gpu_coded *frame = &frames[state->frames[i]];
        struct fs_jpeg_task *task = tasks ? &tasks[i] : &unused;
        task->header = state->headers[i];
        task->flat = fs_jpeg_flat_mcu(&task->header);
        task->input = (const uint32_t *)frame->bytes;
        task->pixels = frame->pixels;
        task->declined = frame->declined;
        give_memory(task, &memory->spare);
    }
    for (enum fs_jpeg_kernel kernel = 0; kernel < FS_JPEG_KERNELS; kernel++) {
        struct fs_gpu_task *list = (void *)fs_gpu_address(memory->host_table, memory->table.taken);
        state->launches[kernel] = (struct fs_gpu_launch){
            .tasks = fs_gpu_take(&memory->table, state->count * sizeof *list), .task_count = state->count};
        if (tasks)
            list_tiles(state, kernel, tasks, device_tasks, list);
    }
}

static bool launch(const void *context, cudaStream_t stream, struct fs_error *error)
{
    const struct state *state = context;
    for (enum fs_jpeg_kernel kernel = 0; kernel < FS_JPEG_KERNELS; kernel++)
        if (!fs_gpu_launch_tiles(fs_gpu_jpeg_kernels[kernel], state->launches[kernel], 1, stream, error))
            return false;
    return true;
}

const struct fs_gpu_codec fs_gpu_jpeg_codec = {.estimate = estimate,
                                               .state_bytes = sizeof(struct state),
                                               .describe = describe,
                                               .launch = launch,
                                               .kernels = fs_gpu_jpeg_kernels};
