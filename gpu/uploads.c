#include "gpu/uploads.h"

#include "gpu/tasks.h"

#include <stdlib.h>

#define COPY_ALIGN 256
#define LONGEST_GAP 4096
#define PIECE_BYTES (12 * FS_MIB)
#define MOST_SINGLE_COPIES 2

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)(*(const struct fs_work *const *)a)->pixels;
    uintptr_t right = (uintptr_t)(*(const struct fs_work *const *)b)->pixels;
    return (left > right) - (left < right);
}

void fs_gpu_uploads_plan(struct fs_gpu_uploads *uploads, const struct fs_work *batch, size_t count)
{
    const struct fs_work *sorted[FS_MAX_BATCH];
    for (size_t i = 0; i < count; i++)
        sorted[i] = &batch[i];
    qsort(sorted, count, sizeof(const struct fs_work *), compare_addresses);

    uploads->count = uploads->bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct fs_work *work = sorted[i];
        size_t copy = uploads->count - 1, distance = 0;
        bool joins = i && work->mapping && work->mapping == sorted[i - 1]->mapping;
        if (joins) {
            distance = work->pixels - (const uint8_t *)uploads->from[copy];
            joins = distance % FS_GPU_CHUNK == 0 && distance >= uploads->sizes[copy] &&
                    distance <= uploads->sizes[copy] + LONGEST_GAP;
        }
        if (!joins) {
            copy = uploads->count++;
            distance = uploads->sizes[copy] = 0;
            uploads->from[copy] = work->pixels;
            uploads->copy_offsets[copy] = fs_round_up(uploads->bytes, COPY_ALIGN);
        }
        uploads->offsets[work - batch] = uploads->copy_offsets[copy] + distance;
        uploads->sizes[copy] = distance + work->plan->input_bytes;
        uploads->bytes = uploads->copy_offsets[copy] + uploads->sizes[copy];
    }
}

/* The link takes copies whole and in order, so no more than two pieces are queued ahead of another lane's. */
static bool copy_in_pieces(uint8_t *to, const uint8_t *from, size_t bytes, cudaStream_t stream,
                           const cudaEvent_t events[2], struct fs_error *error)
{
    for (size_t piece = 0, at = 0; at < bytes; piece++, at += PIECE_BYTES) {
        cudaEvent_t event = events[piece % 2];
        if ((piece >= 2 && !FS_CUDA(error, cudaEventSynchronize, event)) ||
            !FS_CUDA(error, cudaMemcpyAsync, to + at, from + at, FS_MIN(PIECE_BYTES, bytes - at),
                     cudaMemcpyHostToDevice, stream) ||
            !FS_CUDA(error, cudaEventRecord, event, stream))
            return false;
    }
    return true;
}

bool fs_gpu_uploads_start(const struct fs_gpu_uploads *uploads, uint8_t *device, cudaStream_t stream,
                          const cudaEvent_t *pacing, struct fs_error *error)
{
    if (pacing && uploads->count == 1 && uploads->bytes > 2 * PIECE_BYTES)
        return copy_in_pieces(device, uploads->from[0], uploads->sizes[0], stream, pacing, error);
    void *to[FS_MAX_BATCH];
    for (size_t i = 0; i < uploads->count; i++)
        to[i] = device + uploads->copy_offsets[i];
#if CUDART_VERSION >= 13000
    struct cudaMemcpyAttributes attributes = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    if (uploads->count > MOST_SINGLE_COPIES)
        return FS_CUDA(error, cudaMemcpyBatchAsync, to, uploads->from, uploads->sizes, uploads->count,
                       &attributes, (size_t[]){0}, 1, stream);
#endif
    for (size_t i = 0; i < uploads->count; i++)
        if (!FS_CUDA(error, cudaMemcpyAsync, to[i], uploads->from[i], uploads->sizes[i],
                     cudaMemcpyHostToDevice, stream))
            return false;
    return true;
}
