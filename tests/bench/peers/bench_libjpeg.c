/* Prints how many frames a second libjpeg-turbo alone decodes to luma, on a number of threads. */
#include "stats/clock.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <jpeglib.h>

#define MAX_THREADS 1024

static const unsigned char *jpeg;
static size_t jpeg_bytes;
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
        jpeg_mem_src(&decoder, jpeg, jpeg_bytes);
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
        frames++;
    } while (now() < deadline);
    jpeg_destroy_decompress(&decoder);
    free(luma);
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        errx(2, "usage: bench_libjpeg FILE THREADS SECONDS");
    struct stat status;
    int file = open(argv[1], O_RDONLY);
    if (file < 0 || fstat(file, &status) != 0 ||
        (jpeg = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0)) == MAP_FAILED)
        err(EXIT_FAILURE, "%s", argv[1]);
    jpeg_bytes = status.st_size;

    pthread_t threads[MAX_THREADS];
    double start = now();
    deadline = start + strtod(argv[3], NULL);
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, decode_until_deadline, NULL) != 0)
            errx(EXIT_FAILURE, "can't start a thread");
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%.1f\n", frames / (now() - start));
    return 0;
}
