/* Each tool's names for pixel formats, apart from those that are main names too. A name that another tool
 * uses differently is listed under both, which is how it comes to be refused. */
#pragma once

#include "stats/format.h"

struct fs_alias {
    const char *name;
    const char *layout; /* a main name, or `jpeg`; for a `foreign` one, a description */
    enum fs_bayer bayer;
    bool foreign; /* we lack its layout, and list it only because it is also another tool's name */
    bool exact;   /* in this letter case it has no other meaning */
};

struct fs_family {
    const char *tool;
    const struct fs_alias *aliases; /* ended by one with no name */
};

// clang-format off
#define FS_ALIAS(alias, main) {.name = alias, .layout = main}
#define FS_EXACT(alias, main) {.name = alias, .layout = main, .exact = true}
#define FS_FOREIGN(alias, description) {.name = alias, .layout = description, .foreign = true}
#define FS_MOSAIC(alias, main, mosaic) {.name = alias, .layout = main, .bayer = FS_BAYER_##mosaic}
#define FS_MOSAICS(rggb, bggr, grbg, gbrg, main) \
    FS_MOSAIC(rggb, main, RGGB), FS_MOSAIC(bggr, main, BGGR), FS_MOSAIC(grbg, main, GRBG), FS_MOSAIC(gbrg, main, GBRG)
// clang-format on

extern const struct fs_family fs_own_names, fs_v4l2_names, fs_libcamera_names, fs_genicam_names, fs_ros_names,
    fs_opencv_names, fs_ffmpeg_names, fs_gstreamer_names;
