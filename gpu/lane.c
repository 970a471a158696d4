#include "gpu/lane.h"

#include "gpu/program.h"
#include "gpu/uploads.h"
#include "stats/clock.h"

#include <stdlib.h>

#define DEVICE_BYTES (5 * FS_GPU_BATCH_WORK)
#define HOST_BYTES (2 * FS_MIB)
#define PART_ALIGN 256

#define BRIEF_BYTES FS_MIB
#define SPIN_US 120

/* Memory that grows when a batch needs more, so that a steady load allocates none. */
struct arena {
    uint8_t *memory;
    uint64_t bytes, usual_bytes;
    cudaError_t (*allocate)(void **memory, size_t bytes);
    cudaError_t (*release)(void *memory);
};

/* Offsets into the device's arena. The tasks, at 0, and all up to `blocks_end` lie in the host's arena in the
 * same way.
 */
struct layout {
    uint64_t zeroed, totals, blocks, blocks_end, inputs, scratch, spare, end;
    bool brief;  /* done sooner than a sleeping thread wakes, so that each call to the driver counts */
    bool staged; /* one download brings all the totals; if they are large, each goes straight to its frame */
};

struct fs_gpu_lane {
    cudaStream_t stream;
    cudaEvent_t done;
    struct arena device, host;

    const struct fs_work *batch;
    size_t count;
    struct layout layout;
    struct fs_gpu_uploads uploads;
    struct fs_gpu_frame frames[FS_MAX_BATCH];
    struct fs_gpu_program program;
};

static void empty(struct arena *arena)
{
    if (arena->memory)
        arena->release(arena->memory);
    arena->memory = NULL;
    arena->bytes = 0;
}

static enum fs_outcome reserve(struct arena *arena, uint64_t bytes, struct fs_error *error)
{
    if (arena->memory && bytes <= arena->bytes)
        return FS_MEASURED;
    empty(arena);
    bytes = FS_MAX(bytes + bytes / 8, arena->usual_bytes);
    void *memory = NULL;
    cudaError_t status = arena->allocate(&memory, bytes);
    if (!fs_cuda_check(status, "allocating memory for a batch", error))
        return status == cudaErrorMemoryAllocation ? FS_NO_MEMORY : FS_BROKEN;
    arena->memory = memory;
    arena->bytes = bytes;
    return FS_MEASURED;
}

struct fs_gpu_lane *fs_gpu_lane_create(struct fs_error *error)
{
    struct fs_gpu_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    lane->device = (struct arena){.usual_bytes = DEVICE_BYTES, .allocate = cudaMalloc, .release = cudaFree};
    lane->host =
        (struct arena){.usual_bytes = HOST_BYTES, .allocate = cudaMallocHost, .release = cudaFreeHost};
    if (FS_CUDA(error, cudaStreamCreateWithFlags, &lane->stream, cudaStreamNonBlocking) &&
        FS_CUDA(error, cudaEventCreateWithFlags, &lane->done,
                cudaEventBlockingSync | cudaEventDisableTiming) &&
        reserve(&lane->device, 0, error) == FS_MEASURED && reserve(&lane->host, 0, error) == FS_MEASURED)
        return lane;
    fs_gpu_lane_destroy(lane);
    return NULL;
}

void fs_gpu_lane_destroy(struct fs_gpu_lane *lane)
{
    empty(&lane->device);
    empty(&lane->host);
    if (lane->done)
        cudaEventDestroy(lane->done);
    if (lane->stream)
        cudaStreamDestroy(lane->stream);
    free(lane);
}

void fs_gpu_lane_rest(struct fs_gpu_lane *lane)
{
    if (lane->device.bytes > lane->device.usual_bytes)
        empty(&lane->device);
    if (lane->host.bytes > lane->host.usual_bytes)
        empty(&lane->host);
}

static void lay_out(struct fs_gpu_lane *lane)
{
    uint64_t totals = 0, cleared = 0, scratch = 0;
    for (size_t i = 0; i < lane->count; i++) {
        lane->frames[i] = (struct fs_gpu_frame){.plan = lane->batch[i].plan};
        totals += lane->batch[i].plan->totals_bytes;
        cleared += lane->batch[i].plan->blocks_start;
        scratch += lane->batch[i].plan->scratch_bytes;
    }
    fs_gpu_program_size(&lane->program, lane->frames, lane->count);
    fs_gpu_uploads_plan(&lane->uploads, lane->batch, lane->count);

    struct layout *layout = &lane->layout;
    layout->zeroed = fs_round_up(lane->program.task_count * sizeof(struct fs_gpu_task), PART_ALIGN);
    layout->totals = layout->zeroed + lane->program.zeroed_bytes;
    layout->blocks = layout->totals + cleared;
    layout->blocks_end = layout->totals + totals;
    layout->inputs = fs_round_up(layout->blocks_end, PART_ALIGN);
    layout->scratch = fs_round_up(layout->inputs + lane->uploads.bytes, PART_ALIGN);
    layout->spare = layout->scratch + scratch;
    layout->end = layout->spare + lane->program.spare_bytes + FS_GPU_OVERREAD;
    layout->brief = layout->end <= BRIEF_BYTES;
    layout->staged = totals <= FS_GPU_BATCH_WORK;
}

static void write_tasks(struct fs_gpu_lane *lane)
{
    const struct layout *layout = &lane->layout;
    uint8_t *device = lane->device.memory, *totals = device + layout->totals,
            *blocks = device + layout->blocks, *scratch = device + layout->scratch;
    for (size_t i = 0; i < lane->count; i++) {
        struct fs_gpu_frame *frame = &lane->frames[i];
        frame->input = device + layout->inputs + lane->uploads.offsets[i];
        frame->totals = totals;
        frame->scratch = scratch;
        frame->blocks = blocks;
        totals += frame->plan->blocks_start;
        blocks += frame->plan->totals_bytes - frame->plan->blocks_start;
        scratch += frame->plan->scratch_bytes;
    }
    fs_gpu_program_write(&lane->program, lane->frames, lane->count, (struct fs_gpu_task *)lane->host.memory,
                         device + layout->zeroed, device + layout->spare);
}

static bool download_image(const struct fs_gpu_lane *lane, size_t index, struct fs_error *error)
{
    const struct fs_plan *plan = lane->batch[index].plan;
    for (uint32_t i = 0; i < plan->channel_count; i++) {
        const struct fs_plane *plane = &plan->channels[i].windows[0].plane;
        size_t row = (size_t)plane->width * fs_sample_bytes(plane->sample);
        if (!fs_plane_empty(plane) &&
            !FS_CUDA(error, cudaMemcpy2DAsync, lane->batch[index].image + plan->channels[i].image, row,
                     fs_gpu_plane_data(&lane->frames[index], plane), plane->stride, row, plane->height,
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

static bool download_totals(const struct fs_gpu_lane *lane, size_t index, struct fs_error *error)
{
    const struct fs_gpu_frame *frame = &lane->frames[index];
    uint64_t head = frame->plan->blocks_start;
    uint8_t *totals = lane->batch[index].totals;
    return copy_down(lane, totals, frame->totals, head, error) &&
           copy_down(lane, totals + head, frame->blocks, frame->plan->totals_bytes - head, error);
}

static bool download(const struct fs_gpu_lane *lane, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    if (layout->staged &&
        !copy_down(lane, lane->host.memory + layout->totals, lane->device.memory + layout->totals,
                   layout->blocks_end - layout->totals, error))
        return false;
    for (size_t i = 0; i < lane->count; i++) {
        if (!layout->staged && !download_totals(lane, i, error))
            return false;
        if (lane->frames[i].plan->needs & FS_NEED_IMAGE && !download_image(lane, i, error))
            return false;
    }
    return true;
}

static void unstage_totals(const struct fs_gpu_lane *lane, size_t index)
{
    const struct fs_gpu_frame *frame = &lane->frames[index];
    uint64_t head = frame->plan->blocks_start;
    const uint8_t *host = lane->host.memory, *device = lane->device.memory;
    uint8_t *at = mempcpy(lane->batch[index].totals, host + (frame->totals - device), head);
    memcpy(at, host + (frame->blocks - device), frame->plan->totals_bytes - head);
}

/* A brief batch's zeros travel with its tasks, which saves a call. */
static bool upload(struct fs_gpu_lane *lane, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    uint8_t *device = lane->device.memory;
    uint64_t zeros = layout->blocks - layout->zeroed;
    if (layout->brief)
        memset(lane->host.memory + layout->zeroed, 0, zeros);
    return fs_gpu_uploads_start(&lane->uploads, device + layout->inputs, lane->stream, error) &&
           FS_CUDA(error, cudaMemcpyAsync, device, lane->host.memory,
                   layout->brief ? layout->blocks : layout->zeroed, cudaMemcpyHostToDevice, lane->stream) &&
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
    const struct fs_gpu_task *tasks = (const struct fs_gpu_task *)lane->device.memory;
    return mark(lane, marks, FS_GPU_STARTED, error) && upload(lane, error) &&
           mark(lane, marks, FS_GPU_UPLOADED, error) &&
           fs_gpu_program_launch(&lane->program, tasks, lane->stream, error) &&
           mark(lane, marks, FS_GPU_COMPUTED, error) && download(lane, error) &&
           mark(lane, marks, FS_GPU_DOWNLOADED, error);
}

static bool wait_until_done(const struct fs_gpu_lane *lane, struct fs_error *error)
{
    for (uint64_t until = fs_now() + SPIN_US; lane->layout.brief && fs_now() < until;)
        if (cudaStreamQuery(lane->stream) == cudaSuccess)
            return true;
    return FS_CUDA(error, cudaEventRecord, lane->done, lane->stream) &&
           FS_CUDA(error, cudaEventSynchronize, lane->done);
}

enum fs_outcome fs_gpu_lane_run(struct fs_gpu_lane *lane, const struct fs_work *batch, size_t count,
                                const cudaEvent_t *marks, struct fs_error *error)
{
    const struct layout *layout = &lane->layout;
    lane->batch = batch;
    lane->count = count;
    lay_out(lane);
    enum fs_outcome outcome = reserve(&lane->device, layout->end, error);
    if (outcome == FS_MEASURED)
        outcome = reserve(&lane->host, layout->staged ? layout->blocks_end : layout->zeroed, error);
    if (outcome != FS_MEASURED)
        return outcome;

    write_tasks(lane);
    if (!enqueue(lane, marks, error) || !wait_until_done(lane, error))
        return FS_BROKEN;
    for (size_t i = 0; i < count && layout->staged; i++)
        unstage_totals(lane, i);
    return FS_MEASURED;
}
