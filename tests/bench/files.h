/* Files of frames, in memory. */
#pragma once

#include "stats/util.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct bench_file {
    uint8_t *bytes;
    size_t size;
};

/* These exit on a failure. */
static inline struct bench_file bench_read_file(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "re");
    if (!file || fstat(fileno(file), &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    struct bench_file content = {malloc(status.st_size), status.st_size};
    if (!content.bytes || fread(content.bytes, content.size, 1, file) != 1)
        errx(EXIT_FAILURE, "%s can't be read", path);
    fclose(file);
    return content;
}

static inline struct bench_file *bench_read_files(char **paths, size_t count)
{
    struct bench_file *files = calloc(count, sizeof *files);
    if (!files)
        err(EXIT_FAILURE, "calloc");
    for (size_t i = 0; i < count; i++)
        files[i] = bench_read_file(paths[i]);
    return files;
}
