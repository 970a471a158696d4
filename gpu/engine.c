#include "gpu/engine.h"

#include "gpu/cost.h"
#include "gpu/decoding.h"
#include "gpu/lane.h"
#include "gpu/references.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Over two batches' upload, so that a frame which fills a batch is still light. A batch may cost twice this,
 * which leaves room for enough compressed frames to fill the card. */
#define LIGHT_COST 1000000

/* Of the card's memory. The decoders' kernels mostly wait for one thread's steps, so it takes many frames to
 * fill the card. */
#define DECODING_BATCH_BYTES (192 * FS_MIB)

#define POPULATE_BYTES (2 * FS_MIB) /* at a time, because mmap() waits meanwhile */

struct gpu_engine {
    struct fs_engine engine;
    int device;
    struct cudaDeviceProp properties;
    struct fs_gpu_scratch scratch;
    struct fs_gpu_references references;
    /* Unpinning stops every lane until the card is idle. So heavy lanes hold this to read while they run, and
     * an unpin waits for them first, while the light lanes go on. */
    pthread_rwlock_t heavy_work;
    unsigned lane_count;
    struct fs_gpu_lane *lanes[];
};

/* The current device is a property of the thread. */
static struct gpu_engine *enter(struct fs_engine *engine)
{
    struct gpu_engine *gpu = FS_CONTAINER(engine, struct gpu_engine, engine);
    cudaSetDevice(gpu->device);
    return gpu;
}

static void enlist(struct fs_engine *engine)
{
    enter(engine);
}

static bool can_decode(const struct fs_compressed *compressed, const struct fs_frame *frame,
                       struct fs_decoding *decoding)
{
    if (!fs_gpu_estimate_decoding(compressed, frame, decoding))
        return false;
    decoding->work = decoding->bytes / (DECODING_BATCH_BYTES / FS_GPU_BATCH_WORK);
    return true;
}

static bool pin(struct fs_engine *engine, void *memory, size_t bytes)
{
    /* Other threads' calls wait while the driver pins, so the slow part, making the pages, comes first. */
    for (size_t at = 0; at < bytes; at += POPULATE_BYTES)
        madvise((char *)memory + at, FS_MIN(POPULATE_BYTES, bytes - at), MADV_POPULATE_WRITE);
    enter(engine);
    return cudaHostRegister(memory, bytes, cudaHostRegisterDefault) == cudaSuccess;
}

static void unpin(struct fs_engine *engine, void *memory)
{
    struct gpu_engine *gpu = enter(engine);
    pthread_rwlock_wrlock(&gpu->heavy_work);
    cudaHostUnregister(memory);
    pthread_rwlock_unlock(&gpu->heavy_work);
}

static enum fs_outcome run(struct fs_engine *engine, unsigned lane, const struct fs_work *batch, size_t count,
                           struct fs_error *error)
{
    struct gpu_engine *gpu = FS_CONTAINER(engine, struct gpu_engine, engine); /* the thread has enlisted */
    bool heavy = lane >= engine->lanes;
    if (heavy)
        pthread_rwlock_rdlock(&gpu->heavy_work);
    enum fs_outcome outcome = fs_gpu_lane_run(gpu->lanes[lane], batch, count, NULL, error);
    if (heavy)
        pthread_rwlock_unlock(&gpu->heavy_work);
    return outcome;
}

static void rest(struct fs_engine *engine, unsigned lane)
{
    fs_gpu_lane_rest(enter(engine)->lanes[lane]);
}

static enum fs_outcome hold(struct fs_engine *engine, struct fs_reference *reference, struct fs_error *error)
{
    return fs_gpu_hold(&enter(engine)->references, reference, error);
}

static void release(struct fs_engine *engine, struct fs_reference *reference)
{
    fs_gpu_release(&enter(engine)->references, reference->resident);
    reference->resident = NULL;
}

static enum fs_outcome start_recording(struct fs_engine *engine, struct fs_recording *recording,
                                       struct fs_error *error)
{
    return fs_gpu_start_recording(&enter(engine)->references, recording, error);
}

static enum fs_outcome finish_recording(struct fs_engine *engine, struct fs_recording *recording,
                                        float *values, struct fs_error *error)
{
    return fs_gpu_finish_recording(&enter(engine)->references, recording, values, error);
}

static void drop_recording(struct fs_engine *engine, struct fs_recording *recording)
{
    fs_gpu_release(&enter(engine)->references, recording->totals);
    recording->totals = NULL;
}

static void destroy(struct fs_engine *engine)
{
    struct gpu_engine *gpu = enter(engine);
    for (unsigned i = 0; i < gpu->lane_count; i++)
        fs_gpu_lane_destroy(gpu->lanes[i]);
    fs_gpu_scratch_destroy(&gpu->scratch);
    fs_gpu_references_destroy(&gpu->references);
    free(gpu);
}

static bool choose_device(unsigned device, struct fs_error *error)
{
    int driver = 0, count = 0;
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", false); /* as nvidia-smi counts, not fastest first */
    /* This is the documented default, but only with it set did light batches never wait for a heavy kernel.
     * Each queue more takes 10 MB. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "8", false);
    cudaDriverGetVersion(&driver);
    if (!driver)
        return fs_fail(error, FS_INTERNAL, "no NVIDIA driver is installed, so CUDA cannot be used");
    if (!FS_CUDA(error, cudaGetDeviceCount, &count))
        return false;
    if (device >= (unsigned)count)
        return fs_fail(error, FS_INTERNAL, "there is no CUDA device %u: this machine has %d, counted from 0",
                       device, count);
    /* Waits inside the runtime, as for a copy to memory that isn't pinned, would otherwise spin. */
    return FS_CUDA(error, cudaSetDevice, (int)device) &&
           FS_CUDA(error, cudaSetDeviceFlags, cudaDeviceScheduleBlockingSync);
}

/* Kernels load lazily, which would delay the first frame to need each, or fail only then. */
static bool load_kernels(struct fs_error *error)
{
    struct cudaFuncAttributes attributes;
    for (unsigned kernel = 0; kernel < FS_GPU_KERNELS; kernel++)
        for (unsigned sample = 0; sample < FS_SAMPLE_TYPES; sample++)
            if (fs_gpu_kernels[kernel][sample] &&
                !FS_CUDA(error, cudaFuncGetAttributes, &attributes, fs_gpu_kernels[kernel][sample]))
                return false;
    for (unsigned kernel = 0; kernel < FS_GPU_GENERAL_KERNELS; kernel++)
        if (!FS_CUDA(error, cudaFuncGetAttributes, &attributes, fs_gpu_general_kernels[kernel]))
            return false;
    for (unsigned kind = FS_GPU_FIRST_CODEC; kind < FS_GPU_CODECS; kind++)
        for (unsigned kernel = 0; fs_gpu_codecs[kind]->kernels[kernel]; kernel++)
            if (!FS_CUDA(error, cudaFuncGetAttributes, &attributes, fs_gpu_codecs[kind]->kernels[kernel]))
                return false;
    return true;
}

struct fs_engine *fs_gpu_engine_create(unsigned device, unsigned streams, struct fs_error *error)
{
    if (!choose_device(device, error) || !load_kernels(error))
        return NULL;
    struct gpu_engine *gpu =
        calloc(1, sizeof *gpu + (size_t)FS_COST_CLASSES * streams * sizeof(struct fs_gpu_lane *));
    if (!gpu) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    gpu->device = (int)device;
    gpu->heavy_work = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    gpu->engine = (struct fs_engine){.backend = "cuda",
                                     .device = gpu->properties.name,
                                     .lanes = streams,
                                     .batch_work = FS_GPU_BATCH_WORK,
                                     .short_work = FS_GPU_BATCH_WORK / 2,
                                     .light_cost = LIGHT_COST,
                                     .cost = fs_gpu_cost,
                                     .can_decode = can_decode,
                                     .enlist = enlist,
                                     .pin = pin,
                                     .unpin = unpin,
                                     .run = run,
                                     .rest = rest,
                                     .hold = hold,
                                     .release = release,
                                     .start_recording = start_recording,
                                     .finish_recording = finish_recording,
                                     .drop_recording = drop_recording,
                                     .destroy = destroy};
    bool made = FS_CUDA(error, cudaGetDeviceProperties, &gpu->properties, gpu->device) &&
                fs_gpu_scratch_init(&gpu->scratch, error);
    while (made && gpu->lane_count < FS_COST_CLASSES * streams) {
        gpu->lanes[gpu->lane_count] = fs_gpu_lane_create(&gpu->scratch, gpu->lane_count / streams, error);
        made = gpu->lanes[gpu->lane_count];
        gpu->lane_count += made;
    }
    if (made && fs_gpu_references_init(&gpu->references, error))
        return &gpu->engine;
    destroy(&gpu->engine);
    return NULL;
}
