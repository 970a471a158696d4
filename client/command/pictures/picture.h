/* One frame of a PNG, TIFF, FITS or .npy file, on its way to a pixel format that the daemon has. */
#pragma once

#include "client/command/frames/raw.h"

struct fs_picture {
    uint64_t width, height;
    unsigned channels;   /* 1, or 3 for interleaved red, green and blue */
    char kind;           /* as NumPy has it: 'b' for booleans, 'u', 'i' or 'f' */
    unsigned item_bytes; /* 1, 2, 4 or 8 */
    bool big_endian;
    uint64_t full_scale; /* 0 for the type's own */
    const char *bayer;   /* or NULL */
    const char *name;    /* for the reply's `id`, or NULL: up to 80 characters that JSON needn't escape */
    uint8_t *samples;    /* tight rows */
};

#define FS_MOST_PICTURE_BYTES (2 * FS_GIB)

/* Why a file can't be read. It ends the decoding process, so readers have nothing to clean up. */
#define fs_refuse(...) fs_die(FS_EXIT_FAILED, __VA_ARGS__)

static inline size_t fs_picture_bytes(const struct fs_picture *picture)
{
    return picture->width * picture->height * picture->channels * picture->item_bytes;
}

/* Checks its size, and gives it `samples`. Release them with free(). */
void fs_picture_allocate(struct fs_picture *picture);

/* Converts it, in place where it can, and returns its format. `samples` may have moved. */
const char *fs_picture_convert(struct fs_picture *picture);
