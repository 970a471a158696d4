#include "gpu/references.h"

#include "gpu/launch.h"

/* The link takes copies whole, so a plane goes in pieces, and frames pass between them. */
#define PIECE_BYTES (2 * FS_MIB)

/* A recording's memory starts with room for the task that finishes it. */
#define HEAD_BYTES 256
_Static_assert(sizeof(struct fs_gpu_task) <= HEAD_BYTES, "the task must fit");

bool fs_gpu_references_init(struct fs_gpu_references *references, struct fs_error *error)
{
    return FS_CUDA(error, cudaStreamCreateWithPriority, &references->stream, cudaStreamNonBlocking, 0) &&
           fs_gpu_scratch_init(&references->memory, error);
}

void fs_gpu_references_destroy(struct fs_gpu_references *references)
{
    fs_gpu_scratch_destroy(&references->memory);
    if (references->stream)
        cudaStreamDestroy(references->stream);
}

static enum fs_outcome take(struct fs_gpu_references *references, void **memory, size_t bytes,
                            struct fs_error *error)
{
    cudaError_t status = fs_gpu_scratch_take(&references->memory, memory, bytes, references->stream);
    if (fs_cuda_check(status, "allocating the card's memory for a reference", error))
        return FS_MEASURED;
    *memory = NULL;
    return status == cudaErrorMemoryAllocation ? FS_NO_MEMORY : FS_BROKEN;
}

static bool copy(const struct fs_gpu_references *references, void *to, const void *from, size_t bytes,
                 enum cudaMemcpyKind kind, struct fs_error *error)
{
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        if (!FS_CUDA(error, cudaMemcpyAsync, (char *)to + at, (const char *)from + at,
                     FS_MIN(PIECE_BYTES, bytes - at), kind, references->stream) ||
            !FS_CUDA(error, cudaStreamSynchronize, references->stream))
            return false;
    return true;
}

enum fs_outcome fs_gpu_hold(struct fs_gpu_references *references, struct fs_reference *reference,
                            struct fs_error *error)
{
    size_t bytes = (size_t)reference->width * reference->height * sizeof(float);
    enum fs_outcome outcome = take(references, &reference->resident, bytes, error);
    if (outcome == FS_MEASURED &&
        !copy(references, reference->resident, reference->values, bytes, cudaMemcpyHostToDevice, error))
        return FS_BROKEN;
    return outcome;
}

void fs_gpu_release(struct fs_gpu_references *references, void *memory)
{
    if (!memory)
        return;
    fs_gpu_scratch_give(&references->memory, memory, references->stream);
    fs_gpu_scratch_release(&references->memory);
}

/* The doubles come first, so that they are aligned. */
struct fs_gpu_recording fs_gpu_recording_of(const struct fs_recording *recording)
{
    bool variance = recording->keep == FS_KEEP_VARIANCE;
    bool sums = recording->keep != FS_KEEP_MIN && recording->keep != FS_KEEP_MAX;
    struct fs_gpu_recording arrays = {.keep = recording->keep,
                                      .pixels = (uint64_t)recording->width * recording->height,
                                      .sums = (double *)((char *)recording->totals + HEAD_BYTES)};
    arrays.squares = arrays.sums + (sums ? arrays.pixels : 0);
    arrays.pivots = (uint32_t *)(arrays.squares + (variance ? arrays.pixels : 0));
    arrays.words = arrays.pivots + (variance ? arrays.pixels : 0);
    return arrays;
}

enum fs_outcome fs_gpu_start_recording(struct fs_gpu_references *references, struct fs_recording *recording,
                                       struct fs_error *error)
{
    size_t bytes = HEAD_BYTES + (size_t)recording->width * recording->height * fs_keep_bytes(recording->keep);
    enum fs_outcome outcome = take(references, &recording->totals, bytes, error);
    if (outcome == FS_MEASURED &&
        !(FS_CUDA(error, cudaMemsetAsync, recording->totals, 0, bytes, references->stream) &&
          FS_CUDA(error, cudaStreamSynchronize, references->stream)))
        return FS_BROKEN;
    return outcome;
}

enum fs_outcome fs_gpu_finish_recording(struct fs_gpu_references *references,
                                        const struct fs_recording *recording, float *values,
                                        struct fs_error *error)
{
    const struct fs_gpu_task task = {.recording = fs_gpu_recording_of(recording)};
    const struct fs_gpu_launch tiles = {.tasks = recording->totals,
                                        .task_count = 1,
                                        .end_tile = fs_ceil_div(task.recording.pixels, FS_GPU_THREADS)};
    bool done = copy(references, recording->totals, &task, sizeof task, cudaMemcpyHostToDevice, error) &&
                fs_gpu_launch_tiles(fs_gpu_general_kernels[FS_GPU_FINISH_RECORDING], tiles, 1,
                                    references->stream, error) &&
                FS_CUDA(error, cudaStreamSynchronize, references->stream) &&
                copy(references, values, task.recording.words, task.recording.pixels * sizeof(float),
                     cudaMemcpyDeviceToHost, error);
    return done ? FS_MEASURED : FS_BROKEN;
}
