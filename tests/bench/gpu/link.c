/* The PCIe link: a bare upload, and the engine's lanes from pinned frames to totals. */
#include "gpu/lane.h"
#include "stats/clock.h"
#include "tests/bench/gpu/bench.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define UPLOAD_BYTES (64 * FS_MIB)
#define MAX_STREAMS 16
#define TRACED_BATCHES 100

void bench_upload(double seconds)
{
    const uint8_t *noise = bench_noise(false);
    void *device;
    MUST(cudaMalloc, &device, UPLOAD_BYTES);
    uint64_t start = fs_now(), bytes = 0;
    for (; (double)(fs_now() - start) < seconds * FS_SECOND; bytes += BENCH_BYTES) {
        for (uint64_t offset = 0; offset < BENCH_BYTES; offset += UPLOAD_BYTES)
            MUST(cudaMemcpyAsync, device, noise + offset, UPLOAD_BYTES, cudaMemcpyHostToDevice, NULL);
        MUST(cudaStreamSynchronize, NULL);
    }
    printf("{\"gb_per_second\":%g}\n", (double)bytes / (double)(fs_now() - start) / 1e3);
    MUST(cudaFree, device);
}

/* No pool: these batches fit their lanes. */
static struct fs_gpu_scratch scratch;

struct stream {
    pthread_t thread;
    struct fs_gpu_lane *lane;
    const struct fs_plan *plan;
    const uint8_t *pixels;
    size_t frames_held;
    uint64_t until, frames;
    bool traced;
    cudaEvent_t marks[TRACED_BATCHES][FS_GPU_MARKS];
    float ms[TRACED_BATCHES][FS_GPU_MARKS];
};

/* Batches are as large as the daemon makes them. */
static void *run_stream(void *argument)
{
    struct stream *stream = argument;
    const struct fs_plan *plan = stream->plan;
    size_t count = FS_MIN(FS_MAX(FS_GPU_BATCH_WORK / plan->work, 1), FS_MAX_BATCH);
    uint8_t *totals = malloc(count * plan->totals_bytes);
    struct fs_work batch[FS_MAX_BATCH];
    for (unsigned round = 0; stream->traced ? round < TRACED_BATCHES : fs_now() < stream->until; round++) {
        for (size_t i = 0; i < count; i++)
            batch[i] = (struct fs_work){.plan = plan,
                                        .pixels = stream->pixels +
                                                  stream->frames++ % stream->frames_held * plan->input_bytes,
                                        .mapping = stream->pixels,
                                        .totals = totals + i * plan->totals_bytes};
        const cudaEvent_t *marks = stream->traced ? stream->marks[round] : NULL;
        bench_must(fs_gpu_lane_run(stream->lane, batch, count, marks, &bench_error) == FS_MEASURED);
    }
    free(totals);
    return NULL;
}

static uint64_t run_all(struct stream *streams, unsigned count, uint64_t until)
{
    uint64_t frames = 0;
    for (unsigned i = 0; i < count; i++) {
        streams[i].until = until;
        streams[i].traced = !until;
        pthread_create(&streams[i].thread, NULL, run_stream, &streams[i]);
    }
    for (unsigned i = 0; i < count; i++) {
        pthread_join(streams[i].thread, NULL);
        frames += streams[i].frames;
    }
    return frames;
}

static bool uploading(const struct stream *streams, unsigned count, const struct stream *except, float ms)
{
    for (const struct stream *stream = streams; stream < streams + count; stream++)
        for (unsigned i = 0; i < TRACED_BATCHES && stream != except; i++)
            if (stream->ms[i][FS_GPU_STARTED] <= ms && ms < stream->ms[i][FS_GPU_UPLOADED])
                return true;
    return false;
}

/* Prints a batch's mean times, and how many batches computed and downloaded while another stream uploaded. */
static void print_overlap(struct stream *streams, unsigned count)
{
    double spans[FS_GPU_MARKS] = {0}, batches = count * TRACED_BATCHES, hidden = 0;
    for (struct stream *stream = streams; stream < streams + count; stream++)
        for (unsigned i = 0; i < TRACED_BATCHES; i++)
            for (unsigned mark = 0; mark < FS_GPU_MARKS; mark++)
                MUST(cudaEventElapsedTime, &stream->ms[i][mark], streams->marks[0][0],
                     stream->marks[i][mark]);
    for (struct stream *stream = streams; stream < streams + count; stream++) {
        for (unsigned i = 0; i < TRACED_BATCHES; i++) {
            const float *ms = stream->ms[i];
            for (unsigned mark = 1; mark < FS_GPU_MARKS; mark++)
                spans[mark] += (ms[mark] - ms[mark - 1]) * 1e3 / batches;
            hidden += uploading(streams, count, stream, ms[FS_GPU_COMPUTED]) &&
                      uploading(streams, count, stream, ms[FS_GPU_DOWNLOADED]);
        }
    }
    printf("\"upload_us\":%g,\"kernel_us\":%g,\"download_us\":%g,\"overlapped\":%g}\n",
           spans[FS_GPU_UPLOADED], spans[FS_GPU_COMPUTED], spans[FS_GPU_DOWNLOADED], hidden / batches);
}

void bench_streams(const struct fs_plan *plan, unsigned count, double seconds)
{
    static struct stream streams[MAX_STREAMS];
    bench_require(count && count <= MAX_STREAMS, "bad number of streams");
    size_t held = BENCH_BYTES / count / plan->input_bytes;
    for (unsigned i = 0; i < count; i++) {
        streams[i] = (struct stream){.lane = fs_gpu_lane_create(&scratch, 0, &bench_error),
                                     .plan = plan,
                                     .pixels = bench_noise(false) + i * held * plan->input_bytes,
                                     .frames_held = held};
        bench_must(streams[i].lane);
        for (unsigned j = 0; j < TRACED_BATCHES * FS_GPU_MARKS; j++)
            MUST(cudaEventCreate, &streams[i].marks[j / FS_GPU_MARKS][j % FS_GPU_MARKS]);
    }
    uint64_t start = fs_now();
    uint64_t frames = run_all(streams, count, start + (uint64_t)(seconds * FS_SECOND));
    printf("{\"gb_per_second\":%g,", (double)(frames * plan->input_bytes) / (double)(fs_now() - start) / 1e3);
    run_all(streams, count, 0);
    print_overlap(streams, count);
    for (unsigned i = 0; i < count; i++)
        fs_gpu_lane_destroy(streams[i].lane);
}
