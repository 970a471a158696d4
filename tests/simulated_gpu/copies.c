/* The runtime's copies and fills. Each is as late as CUDA's documentation allows. */
#include "tests/simulated_gpu/fault.h"
#include "tests/simulated_gpu/memory.h"
#include "tests/simulated_gpu/stream.h"

#include <string.h>

struct copy {
    uint8_t *to;
    const uint8_t *from;
    size_t to_pitch, from_pitch, width, height;
    enum cudaMemcpyKind kind;
};

struct fill {
    void *to;
    int value;
    size_t bytes;
};

static size_t extent(const struct copy *copy, size_t pitch)
{
    return (copy->height - 1) * pitch + copy->width;
}

static void check_direction(const struct copy *copy)
{
    static const enum cudaMemcpyKind kinds[2][2] = {{cudaMemcpyHostToHost, cudaMemcpyHostToDevice},
                                                    {cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice}};
    bool from = fs_sim_find(copy->from, extent(copy, copy->from_pitch)).space == FS_SIM_DEVICE;
    bool to = fs_sim_find(copy->to, extent(copy, copy->to_pitch)).space == FS_SIM_DEVICE;
    FS_SIM_REQUIRE(copy->kind == cudaMemcpyDefault ? from || to : copy->kind == kinds[from][to],
                   "a copy of kind %d goes from %s to %s memory", copy->kind, from ? "device" : "host",
                   to ? "device" : "host");
}

/* One upload of several frames also reads the gaps between them, which the daemon poisons for ASan. */
static void copy_unchecked(void *to, const void *from, size_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

static void run_copy(void *argument)
{
    const struct copy *copy = argument;
    check_direction(copy); /* again, as the memory may be gone by now */
    bool pinned = fs_sim_find(copy->from, 1).space == FS_SIM_PINNED;
    for (size_t y = 0; y < copy->height; y++) {
        if (pinned)
            copy_unchecked(copy->to + y * copy->to_pitch, copy->from + y * copy->from_pitch, copy->width);
        else
            memcpy(copy->to + y * copy->to_pitch, copy->from + y * copy->from_pitch, copy->width);
    }
}

/* With `stages`, pageable memory is read before the call returns. */
static cudaError_t enqueue_copy(struct copy copy, bool stages, cudaStream_t stream)
{
    if (!copy.width || !copy.height)
        return cudaSuccess;
    check_direction(&copy);
    size_t staged =
        stages && fs_sim_find(copy.from, 1).space == FS_SIM_PAGEABLE ? extent(&copy, copy.from_pitch) : 0;
    struct copy *queued = fs_sim_operation(run_copy, sizeof copy + staged);
    *queued = copy;
    if (staged)
        queued->from = memcpy(queued + 1, copy.from, staged);
    return fs_sim_enqueue(stream, queued);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    if (width > dpitch || width > spitch || dpitch > INT32_MAX || spitch > INT32_MAX)
        return cudaErrorInvalidPitchValue;
    return enqueue_copy((struct copy){dst, src, dpitch, spitch, width, height, kind}, true, stream);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return enqueue_copy((struct copy){dst, src, count, count, count, 1, kind}, true, stream);
}

/* It may return before a copy to the device has arrived, unless that is from pinned memory. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    cudaMemcpyAsync(dst, src, count, kind, NULL);
    if (fs_sim_find(dst, count).space != FS_SIM_DEVICE || fs_sim_find(src, count).space == FS_SIM_PINNED)
        cudaStreamSynchronize(NULL);
    return cudaSuccess;
}

#if CUDART_VERSION >= 13000
/* A batch's copies have no order. */
cudaError_t cudaMemcpyBatchAsync(void *const *dsts, const void *const *srcs, const size_t *sizes,
                                 size_t count, struct cudaMemcpyAttributes *attrs, size_t *attrsIdxs,
                                 size_t numAttrs, cudaStream_t stream)
{
    FS_SIM_REQUIRE(stream && numAttrs == 1 && !*attrsIdxs &&
                       attrs->srcAccessOrder == cudaMemcpySrcAccessOrderStream,
                   "only batches in the order of their own stream are simulated");
    while (count--)
        enqueue_copy((struct copy){dsts[count], srcs[count], 0, 0, sizes[count], 1, cudaMemcpyDefault}, false,
                     stream);
    return cudaSuccess;
}
#endif

static void run_fill(void *argument)
{
    const struct fill *fill = argument;
    FS_SIM_REQUIRE(fs_sim_find(fill->to, fill->bytes).space == FS_SIM_DEVICE,
                   "a fill of %p, which is not device memory", fill->to);
    memset(fill->to, fill->value, fill->bytes);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    if (!count)
        return cudaSuccess;
    struct fill *fill = fs_sim_operation(run_fill, sizeof *fill);
    *fill = (struct fill){devPtr, value, count};
    return fs_sim_enqueue(stream, fill);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return cudaMemsetAsync(devPtr, value, count, NULL);
}
