#include "gpu/link.h"

#define PIECE_BYTES (12 * FS_MIB)
#define MOST_SINGLE_COPIES 2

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

/* The driver would do this too, but several times slower for many small frames, and holding a lock that
 * pinning needs. In a burst, lanes then fell behind, the pool grew, and yet more frames came unpinned. */
static bool copy_unpinned(const struct fs_gpu_uploads *uploads, uint8_t *device,
                          const struct fs_gpu_link *link, struct fs_error *error)
{
    size_t used = 0;
    for (size_t i = 0; i < uploads->count; i++) {
        for (size_t at = 0, bytes; !uploads->pinned[i] && at < uploads->sizes[i];
             at += bytes, used += bytes) {
            if (used == link->bounce_bytes) {
                if (!FS_CUDA(error, cudaStreamSynchronize, link->stream))
                    return false;
                used = 0;
            }
            bytes = FS_MIN(uploads->sizes[i] - at, link->bounce_bytes - used);
            memcpy(link->bounce + used, (const uint8_t *)uploads->from[i] + at, bytes);
            if (!FS_CUDA(error, cudaMemcpyAsync, device + uploads->copy_offsets[i] + at, link->bounce + used,
                         bytes, cudaMemcpyHostToDevice, link->stream))
                return false;
        }
    }
    return true;
}

bool fs_gpu_copy(const struct fs_gpu_copies *copies, enum cudaMemcpyKind kind, cudaStream_t stream,
                 struct fs_error *error)
{
#if CUDART_VERSION >= 13000
    struct cudaMemcpyAttributes attributes = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    if (copies->count > MOST_SINGLE_COPIES)
        return FS_CUDA(error, cudaMemcpyBatchAsync, copies->to, copies->from, copies->sizes, copies->count,
                       &attributes, (size_t[]){0}, 1, stream);
#endif
    for (size_t i = 0; i < copies->count; i++)
        if (!FS_CUDA(error, cudaMemcpyAsync, copies->to[i], copies->from[i], copies->sizes[i], kind, stream))
            return false;
    return true;
}

static bool copy_pinned(const struct fs_gpu_uploads *uploads, uint8_t *device, const struct fs_gpu_link *link,
                        struct fs_error *error)
{
    struct fs_gpu_copies copies;
    copies.count = 0;
    for (size_t i = 0; i < uploads->count; i++)
        if (uploads->pinned[i])
            fs_gpu_add_copy(&copies, device + uploads->copy_offsets[i], uploads->from[i], uploads->sizes[i]);
    if (link->pacing && copies.count == 1 && copies.sizes[0] > 2 * PIECE_BYTES)
        return copy_in_pieces(copies.to[0], copies.from[0], copies.sizes[0], link->stream, link->pacing,
                              error);
    return fs_gpu_copy(&copies, cudaMemcpyHostToDevice, link->stream, error);
}

bool fs_gpu_upload(const struct fs_gpu_uploads *uploads, uint8_t *device, const struct fs_gpu_link *link,
                   struct fs_error *error)
{
    return copy_unpinned(uploads, device, link, error) && copy_pinned(uploads, device, link, error);
}
