/* Usage: bench_nvjpeg hardware|cuda|hybrid THREADS BATCH SECONDS FILE...
 * Prints how many frames a second nvJPEG decodes from pinned memory to luma on the card, and the mean luma of
 * the first batch. The JPEGs must be sound, and have one size. */
#include "stats/clock.h"
#include "tests/bench/files.h"

#include <nvjpeg.h>
#include <pthread.h>
#include <string.h>

#define MOST_THREADS 256
#define MOST_IN_BATCH 256
#define PITCH_ALIGN 256

/* Both libraries return 0 for success. */
#define MUST(function, ...) must((int)function(__VA_ARGS__), #function)

struct decoder {
    pthread_t thread;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    nvjpegImage_t images[MOST_IN_BATCH];
    size_t next, frames;
};

static nvjpegHandle_t library;
static struct bench_file *jpegs;
static size_t jpeg_count, batch, width, height;
static uint64_t deadline;

static void must(int status, const char *function)
{
    if (status)
        errx(EXIT_FAILURE, "%s: status %d", function, status);
}

static nvjpegBackend_t back_end(const char *name)
{
    if (strcmp(name, "hardware") == 0)
        return NVJPEG_BACKEND_HARDWARE;
    return strcmp(name, "cuda") == 0 ? NVJPEG_BACKEND_GPU_HYBRID : NVJPEG_BACKEND_HYBRID;
}

static void load(char **paths)
{
    jpegs = bench_read_files(paths, jpeg_count);
    size_t bytes = 0;
    for (size_t i = 0; i < jpeg_count; i++)
        bytes += fs_round_up(jpegs[i].size, PITCH_ALIGN);
    uint8_t *pinned;
    MUST(cudaMallocHost, (void **)&pinned, bytes);
    for (struct bench_file *jpeg = jpegs; jpeg < jpegs + jpeg_count; jpeg++) {
        memcpy(pinned, jpeg->bytes, jpeg->size);
        free(jpeg->bytes);
        jpeg->bytes = pinned;
        pinned += fs_round_up(jpeg->size, PITCH_ALIGN);
    }
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t sampling;
    MUST(nvjpegGetImageInfo, library, jpegs->bytes, jpegs->size, &components, &sampling, widths, heights);
    width = widths[0];
    height = heights[0];
}

static void decode_batch(struct decoder *decoder)
{
    const unsigned char *bytes[MOST_IN_BATCH];
    size_t sizes[MOST_IN_BATCH];
    for (size_t i = 0; i < batch; i++) {
        const struct bench_file *jpeg = &jpegs[decoder->next++ % jpeg_count];
        bytes[i] = jpeg->bytes;
        sizes[i] = jpeg->size;
    }
    MUST(nvjpegDecodeBatched, library, decoder->state, bytes, sizes, decoder->images, decoder->stream);
    MUST(cudaStreamSynchronize, decoder->stream);
}

/* The first batch allocates, so it isn't timed. */
static void set_up(struct decoder *decoder)
{
    size_t pitch = fs_round_up(width, PITCH_ALIGN), image_bytes = pitch * fs_round_up(height, 16);
    uint8_t *memory;
    MUST(cudaMalloc, (void **)&memory, batch * image_bytes);
    for (size_t i = 0; i < batch; i++)
        decoder->images[i] = (nvjpegImage_t){{memory + i * image_bytes}, {pitch}};
    MUST(cudaStreamCreateWithFlags, &decoder->stream, cudaStreamNonBlocking);
    MUST(nvjpegJpegStateCreate, library, &decoder->state);
    MUST(nvjpegDecodeBatchedInitialize, library, decoder->state, (int)batch, 1, NVJPEG_OUTPUT_Y);
    decode_batch(decoder);
}

static double mean_luma(const struct decoder *decoder)
{
    uint8_t *luma;
    uint64_t sum = 0;
    MUST(cudaMallocHost, (void **)&luma, width * height);
    for (const nvjpegImage_t *image = decoder->images; image < decoder->images + batch; image++) {
        MUST(cudaMemcpy2D, luma, width, image->channel[0], image->pitch[0], width, height,
             cudaMemcpyDeviceToHost);
        for (size_t i = 0; i < width * height; i++)
            sum += luma[i];
    }
    MUST(cudaFreeHost, luma);
    return (double)sum / (double)(batch * width * height);
}

static void *decode_until_deadline(void *argument)
{
    struct decoder *decoder = argument;
    do {
        decode_batch(decoder);
        decoder->frames += batch;
    } while (fs_now() < deadline);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct decoder decoders[MOST_THREADS];
    size_t threads = argc > 5 ? strtoul(argv[2], NULL, 10) : 0;
    batch = argc > 5 ? strtoul(argv[3], NULL, 10) : 0;
    if (!threads || threads > MOST_THREADS || !batch || batch > MOST_IN_BATCH)
        errx(2, "usage: bench_nvjpeg hardware|cuda|hybrid THREADS BATCH SECONDS FILE...");
    MUST(nvjpegCreateEx, back_end(argv[1]), NULL, NULL, NVJPEG_FLAGS_DEFAULT, &library);
    jpeg_count = argc - 5;
    load(argv + 5);
    for (size_t i = 0; i < threads; i++) {
        decoders[i].next = i * jpeg_count / threads;
        set_up(&decoders[i]);
    }
    double mean = mean_luma(&decoders[0]);

    uint64_t start = fs_now(), frames = 0;
    deadline = start + (uint64_t)(strtod(argv[4], NULL) * FS_SECOND);
    for (size_t i = 0; i < threads; i++)
        MUST(pthread_create, &decoders[i].thread, NULL, decode_until_deadline, &decoders[i]);
    for (size_t i = 0; i < threads; i++) {
        pthread_join(decoders[i].thread, NULL);
        frames += decoders[i].frames;
    }
    printf("%g %g\n", (double)frames * FS_SECOND / (double)(fs_now() - start), mean);
    return EXIT_SUCCESS;
}
