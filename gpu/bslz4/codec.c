/* Bitshuffle-LZ4 chunks on the card. The host reads only their headers. */
#include "gpu/codec.h"

#include "gpu/bslz4/tasks.h"
#include "gpu/launch.h"

/* At worst one thread follows all the lengths, so a chunk of many tiny blocks is left to the host. */
#define LEAST_BLOCK_BYTES 1024
#define FEW_BLOCKS 256
#define MOST_BYTES FS_GIB /* keeps offsets inside 32 bits */

#define SEGMENTS_BYTES (FS_BSLZ4_SEGMENTS * sizeof(struct fs_bslz4_segment))

/* Fitted to detectors' frames on an H100: nanoseconds to find a block, and bytes a nanosecond. */
#define FINDING_NS 20
#define PACKED_RATE 50
#define PIXEL_RATE 500

struct batch {
    struct fs_bslz4_layout layouts[FS_MAX_BATCH]; /* as the headers were while it was sized */
    struct fs_gpu_launch launch;
};

static bool lay_out(const struct fs_compressed *compressed, const struct fs_frame *frame,
                    struct fs_bslz4_layout *layout)
{
    if (compressed->size < FS_BSLZ4_HEADER_BYTES || compressed->size > MOST_BYTES)
        return false;
    struct fs_bslz4_header header = fs_bslz4_header(compressed->bytes);
    return header.pixel_bytes == fs_frame_bytes(frame) &&
           fs_bslz4_lay_out(header, fs_sample_bytes(fs_coding_sample(frame->format.coding)), layout) &&
           layout->blocks && compressed->size > FS_BSLZ4_HEADER_BYTES + layout->plain_bytes &&
           layout->block_bytes <= FS_BSLZ4_TILE_BYTES &&
           (layout->block_bytes >= LEAST_BLOCK_BYTES || layout->blocks <= FEW_BLOCKS);
}

static uint64_t starts_bytes(const struct fs_bslz4_layout *layout)
{
    return (layout->blocks + (uint64_t)1) * sizeof(uint32_t);
}

static bool estimate(const struct fs_compressed *compressed, const struct fs_frame *frame,
                     struct fs_decoding *decoding)
{
    struct fs_bslz4_layout layout;
    if (!lay_out(compressed, frame, &layout))
        return false;
    decoding->cost = FS_MAX(layout.blocks * (uint64_t)FINDING_NS, compressed->size / PACKED_RATE) +
                     layout.shuffled_bytes / PIXEL_RATE;
    decoding->bytes = sizeof(struct fs_gpu_task) + sizeof(struct fs_bslz4_task) +
                      fs_round_up(starts_bytes(&layout), FS_GPU_PART_ALIGN) + SEGMENTS_BYTES;
    return true;
}

static void describe(void *state, const struct fs_gpu_coded *frames, size_t count,
                     struct fs_gpu_codec_memory *memory)
{
    struct batch *batch = state;
    struct fs_gpu_task *host_tasks = (void *)fs_gpu_address(memory->host_table, memory->table.taken);
    const struct fs_gpu_task *tasks = fs_gpu_take(&memory->table, count * sizeof *tasks);
    struct fs_bslz4_task *host_chunks = (void *)fs_gpu_address(memory->host_table, memory->table.taken);
    const struct fs_bslz4_task *chunks = fs_gpu_take(&memory->table, count * sizeof *chunks);

    uint32_t taken = 0, tiles = 0;
    for (size_t i = 0; i < count; i++) {
        const struct fs_gpu_coded *frame = &frames[i];
        struct fs_bslz4_layout *layout = &batch->layouts[i];
        if (!memory->host_table && !lay_out(frame->compressed, frame->frame, layout))
            layout->blocks = 0;
        if (!layout->blocks) {
            frame->compressed->declined = true;
            continue;
        }
        uint32_t *starts = fs_gpu_take(&memory->spare, starts_bytes(layout));
        struct fs_bslz4_segment *segments = fs_gpu_take(&memory->spare, SEGMENTS_BYTES);
        if (!memory->host_table)
            continue;
        uint32_t blocks_in_tile = FS_MIN(FS_GPU_WARPS, FS_BSLZ4_TILE_BYTES / layout->block_bytes);
        host_chunks[taken] = (struct fs_bslz4_task){.bytes = frame->bytes,
                                                    .pixels = frame->pixels,
                                                    .declined = frame->declined,
                                                    .starts = starts,
                                                    .segments = segments,
                                                    .layout = *layout,
                                                    .size = frame->compressed->size,
                                                    .blocks_in_tile = blocks_in_tile};
        uint32_t end = tiles + fs_ceil_div(layout->blocks, blocks_in_tile);
        host_tasks[taken] =
            (struct fs_gpu_task){.first_tile = tiles, .end_tile = end, .coded = chunks + taken};
        tiles = end;
        taken++;
    }
    batch->launch = (struct fs_gpu_launch){.tasks = tasks,
                                           .task_count = taken,
                                           .tasks_per_tile = (float)taken / (float)FS_MAX(tiles, 1),
                                           .end_tile = tiles};
}

static bool launch_for_each_chunk(enum fs_bslz4_kernel kernel, uint32_t thread_blocks, uint32_t threads,
                                  struct fs_gpu_launch argument, cudaStream_t stream, struct fs_error *error)
{
    dim3 grid = {argument.task_count * thread_blocks, 1, 1}, block = {threads, 1, 1};
    return !grid.x || FS_CUDA(error, cudaLaunchKernel, fs_bslz4_kernels[kernel], grid, block,
                              (void *[]){&argument}, 0, stream);
}

static bool launch(const void *state, cudaStream_t stream, struct fs_error *error)
{
    struct fs_gpu_launch argument = ((const struct batch *)state)->launch;
    return launch_for_each_chunk(FS_BSLZ4_GUESS_BLOCKS, FS_BSLZ4_SEGMENTS / FS_GPU_WARPS, FS_GPU_THREADS,
                                 argument, stream, error) &&
           launch_for_each_chunk(FS_BSLZ4_FIND_BLOCKS, 1, FS_BSLZ4_SEGMENTS, argument, stream, error) &&
           fs_gpu_launch_tiles(fs_bslz4_kernels[FS_BSLZ4_DECODE_BLOCKS], argument, 1, stream, error);
}

const struct fs_gpu_codec fs_gpu_bslz4_codec = {.estimate = estimate,
                                                .state_bytes = sizeof(struct batch),
                                                .describe = describe,
                                                .launch = launch,
                                                .kernels = fs_bslz4_kernels};
