/* Runs a fuzz target on each file of a folder, and on each of its beginnings, without libFuzzer. */
#include "tests/fuzz/target.h"

#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool replay(const char *path)
{
    static uint8_t data[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    for (; size; size--) {
        uint8_t *exact = malloc(size); /* so that a sanitizer sees reads past the end */
        if (!exact)
            return false;
        LLVMFuzzerTestOneInput(memcpy(exact, data, size), size);
        free(exact);
    }
    return true;
}

int main(int argc, char **argv)
{
    char pattern[4096];
    glob_t files;
    if (argc != 2 || snprintf(pattern, sizeof pattern, "%s/*", argv[1]) < 0 ||
        glob(pattern, 0, NULL, &files)) {
        fprintf(stderr, "Usage: %s FOLDER, which must hold at least one file\n", argv[0]);
        return 2;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < files.gl_pathc; i++) {
        fprintf(stderr, "%s\n", files.gl_pathv[i]);
        ok = replay(files.gl_pathv[i]);
    }
    globfree(&files);
    return !ok;
}
