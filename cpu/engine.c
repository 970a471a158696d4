#include "cpu/engine.h"

#include "cpu/analysis.h"
#include "cpu/cost.h"
#include "cpu/measure.h"
#include "cpu/resident.h"
#include "cpu/vector_kernels.h"

#include <stdlib.h>

/* About half a millisecond of a plain scan: enough to spread the cost of waking a loop and sending. */
#define BATCH_WORK (4 * FS_MIB)
#define LIGHT_COST 2000000

struct cpu_engine {
    struct fs_engine engine;
    struct fs_kernels kernels;
    struct fs_workspace workspaces[][FS_GROUP_FRAMES]; /* of each lane */
};

static bool prepare(struct fs_workspace *workspace, const struct fs_work *work, struct fs_error *error)
{
    return fs_workspace_prepare(workspace, work, fs_analysis_bytes(work->plan)) ||
           fs_fail(error, FS_INTERNAL, "out of memory for a frame's intermediate planes");
}

/* What is recorded can't be taken back, so the workspace first grows to suit the frames that follow. */
static bool prepare_ahead(struct fs_workspace *workspace, const struct fs_work *batch, size_t count,
                          struct fs_error *error)
{
    bool recorded = false;
    for (const struct fs_work *work = batch; work < batch + count; work++) {
        if (recorded && !prepare(workspace, work, error))
            return false;
        recorded |= work->plan->records;
    }
    return true;
}

/* Adds the works that can join the first, as far as memory allows, and returns the group's size. */
static size_t prepare_group(struct fs_workspace *workspaces, const struct fs_work *works, size_t count)
{
    size_t size = 1, most = fs_cpu_groups(works->plan) ? FS_MIN(count, FS_GROUP_FRAMES) : 1;
    struct fs_error ignored;
    while (size < most && works[size].plan == works->plan &&
           prepare(&workspaces[size], &works[size], &ignored))
        size++;
    return size;
}

static enum fs_outcome run(struct fs_engine *engine, unsigned lane, const struct fs_work *batch, size_t count,
                           struct fs_error *error)
{
    struct cpu_engine *cpu = FS_CONTAINER(engine, struct cpu_engine, engine);
    struct fs_workspace *workspaces = cpu->workspaces[lane];
    if (!prepare_ahead(workspaces, batch, count, error))
        return FS_NO_MEMORY;
    for (size_t at = 0, size; at < count; at += size) {
        if (!prepare(workspaces, &batch[at], error))
            return FS_NO_MEMORY;
        size = prepare_group(workspaces, &batch[at], count - at);
        if (size > 1)
            fs_cpu_measure_group(&cpu->kernels, workspaces, &batch[at], size);
        else
            fs_cpu_measure(&cpu->kernels, workspaces, &batch[at]);
    }
    return FS_MEASURED;
}

/* A batch has room for a group, however large its frames. Their cost still bounds it. */
static uint64_t work_of(const struct fs_plan *plan)
{
    return fs_cpu_groups(plan) ? FS_MIN(plan->work, BATCH_WORK / FS_GROUP_FRAMES - 1) : plan->work;
}

static void rest(struct fs_engine *engine, unsigned lane)
{
    for (size_t i = 0; i < FS_GROUP_FRAMES; i++)
        fs_workspace_release(&FS_CONTAINER(engine, struct cpu_engine, engine)->workspaces[lane][i]);
}

static enum fs_outcome hold(struct fs_engine *engine, struct fs_reference *reference, struct fs_error *error)
{
    (void)engine;
    reference->resident = fs_resident_create(reference);
    if (reference->resident)
        return FS_MEASURED;
    fs_fail(error, FS_INTERNAL, "out of memory for a reference");
    return FS_NO_MEMORY;
}

static void release(struct fs_engine *engine, struct fs_reference *reference)
{
    (void)engine;
    free(reference->resident);
    reference->resident = NULL;
}

static void destroy(struct fs_engine *engine)
{
    for (unsigned lane = 0; lane < FS_COST_CLASSES * engine->lanes; lane++)
        rest(engine, lane);
    free(FS_CONTAINER(engine, struct cpu_engine, engine));
}

unsigned fs_cpu_features(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return FS_CPU_AVX2 | (avx512 ? FS_CPU_AVX512 : 0);
#else
    return 0;
#endif
}

static void choose_kernels(struct fs_kernels *kernels, unsigned features)
{
    kernels->analysis = fs_analysis_kernels(features);
    fs_use_scalar_scans(kernels);
    fs_use_scalar_filters(kernels);
#ifdef __x86_64__
#define USE_AVX2(file) fs_use_##file##_avx2(kernels);
#define USE_AVX512(file) fs_use_##file##_avx512(kernels);
    if (features & FS_CPU_AVX2) {
        fs_use_gather_avx2(kernels);
        FS_VECTOR_FILES(USE_AVX2)
    }
    if (features & FS_CPU_AVX512) {
        FS_VECTOR_FILES(USE_AVX512)
    }
#endif
}

struct fs_engine *fs_cpu_engine_create(unsigned lanes, unsigned allowed, struct fs_error *error)
{
    struct cpu_engine *cpu =
        calloc(1, sizeof *cpu + (size_t)FS_COST_CLASSES * lanes * sizeof cpu->workspaces[0]);
    if (!cpu) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return NULL;
    }
    cpu->engine = (struct fs_engine){.backend = "cpu",
                                     .lanes = lanes,
                                     .batch_work = BATCH_WORK,
                                     .light_cost = LIGHT_COST,
                                     .host_scratch = true,
                                     .cost = fs_cpu_cost,
                                     .work = work_of,
                                     .run = run,
                                     .rest = rest,
                                     .hold = hold,
                                     .release = release,
                                     .start_recording = fs_cpu_start_recording,
                                     .finish_recording = fs_cpu_finish_recording,
                                     .drop_recording = fs_cpu_drop_recording,
                                     .destroy = destroy};
    choose_kernels(&cpu->kernels, allowed & fs_cpu_features());
    return &cpu->engine;
}
