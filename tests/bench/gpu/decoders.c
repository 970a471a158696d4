/* One lane, from compressed frames in pinned memory to totals. */
#include "gpu/lane.h"
#include "tests/bench/files.h"
#include "tests/bench/gpu/bench.h"

#define WARMING_RUNS 2
#define RUNS 8
#define FILE_ALIGN 4096

/* Returns the pinned memory that holds them all. */
static uint8_t *load(struct fs_compressed *frames, size_t count, enum fs_compression kind, char *paths)
{
    struct bench_file files[FS_MAX_BATCH];
    size_t loaded = 0, room = 0;
    for (char *path; loaded < count && (path = strtok_r(paths, " \n", &paths));) {
        files[loaded] = bench_read_file(path);
        room = FS_MAX(room, fs_round_up(files[loaded].size, FILE_ALIGN));
        loaded++;
    }
    if (!loaded)
        errx(EXIT_FAILURE, "name some files");
    uint8_t *pinned;
    MUST(cudaMallocHost, (void **)&pinned, count * room);
    for (size_t i = 0; i < count; i++) {
        const struct bench_file *file = &files[i % loaded];
        frames[i] = (struct fs_compressed){
            .kind = kind, .bytes = memcpy(pinned + i * room, file->bytes, file->size), .size = file->size};
    }
    for (size_t i = 0; i < loaded; i++)
        free(files[i].bytes);
    return pinned;
}

/* Prints the mean times of a batch, and how many of its frames the card declined. */
static void time_batch(struct fs_gpu_lane *lane, const struct fs_work *batch, size_t count)
{
    cudaEvent_t marks[FS_GPU_MARKS];
    double spans[FS_GPU_MARKS] = {0};
    for (unsigned mark = 0; mark < FS_GPU_MARKS; mark++)
        MUST(cudaEventCreate, &marks[mark]);
    for (unsigned run = 0; run < WARMING_RUNS + RUNS; run++) {
        for (size_t i = 0; i < count; i++)
            batch[i].compressed->declined = false;
        bench_must(fs_gpu_lane_run(lane, batch, count, marks, &bench_error) == FS_MEASURED);
        for (unsigned mark = 1; mark < FS_GPU_MARKS && run >= WARMING_RUNS; mark++) {
            float ms;
            MUST(cudaEventElapsedTime, &ms, marks[mark - 1], marks[mark]);
            spans[mark] += ms * 1e3 / RUNS;
        }
    }
    for (unsigned mark = 0; mark < FS_GPU_MARKS; mark++)
        MUST(cudaEventDestroy, marks[mark]);
    unsigned declined = 0;
    for (size_t i = 0; i < count; i++)
        declined += batch[i].compressed->declined;
    printf("{\"upload_us\":%g,\"kernel_us\":%g,\"download_us\":%g,\"declined\":%u}\n", spans[FS_GPU_UPLOADED],
           spans[FS_GPU_COMPUTED], spans[FS_GPU_DOWNLOADED], declined);
}

void bench_decoder(const struct fs_plan *plan, enum fs_compression kind, size_t count, char *paths)
{
    if (!count || count > FS_MAX_BATCH)
        errx(EXIT_FAILURE, "a batch has 1 to %d frames", FS_MAX_BATCH);
    struct fs_compressed frames[FS_MAX_BATCH];
    struct fs_work batch[FS_MAX_BATCH];
    uint8_t *pinned = load(frames, count, kind, paths), *totals = malloc(count * plan->totals_bytes);
    for (size_t i = 0; i < count; i++)
        batch[i] = (struct fs_work){.plan = plan,
                                    .compressed = &frames[i],
                                    .mapping = pinned,
                                    .totals = totals + i * plan->totals_bytes};

    struct fs_gpu_scratch scratch;
    bench_must(fs_gpu_scratch_init(&scratch, &bench_error));
    struct fs_gpu_lane *lane = fs_gpu_lane_create(&scratch, 0, &bench_error);
    bench_must(lane);
    time_batch(lane, batch, count);
    fs_gpu_lane_destroy(lane);
    fs_gpu_scratch_destroy(&scratch);
    MUST(cudaFreeHost, pinned);
    free(totals);
}
