#include "gpu/lane.h"

#include "gpu/decoding.h"
#include "gpu/launch.h"
#include "gpu/link.h"
#include "gpu/references.h"
#include "stats/clock.h"

#include <stdlib.h>
#include <sys/mman.h>

#define STAGING_BYTES (4 * FS_MIB)
#define STAGED_TASK_BYTES (STAGING_BYTES / 2)
#define HUGE_PAGE (2 * FS_MIB)

#define BRIEF_BYTES FS_MIB
#define SPIN_US 120

/* Offsets into a batch's device memory. The tasks, at 0, and all up to `blocks_end` lie in the staging memory
 * in the same way. */
struct layout {
    uint64_t codec_table, zeroed, flags, totals, blocks, blocks_end;
    uint64_t inputs, decoded, scratch, spare, end; /* before these lie the blocks that go straight down */
    bool brief;  /* done sooner than a sleeping thread wakes, so that each call to the driver counts */
    bool staged; /* one download brings all the totals; if they are large, each goes straight to its frame */
};

struct fs_gpu_lane {
    cudaStream_t stream;
    cudaEvent_t events[2];
    bool heavy; /* of any cost class but the lightest */
    struct fs_gpu_scratch *scratch;
    bool used_scratch;   /* since it last rested */
    uint8_t *own_device; /* FS_GPU_LANE_BYTES; a heavy lane has none */
    /* Pinned, for the tasks, the totals and unpinned frames. It is taken at the start and never grows,
     * because pinning and unpinning stop every lane. */
    uint8_t *staging;

    uint8_t *device; /* this batch's: the lane's own, or scratch */
    uint8_t *host;   /* this batch's: the staging memory, or the heap for a larger table of tasks */
    const struct fs_work *batch;
    size_t count;
    struct layout layout;
    struct fs_gpu_uploads uploads;
    struct fs_gpu_frame frames[FS_MAX_BATCH];
    struct fs_gpu_program program;
    struct fs_gpu_decoding decoding;
    uint32_t flags[FS_MAX_BATCH]; /* the decoding's, unless they are staged */
};

static cudaError_t allocate_staging(struct fs_gpu_lane *lane)
{
    uint8_t *memory = aligned_alloc(HUGE_PAGE, STAGING_BYTES);
    if (!memory)
        return cudaErrorMemoryAllocation;
    madvise(memory, STAGING_BYTES, MADV_HUGEPAGE);
    madvise(memory, STAGING_BYTES, MADV_POPULATE_WRITE);
    cudaError_t status = cudaHostRegister(memory, STAGING_BYTES, cudaHostRegisterDefault);
    if (status == cudaSuccess)
        lane->staging = memory;
    else
        free(memory);
    return status;
}

static bool create_stream(struct fs_gpu_lane *lane, int cost_class, struct fs_error *error)
{
    int lowest = 0, highest = 0; /* higher priorities are lower numbers */
    if (!FS_CUDA(error, cudaDeviceGetStreamPriorityRange, &lowest, &highest))
        return false;
    int priority = FS_MIN(highest + cost_class, lowest);
    unsigned flags = cudaEventBlockingSync | cudaEventDisableTiming;
    return FS_CUDA(error, cudaStreamCreateWithPriority, &lane->stream, cudaStreamNonBlocking, priority) &&
           FS_CUDA(error, cudaEventCreateWithFlags, &lane->events[0], flags) &&
           FS_CUDA(error, cudaEventCreateWithFlags, &lane->events[1], flags);
}

struct fs_gpu_lane *fs_gpu_lane_create(struct fs_gpu_scratch *scratch, unsigned cost_class,
                                       struct fs_error *error)
{
    struct fs_gpu_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    lane->heavy = cost_class;
    lane->scratch = scratch;
    if ((fs_gpu_decoding_init(&lane->decoding) || fs_fail(error, FS_INTERNAL, "out of memory")) &&
        create_stream(lane, (int)cost_class, error) &&
        (lane->heavy || FS_CUDA(error, cudaMalloc, (void **)&lane->own_device, FS_GPU_LANE_BYTES)) &&
        fs_cuda_check(allocate_staging(lane), "pinning a lane's memory", error))
        return lane;
    fs_gpu_lane_destroy(lane);
    return NULL;
}

void fs_gpu_lane_destroy(struct fs_gpu_lane *lane)
{
    if (lane->own_device)
        cudaFree(lane->own_device);
    if (lane->staging)
        cudaHostUnregister(lane->staging);
    free(lane->staging);
    for (size_t i = 0; i < FS_COUNT(lane->events); i++)
        if (lane->events[i])
            cudaEventDestroy(lane->events[i]);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    fs_gpu_decoding_destroy(&lane->decoding);
    free(lane);
}

void fs_gpu_lane_rest(struct fs_gpu_lane *lane)
{
    if (lane->used_scratch)
        fs_gpu_scratch_release(lane->scratch);
    lane->used_scratch = false;
}

static void lay_out(struct fs_gpu_lane *lane)
{
    uint64_t totals = 0, straight = 0, cleared = 0, scratch = 0;
    for (size_t i = 0; i < lane->count; i++) {
        lane->frames[i] = (struct fs_gpu_frame){.plan = lane->batch[i].plan};
        totals += lane->batch[i].plan->totals_bytes;
        straight += lane->batch[i].totals_pinned ? fs_plan_block_bytes(lane->batch[i].plan) : 0;
        cleared += lane->batch[i].plan->blocks_start;
        scratch += lane->batch[i].plan->scratch_bytes;
    }
    fs_gpu_program_size(&lane->program, lane->frames, lane->count);
    fs_gpu_uploads_plan(&lane->uploads, lane->batch, lane->count);
    fs_gpu_decoding_size(&lane->decoding, lane->batch, lane->count);

    struct layout *layout = &lane->layout;
    layout->codec_table = fs_round_up(lane->program.bytes, FS_GPU_PART_ALIGN);
    layout->zeroed = layout->codec_table + lane->decoding.table_bytes;
    layout->flags = layout->zeroed + lane->program.zeroed_bytes;
    layout->totals = layout->flags + lane->decoding.flag_bytes;
    layout->blocks = layout->totals + cleared;
    layout->blocks_end = layout->totals + totals - straight;
    layout->inputs = fs_round_up(layout->blocks_end + straight, FS_GPU_PART_ALIGN);
    layout->decoded = fs_round_up(layout->inputs + lane->uploads.bytes, FS_GPU_PART_ALIGN);
    layout->scratch = layout->decoded + lane->decoding.spare_bytes;
    layout->spare = layout->scratch + scratch;
    layout->end = layout->spare + lane->program.spare_bytes + FS_GPU_OVERREAD;
    layout->brief = layout->end <= BRIEF_BYTES && !lane->decoding.count;
    layout->staged = layout->zeroed <= STAGED_TASK_BYTES && layout->blocks_end <= STAGING_BYTES;
}

static void write_tasks(struct fs_gpu_lane *lane)
{
    const struct layout *layout = &lane->layout;
    uint8_t *device = lane->device, *totals = device + layout->totals, *blocks = device + layout->blocks,
            *straight = device + layout->blocks_end, *scratch = device + layout->scratch;
    for (size_t i = 0; i < lane->count; i++) {
        struct fs_gpu_frame *frame = &lane->frames[i];
        frame->input = device + layout->inputs + lane->uploads.offsets[i] - frame->plan->input_start;
        frame->totals = totals;
        frame->scratch = scratch;
        uint8_t **next_blocks = lane->batch[i].totals_pinned ? &straight : &blocks;
        frame->blocks = *next_blocks;
        if (frame->plan->records)
            frame->recording = fs_gpu_recording_of(lane->batch[i].recording);
        totals += frame->plan->blocks_start;
        *next_blocks += fs_plan_block_bytes(frame->plan);
        scratch += frame->plan->scratch_bytes;
    }
    fs_gpu_decoding_write(&lane->decoding, lane->frames,
                          &(struct fs_gpu_decoding_memory){lane->host + layout->codec_table,
                                                           device + layout->codec_table,
                                                           device + layout->flags, device + layout->decoded});
    fs_gpu_program_write(
        &lane->program, lane->frames, lane->count,
        &(struct fs_gpu_memory){lane->host, device, device + layout->zeroed, device + layout->spare});
}

static bool download_image(const struct fs_gpu_lane *lane, size_t index, struct fs_error *error)
{
    const struct fs_plan *plan = lane->batch[index].plan;
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        const struct fs_plane *plane = &plan->channels[i].windows[0].plane;
        size_t row = (size_t)plane->width * fs_sample_bytes(plane->sample);
        if (!fs_plane_empty(plane) &&
            !FS_CUDA(error, cudaMemcpy2DAsync, lane->batch[index].image + plan->channels[i].image, row,
                     fs_gpu_locate(&lane->frames[index], plane).data, plane->stride, row, plane->height,
                     cudaMemcpyDeviceToHost, lane->stream))
            return false;
    }
    return true;
}

static bool copy_down(const struct fs_gpu_lane *lane, void *to, const void *from, size_t bytes,
                      struct fs_error *error)
{
    return FS_CUDA(error, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToHost, lane->stream);
}

/* What doesn't come with the staged totals. */
static bool download_totals(const struct fs_gpu_lane *lane, size_t index, struct fs_gpu_copies *straight,
                            struct fs_error *error)
{
    const struct fs_gpu_frame *frame = &lane->frames[index];
    const struct fs_work *work = &lane->batch[index];
    uint64_t head = frame->plan->blocks_start, blocks = fs_plan_block_bytes(frame->plan);
    if (work->totals_pinned && blocks)
        fs_gpu_add_copy(straight, work->totals + head, frame->blocks, blocks);
    return lane->layout.staged ||
           (copy_down(lane, work->totals, frame->totals, head, error) &&
            (work->totals_pinned || copy_down(lane, work->totals + head, frame->blocks, blocks, error)));
}

static uint32_t *host_flags(struct fs_gpu_lane *lane)
{
    return lane->layout.staged ? (uint32_t *)(lane->host + lane->layout.flags) : lane->flags;
}

static bool download(struct fs_gpu_lane *lane, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    uint64_t together = (layout->staged ? layout->blocks_end : layout->totals) - layout->flags;
    if (together && !copy_down(lane, host_flags(lane), lane->device + layout->flags, together, error))
        return false;
    struct fs_gpu_copies straight;
    straight.count = 0;
    for (size_t i = 0; i < lane->count; i++) {
        if (!lane->frames[i].plan->records && !download_totals(lane, i, &straight, error))
            return false;
        if (lane->frames[i].plan->needs & FS_NEED_IMAGE && !download_image(lane, i, error))
            return false;
    }
    return fs_gpu_copy(&straight, cudaMemcpyDeviceToHost, lane->stream, error);
}

static void unstage_totals(const struct fs_gpu_lane *lane, size_t index)
{
    const struct fs_gpu_frame *frame = &lane->frames[index];
    uint64_t head = frame->plan->blocks_start;
    const uint8_t *host = lane->host, *device = lane->device;
    uint8_t *at = mempcpy(lane->batch[index].totals, host + (frame->totals - device), head);
    if (!lane->batch[index].totals_pinned)
        memcpy(at, host + (frame->blocks - device), fs_plan_block_bytes(frame->plan));
}

/* A brief batch's zeros travel with its tasks, which saves a call. */
static bool upload(struct fs_gpu_lane *lane, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    uint8_t *device = lane->device;
    uint64_t zeros = layout->blocks - layout->zeroed;
    if (layout->brief)
        memset(lane->host + layout->zeroed, 0, zeros);
    uint64_t head = layout->brief ? layout->blocks : layout->zeroed;
    /* The rest of the staging memory is free until the totals come down. */
    uint64_t taken = lane->host == lane->staging ? fs_round_up(head, FS_GPU_PART_ALIGN) : 0;
    const struct fs_gpu_link link = {lane->stream, lane->heavy ? lane->events : NULL, lane->staging + taken,
                                     STAGING_BYTES - taken};
    return fs_gpu_upload(&lane->uploads, device + layout->inputs, &link, error) &&
           FS_CUDA(error, cudaMemcpyAsync, device, lane->host, head, cudaMemcpyHostToDevice, lane->stream) &&
           (layout->brief ||
            FS_CUDA(error, cudaMemsetAsync, device + layout->zeroed, 0, zeros, lane->stream));
}

static bool mark(const struct fs_gpu_lane *lane, const cudaEvent_t *marks, enum fs_gpu_mark which,
                 struct fs_error *error)
{
    return !marks || FS_CUDA(error, cudaEventRecord, marks[which], lane->stream);
}

static bool enqueue(struct fs_gpu_lane *lane, const cudaEvent_t *marks, struct fs_error *error)
{
    const struct fs_gpu_task *tasks = (const struct fs_gpu_task *)lane->device;
    return mark(lane, marks, FS_GPU_STARTED, error) && upload(lane, error) &&
           mark(lane, marks, FS_GPU_UPLOADED, error) &&
           fs_gpu_decoding_launch(&lane->decoding, lane->stream, error) &&
           fs_gpu_launch_program(&lane->program, tasks, lane->stream, error) &&
           mark(lane, marks, FS_GPU_COMPUTED, error) && download(lane, error) &&
           mark(lane, marks, FS_GPU_DOWNLOADED, error);
}

static bool wait_until_done(const struct fs_gpu_lane *lane, struct fs_error *error)
{
    for (uint64_t until = fs_now() + SPIN_US; lane->layout.brief && fs_now() < until;)
        if (cudaStreamQuery(lane->stream) == cudaSuccess)
            return true;
    return FS_CUDA(error, cudaEventRecord, lane->events[0], lane->stream) &&
           FS_CUDA(error, cudaEventSynchronize, lane->events[0]);
}

static bool measure(struct fs_gpu_lane *lane, const cudaEvent_t *marks, struct fs_error *error)
{
    write_tasks(lane);
    if (!enqueue(lane, marks, error) || !wait_until_done(lane, error))
        return false;
    fs_gpu_decoding_finish(&lane->decoding, host_flags(lane));
    for (size_t i = 0; i < lane->count && lane->layout.staged; i++)
        if (!lane->frames[i].plan->records)
            unstage_totals(lane, i);
    return true;
}

static enum fs_outcome take_memory(struct fs_gpu_lane *lane, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    lane->host = layout->zeroed <= STAGED_TASK_BYTES ? lane->staging : malloc(layout->zeroed);
    lane->device = layout->end <= FS_GPU_LANE_BYTES ? lane->own_device : NULL;
    cudaError_t status = lane->host ? cudaSuccess : cudaErrorMemoryAllocation;
    if (status == cudaSuccess && !lane->device)
        status = fs_gpu_scratch_take(lane->scratch, (void **)&lane->device, layout->end, lane->stream);
    if (fs_cuda_check(status, "allocating memory for a batch", error))
        return FS_MEASURED;
    return status == cudaErrorMemoryAllocation ? FS_NO_MEMORY : FS_BROKEN;
}

enum fs_outcome fs_gpu_lane_run(struct fs_gpu_lane *lane, const struct fs_work *batch, size_t count,
                                const cudaEvent_t *marks, struct fs_error *error)
{
    lane->batch = batch;
    lane->count = count;
    lay_out(lane);
    fs_gpu_scratch_trim(lane->scratch);
    enum fs_outcome outcome = take_memory(lane, error);
    if (outcome == FS_MEASURED && !measure(lane, marks, error))
        outcome = FS_BROKEN;
    if (outcome == FS_MEASURED && lane->device != lane->own_device) {
        fs_gpu_scratch_give(lane->scratch, lane->device, lane->stream);
        lane->used_scratch = true;
    }
    if (lane->host != lane->staging)
        free(lane->host);
    return outcome;
}
