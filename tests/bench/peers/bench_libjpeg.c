/* Prints how many frames a second libjpeg-turbo alone decodes to luma, on a number of threads. The JPEGs have
 * one size. */
#include "stats/clock.h"
#include "tests/bench/files.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#define MAX_THREADS 1024

static struct bench_file *jpegs;
static size_t jpeg_count;
static double deadline;
static atomic_ulong frames;

static double now(void)
{
    return (double)fs_now() / FS_SECOND;
}

static void *decode_until_deadline(void *unused)
{
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
    decoder.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&decoder);
    unsigned char *luma = NULL;
    do {
        const struct bench_file *jpeg = &jpegs[frames++ % jpeg_count];
        jpeg_mem_src(&decoder, jpeg->bytes, jpeg->size);
        jpeg_read_header(&decoder, TRUE);
        decoder.out_color_space = JCS_GRAYSCALE;
        jpeg_start_decompress(&decoder);
        if (!luma && !(luma = calloc(decoder.output_height, decoder.output_width)))
            err(EXIT_FAILURE, "calloc");
        while (decoder.output_scanline < decoder.output_height) {
            JSAMPROW row = luma + (size_t)decoder.output_scanline * decoder.output_width;
            jpeg_read_scanlines(&decoder, &row, 1);
        }
        jpeg_finish_decompress(&decoder);
    } while (now() < deadline);
    jpeg_destroy_decompress(&decoder);
    free(luma);
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        errx(2, "usage: bench_libjpeg THREADS SECONDS FILE...");
    jpeg_count = argc - 3;
    jpegs = bench_read_files(argv + 3, jpeg_count);

    pthread_t threads[MAX_THREADS];
    double start = now();
    deadline = start + strtod(argv[2], NULL);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, decode_until_deadline, NULL) != 0)
            errx(EXIT_FAILURE, "can't start a thread");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%.1f\n", frames / (now() - start));
    return 0;
}
