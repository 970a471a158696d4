/* Kernels alone, on frames that lie in device memory. */
#include "gpu/launch.h"
#include "tests/bench/gpu/bench.h"

#include <stdio.h>
#include <stdlib.h>
#ifdef HAVE_NPP
#include <nppi_filtering_functions.h>
#endif

#define RUNS 15
#define FRAME_ALIGN 256
#define SPARE_BYTES (6 * FS_GIB)

enum filling { BYTES, FLOATS, FLAT, FILLINGS };

static uint8_t *frames_in_device(enum filling filling)
{
    static void *memory[FILLINGS];
    if (!memory[filling]) {
        MUST(cudaMalloc, &memory[filling], BENCH_BYTES + FS_MIB);
        MUST(cudaMemset, memory[filling], 77, BENCH_BYTES + FS_MIB);
        if (filling != FLAT)
            MUST(cudaMemcpy, memory[filling], bench_noise(filling == FLOATS), BENCH_BYTES,
                 cudaMemcpyHostToDevice);
    }
    return memory[filling];
}

static uint8_t *spare_memory(void)
{
    static void *memory;
    if (!memory)
        MUST(cudaMalloc, &memory, SPARE_BYTES);
    return memory;
}

static int compare_floats(const void *a, const void *b)
{
    float left = *(const float *)a, right = *(const float *)b;
    return (left > right) - (left < right);
}

/* Prints the median time of back-to-back runs. */
static void report(void (*run)(const void *), const void *context, size_t frames, uint64_t bytes)
{
    cudaEvent_t events[RUNS + 1];
    float ms[RUNS];
    for (int i = 0; i <= RUNS; i++) {
        MUST(cudaEventCreate, &events[i]);
        run(context);
        MUST(cudaEventRecord, events[i], NULL);
    }
    MUST(cudaEventSynchronize, events[RUNS]);
    for (int i = 0; i < RUNS; i++)
        MUST(cudaEventElapsedTime, &ms[i], events[i], events[i + 1]);
    for (int i = 0; i <= RUNS; i++)
        MUST(cudaEventDestroy, events[i]);
    qsort(ms, RUNS, sizeof *ms, compare_floats);
    double seconds = ms[RUNS / 2] / 1e3;
    printf("{\"frames_per_second\":%g,\"gb_per_second\":%g}\n", (double)frames / seconds,
           (double)bytes / seconds / 1e9);
}

static void run_read(const void *memory)
{
    void *sink = spare_memory();
    dim3 block = {256, 1, 1}, grid = {BENCH_BYTES / 64 / block.x, 1, 1};
    MUST(cudaLaunchKernel, bench_read_kernel, grid, block, (void *[]){&memory, &sink}, 0, NULL);
}

void bench_device_read(void)
{
    report(run_read, frames_in_device(BYTES), 0, BENCH_BYTES);
}

static void run_copy(const void *memory)
{
    MUST(cudaMemcpyAsync, spare_memory(), memory, BENCH_BYTES, cudaMemcpyDeviceToDevice, NULL);
}

void bench_device_copy(void)
{
    report(run_copy, frames_in_device(BYTES), 0, 2 * BENCH_BYTES);
}

struct prepared {
    struct fs_gpu_program program;
    uint8_t *tasks, *cleared;
    uint64_t cleared_bytes;
};

static void run_program(const void *context)
{
    const struct prepared *prepared = context;
    if (prepared->cleared_bytes)
        MUST(cudaMemsetAsync, prepared->cleared, 0, prepared->cleared_bytes, NULL);
    bench_must(fs_gpu_launch_program(&prepared->program, (const struct fs_gpu_task *)prepared->tasks, NULL,
                                     &bench_error));
}

void bench_kernels(const struct fs_plan *plan, bool flat)
{
    bool floats = plan->frame.format.coding == FS_CODING_F32;
    uint8_t *input = frames_in_device(flat ? FLAT : floats ? FLOATS : BYTES), *scratch = spare_memory();
    uint64_t spacing = fs_round_up(plan->input_bytes, FRAME_ALIGN);
    size_t count = BENCH_BYTES / spacing;
    uint64_t block_bytes = fs_plan_block_bytes(plan);
    uint8_t *blocks = scratch + count * plan->scratch_bytes;
    struct prepared prepared = {.cleared = blocks + count * block_bytes};
    struct fs_gpu_frame *frames = calloc(count, sizeof *frames);
    for (size_t i = 0; i < count; i++)
        frames[i] = (struct fs_gpu_frame){.plan = plan,
                                          .input = input + i * spacing,
                                          .scratch = scratch + i * plan->scratch_bytes,
                                          .totals = prepared.cleared + i * plan->blocks_start,
                                          .blocks = blocks + i * block_bytes};

    struct fs_gpu_program *program = &prepared.program;
    fs_gpu_program_size(program, frames, count);
    uint8_t *zeroed = prepared.cleared + count * plan->blocks_start, *spare = zeroed + program->zeroed_bytes;
    prepared.cleared_bytes = spare - prepared.cleared;
    prepared.tasks = spare + program->spare_bytes;
    size_t task_bytes = program->bytes;
    bench_require(prepared.tasks + task_bytes <= scratch + SPARE_BYTES, "the plan needs too much memory");
    uint8_t *tasks = malloc(task_bytes);
    fs_gpu_program_write(program, frames, count,
                         &(struct fs_gpu_memory){tasks, prepared.tasks, zeroed, spare});
    MUST(cudaMemcpy, prepared.tasks, tasks, task_bytes, cudaMemcpyHostToDevice);
    if (!plan->settings->stats) {
        prepared.cleared_bytes = 0;
        for (unsigned table = fs_gpu_table_of(FS_GPU_SCAN, 0, 0); table < FS_GPU_FILTER_TABLES; table++)
            program->tables[table].task_count = 0;
    }
    report(run_program, &prepared, count, count * plan->input_bytes);
    free(tasks);
    free(frames);
}

#ifdef HAVE_NPP
#define NPP_FRAMES_IN_CALL 64

struct npp_median {
    NppiSize size; /* of the frames of one call, as one tall image */
    size_t calls;
    NppStreamContext context;
};

static void run_npp_median(const void *context)
{
    const struct npp_median *median = context;
    int width = median->size.width;
    for (size_t i = 0; i < median->calls; i++) {
        size_t offset = FS_MIB / 2 + i * width * median->size.height; /* NPP reads past the edges */
        NppStatus status = nppiFilterMedian_8u_C1R_Ctx(
            frames_in_device(BYTES) + offset, width, spare_memory() + offset, width, median->size,
            (NppiSize){3, 3}, (NppiPoint){1, 1}, spare_memory() + 2 * BENCH_BYTES, median->context);
        bench_must(status == NPP_SUCCESS ||
                   fs_fail(&bench_error, FS_INTERNAL, "NPP's median: status %d", status));
    }
}

void bench_npp_median(const struct fs_plan *plan)
{
    struct cudaDeviceProp device;
    MUST(cudaGetDeviceProperties, &device, 0);
    struct npp_median median = {
        .size = {(int)plan->frame.width, (int)plan->frame.height * NPP_FRAMES_IN_CALL},
        .calls = BENCH_BYTES / plan->input_bytes / NPP_FRAMES_IN_CALL,
        .context = {.nMultiProcessorCount = device.multiProcessorCount,
                    .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
                    .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
                    .nSharedMemPerBlock = device.sharedMemPerBlock,
                    .nCudaDevAttrComputeCapabilityMajor = device.major,
                    .nCudaDevAttrComputeCapabilityMinor = device.minor},
    };
    size_t frames = median.calls * NPP_FRAMES_IN_CALL;
    report(run_npp_median, &median, frames, frames * plan->input_bytes);
}
#else
void bench_npp_median(const struct fs_plan *plan)
{
    (void)plan;
    puts("{}");
}
#endif
