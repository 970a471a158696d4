/* NumPy's .npy files, without I/O: the header, and the items as floats. It needs only stats/. */
#pragma once

#include "stats/error.h"

#define FS_NPY_MAGIC "\x93NUMPY"
#define FS_NPY_MAX_HEADER (64 * FS_KIB + 16)
#define FS_NPY_WRITTEN_HEADER 128
#define FS_NPY_MAX_DIMENSIONS 4

struct fs_npy {
    char kind;           /* as NumPy has it: 'b' for booleans, 'u', 'i' or 'f' */
    uint32_t item_bytes; /* 1, 2, 4 or 8 */
    bool big_endian, fortran_order;
    uint32_t dimensions;
    uint64_t shape[FS_NPY_MAX_DIMENSIONS];
    uint64_t data_offset, data_bytes; /* their sum doesn't overflow */
    uint64_t frames;                  /* that were recorded; 1 unless framestat wrote the file */
};

/* `bytes` are the file's first FS_NPY_MAX_HEADER, or all of a shorter one. Fails with FS_BAD_FRAME. The first
 * 12 are enough for it to set `data_offset`. */
bool fs_npy_read_header(struct fs_npy *npy, const uint8_t *bytes, size_t count, struct fs_error *error);

/* Converts `count` items of an array of two dimensions, from the file's item `first` on, and puts each in its
 * place in `plane`, which has tight rows. */
void fs_npy_read_items(const struct fs_npy *npy, const uint8_t *items, uint64_t first, uint64_t count,
                       float *plane);

/* Writes FS_NPY_WRITTEN_HEADER bytes, for tight rows of floats. A comment, which NumPy skips, holds the
 * version of framestat's format and the number of frames. */
void fs_npy_write_header(char *header, uint32_t width, uint32_t height, uint32_t frames);
