/* Each tool's names for pixel formats, apart from those that are main names too. A name that another tool
 * uses differently is listed under both, which is how it comes to be refused. */
#pragma once

#include <stdbool.h>

struct fs_alias {
    const char *name;
    const char *layout; /* a main name, or `jpeg`; for a `foreign` one, a description */
    char bayer[5];      /* the mosaic that it implies, or empty */
    bool foreign;       /* we lack its layout, and list it only because it is also another tool's name */
    bool exact;         /* in this letter case it has no other meaning */
};

struct fs_family {
    const char *tool;
    const struct fs_alias *aliases; /* ended by one with no name */
};

// clang-format off
#define FS_ALIAS(alias, main) {.name = (alias), .layout = (main)}
#define FS_EXACT(alias, main) {.name = (alias), .layout = (main), .exact = true}
#define FS_FOREIGN(alias, description) {.name = (alias), .layout = (description), .foreign = true}
#define FS_MOSAIC(alias, main, mosaic) {.name = (alias), .layout = (main), .bayer = #mosaic}
#define FS_MOSAICS(rg, bg, gr, gb, main) \
    FS_MOSAIC(rg, main, rggb), FS_MOSAIC(bg, main, bggr), FS_MOSAIC(gr, main, grbg), FS_MOSAIC(gb, main, gbrg)
// clang-format on

extern const struct fs_family fs_own_names, fs_v4l2_names, fs_libcamera_names, fs_genicam_names, fs_ros_names,
    fs_opencv_names, fs_ffmpeg_names, fs_gstreamer_names;
