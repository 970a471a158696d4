/* The interface of a back end. Input is validated above it, and between frames an engine keeps only the
 * references and recordings that it is given. */
#pragma once

#include "stats/plan.h"

#define FS_MAX_BATCH 256

/* Frames are sorted into classes by their cost, and each class has its own lanes, so that a light frame never
 * waits for a heavy one. */
#define FS_COST_CLASSES 4

#define FS_SCRATCH_SLACK 512

enum fs_compression { FS_UNCOMPRESSED, FS_JPEG, FS_BSLZ4 };

/* A frame that the engine decodes itself, to the tight pixels of its plan's frame. */
struct fs_compressed {
    enum fs_compression kind;
    const uint8_t *bytes; /* like `pixels` below */
    size_t size;
    /* Set by a run that gives FS_MEASURED. The frame is unusual, damaged or slow to decode: its totals and
     * image mean nothing, and the host's decoder must judge it. */
    bool declined;
};

/* One frame to measure. The caller owns all the memory. */
struct fs_work {
    const struct fs_plan *plan;
    /* At any address. A client may change them meanwhile, which must do no harm. Works that have the same
     * pixels for other plans share one upload. */
    const uint8_t *pixels;
    /* In place of `pixels`, or NULL. Never with a `recording`, which a declined frame would spoil.
     * Neighbouring works that share it share one decoding. */
    struct fs_compressed *compressed;
    const void *mapping; /* the start of the pinned range that holds either, or NULL */
    uint8_t *totals;     /* plan->totals_bytes, aligned to 16 and not cleared */
    bool totals_pinned;  /* so their block sums can go straight there, which pays if they are large */
    uint8_t *image;      /* plan->image_bytes at any address, with FS_NEED_IMAGE */
    /* With `host_scratch`: plan->scratch_bytes and FS_SCRATCH_SLACK, aligned to 64. A batch's frames may
     * share it. If it is NULL, the lane allocates its own and keeps it until it rests. */
    uint8_t *scratch;
    /* For a plan that `records`. A frame that is also measured is two works. */
    struct fs_recording *recording;
};

struct fs_decoding {
    uint64_t cost;  /* nanoseconds of a lane, beside the plan's... */
    uint64_t saved; /* ...which is less by this, as no pixels are uploaded */
    uint64_t work;  /* counts towards `batch_work` in place of the plan's */
    uint64_t bytes; /* of the engine's memory */
};

enum fs_outcome {
    FS_MEASURED,
    FS_NO_MEMORY, /* this batch is lost and none of it was recorded, but the engine still works */
    FS_BROKEN,
};

struct fs_engine {
    const char *backend; /* "cpu" or "cuda" */
    const char *device;  /* NULL on the CPU */
    unsigned lanes; /* CUDA streams or CPU threads, in each cost class; the lightest class has the first */
    uint64_t batch_work; /* a batch is full at this much work */

    uint64_t light_cost; /* where the lightest cost class ends */
    bool host_scratch;   /* it works in host memory, which the caller can lend it */

    /* While a lane runs a batch of less work than this, up to as much again waits for that lane instead of
     * waking another: on a GPU, small batches cost more CPU time than they save latency. */
    uint64_t short_work;

    /* The estimated nanoseconds that a lane takes to measure a frame. */
    uint64_t (*cost)(const struct fs_plan *plan);

    /* What a frame counts towards `batch_work`. NULL where that is always `plan->work`. */
    uint64_t (*work)(const struct fs_plan *plan);

    /* What it takes to decode a frame, or false if the host should. It is quick enough for an event loop, and
     * reads no more than headers. NULL where the engine decodes nothing. */
    bool (*can_decode)(const struct fs_compressed *compressed, const struct fs_frame *frame,
                       struct fs_decoding *decoding);

    /* Each thread that will use the engine calls this as it starts, while memory is plentiful: the driver
     * doesn't survive running out during a thread's first call. NULL where there is nothing to set up. */
    void (*enlist)(struct fs_engine *engine);

    /* Makes host memory fast to read. Both are slow, callable from any thread, and NULL where nothing is to
     * be gained. Memory that isn't pinned can still be measured. */
    bool (*pin)(struct fs_engine *engine, void *memory, size_t bytes);
    void (*unpin)(struct fs_engine *engine, void *memory);

    /* Blocks until the batch, of up to FS_MAX_BATCH, is done. Each lane is called by one thread. */
    enum fs_outcome (*run)(struct fs_engine *engine, unsigned lane, const struct fs_work *batch, size_t count,
                           struct fs_error *error);

    /* Called by a lane's thread after some idle seconds, to give back what large frames made it allocate. */
    void (*rest)(struct fs_engine *engine, unsigned lane);

    /* The next five are slow, and callable from any thread while lanes run. */

    /* Sets `resident`. A plan's references are held while its frames are measured. On the host, an engine
     * keeps less than the values' size again. */
    enum fs_outcome (*hold)(struct fs_engine *engine, struct fs_reference *reference, struct fs_error *error);
    void (*release)(struct fs_engine *engine, struct fs_reference *reference);

    /* Sets `totals`. */
    enum fs_outcome (*start_recording)(struct fs_engine *engine, struct fs_recording *recording,
                                       struct fs_error *error);
    /* Gives a value for each pixel, NaN where no sample counted. No lane may be adding to the recording, and
     * it can only be dropped afterwards. */
    enum fs_outcome (*finish_recording)(struct fs_engine *engine, struct fs_recording *recording,
                                        float *values, struct fs_error *error);
    void (*drop_recording)(struct fs_engine *engine, struct fs_recording *recording);

    void (*destroy)(struct fs_engine *engine);
};

static inline void fs_engine_enlist(struct fs_engine *engine)
{
    if (engine->enlist)
        engine->enlist(engine);
}
