/* What a TIFF's current directory says about its samples. */
#pragma once

#include "client/command/pictures/tiff_file.h"

struct fs_tiff_page {
    struct fs_picture picture; /* with no samples yet */
    unsigned bits;             /* of a stored sample */
    unsigned stored_channels;  /* alpha included */
    bool planar;
};

/* Refuses one that can't be read exactly. */
struct fs_tiff_page fs_tiff_describe(const struct fs_tiff *tiff);

/* Its ImageDescription, or "". */
const char *fs_tiff_description(const struct fs_tiff *tiff);

bool fs_tiff_is_from_imagej(const struct fs_tiff *tiff);
