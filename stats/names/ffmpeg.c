/* The names of libavutil/pixdesc.c. Most of them are main names. */
#include "stats/names/family.h"

// clang-format off
#define BAYER(depth, main) \
    FS_MOSAICS("bayer_rggb" depth, "bayer_bggr" depth, "bayer_grbg" depth, "bayer_gbrg" depth, main)

static const struct fs_alias aliases[] = {
    FS_ALIAS("gray", "gray8"), FS_ALIAS("y8", "gray8"), FS_ALIAS("gray10le", "gray10"),
    FS_ALIAS("gray12le", "gray12"), FS_ALIAS("gray14le", "gray14"), FS_ALIAS("gray16le", "gray16"),
    FS_ALIAS("gray32le", "gray32"), FS_ALIAS("grayf32le", "gray32f"), FS_ALIAS("grayf32", "gray32f"),
    BAYER("8", "gray8"), BAYER("16le", "gray16"), BAYER("16be", "gray16be"),

    FS_ALIAS("rgb0", "rgba"), FS_ALIAS("bgr0", "bgra"), FS_ALIAS("0rgb", "argb"), FS_ALIAS("0bgr", "abgr"),
    FS_ALIAS("rgb32", "bgra"), FS_ALIAS("bgr32", "rgba"),
    FS_ALIAS("rgb48le", "rgb48"), FS_ALIAS("rgbf32le", "rgb32f"), FS_ALIAS("rgbf32", "rgb32f"),

    FS_ALIAS("yuyv422", "yuyv"), FS_ALIAS("uyvy422", "uyvy"), FS_ALIAS("vuyx", "vuya"),
    FS_ALIAS("yuvj411p", "yuv411p"), FS_ALIAS("yuvj420p", "yuv420p"), FS_ALIAS("yuvj422p", "yuv422p"),
    FS_ALIAS("yuvj440p", "yuv440p"), FS_ALIAS("yuvj444p", "yuv444p"),

    FS_FOREIGN("rgb8", "three colours in one byte"), FS_FOREIGN("bgr8", "three colours in one byte"),
    FS_FOREIGN("rgb4", "two pixels in one byte"), FS_FOREIGN("bgr4", "two pixels in one byte"),
    FS_FOREIGN("v308", "bytes of V, Y and U"),
    {0},
};
// clang-format on

const struct fs_family fs_ffmpeg_names = {"ffmpeg", aliases};
