/* The readers. Each writes the frames of one file and leaves `source` behind it, or calls fs_refuse(). */
#pragma once

#include "client/command/pictures/output.h"

typedef void fs_picture_reader(struct fs_source *source, struct fs_picture_output *output);

fs_picture_reader fs_read_png, fs_read_tiff, fs_read_fits, fs_read_array;

/* For dlopen(). */
extern const char fs_tiff_library[], fs_fits_library[];
