/* A TIFF that libtiff has open, its tags, and libtiff's complaints. */
#pragma once

#include "client/command/pictures/library.h"
#include "client/command/pictures/readers.h"

#include <tiffio.h>

#define LIBTIFF(function) FS_LOADED(fs_tiff_library, function)

struct fs_tiff {
    TIFF *handle;
    int fd;
    uint64_t start, size; /* of the TIFF in that file */
    uint64_t position;
    uint64_t shift;    /* is added to it for each read, to reach frames that have no directory */
    uint64_t furthest; /* the end of all that has been read */
    bool lacks_link;   /* to the next directory, which libtiff takes for the end */
};

/* It must stay where it is until it is closed. */
void fs_tiff_open(struct fs_tiff *tiff, struct fs_source *source);
void fs_tiff_close(struct fs_tiff *tiff);

/* Refuses the file, in libtiff's words, unless a call of it succeeded. */
void fs_tiff_check(bool succeeded);

/* While samples are decoded, libtiff's warnings mean damage too: it goes on with made-up ones. */
void fs_tiff_set_strict(bool strict);

/* A tag of the current directory, or its default, or else 0. */
uint16_t fs_tiff_short(const struct fs_tiff *tiff, uint32_t tag);
uint32_t fs_tiff_long(const struct fs_tiff *tiff, uint32_t tag);

/* A tag that is a list: how many values it has, or 0. They last as long as the directory is the current one.
 */
uint32_t fs_tiff_list(const struct fs_tiff *tiff, uint32_t tag, void *values);
