/* The four-character codes of linux/videodev2.h, without trailing spaces. */
#include "stats/names/family.h"

// clang-format off
/* Only the letter case tells these two green mosaics apart. */
#define PACKED(depth, main) \
    FS_MOSAIC("pR" depth, main, rggb), FS_MOSAIC("pB" depth, main, bggr), \
    {.name = "pg" depth, .layout = (main), .bayer = "grbg", .exact = true}, \
    {.name = "pG" depth, .layout = (main), .bayer = "gbrg", .exact = true}

static const struct fs_alias aliases[] = {
    FS_ALIAS("GREY", "gray8"), FS_ALIAS("Y10", "gray10"), FS_ALIAS("Y12", "gray12"), FS_ALIAS("Y14", "gray14"),
    FS_ALIAS("Y16", "gray16"), FS_ALIAS("Y16 -BE", "gray16be"),

    FS_MOSAICS("RGGB", "BA81", "GRBG", "GBRG", "gray8"),
    FS_MOSAICS("RG10", "BG10", "BA10", "GB10", "gray10"),
    FS_MOSAICS("RG12", "BG12", "BA12", "GB12", "gray12"),
    FS_MOSAICS("RG14", "BG14", "GR14", "GB14", "gray14"),
    FS_MOSAICS("RG16", "BYR2", "GR16", "GB16", "gray16"),
    PACKED("AA", "Y10P"), PACKED("CC", "Y12P"), PACKED("EE", "Y14P"),

    FS_ALIAS("RGB3", "rgb24"), FS_ALIAS("BGR3", "bgr24"), FS_ALIAS("RGB6", "rgb48"), FS_ALIAS("BGR6", "bgr48le"),
    FS_ALIAS("AB24", "rgba"), FS_ALIAS("XB24", "rgba"),
    FS_ALIAS("AR24", "bgra"), FS_ALIAS("XR24", "bgra"), FS_ALIAS("BGR4", "bgra"),
    FS_ALIAS("BA24", "argb"), FS_ALIAS("BX24", "argb"), FS_ALIAS("RGB4", "argb"),
    FS_ALIAS("RA24", "abgr"), FS_ALIAS("RX24", "abgr"),
    FS_ALIAS("RGBP", "rgb565le"), FS_ALIAS("RGBR", "rgb565be"),
    /* Not codes, but the ends of their macros, which ffmpeg reads otherwise. */
    FS_ALIAS("RGB32", "argb"), FS_ALIAS("BGR32", "bgra"),

    FS_ALIAS("YVYU", "yvyu422"), FS_ALIAS("VYUY", "vyuy422"),
    FS_ALIAS("XYUV", "ayuv"), FS_ALIAS("YUV4", "ayuv"), FS_ALIAS("VUYX", "vuya"), FS_ALIAS("YUVX", "YUVA"),
    FS_ALIAS("YU12", "yuv420p"), FS_ALIAS("YV12", "yvu420p"), FS_ALIAS("422P", "yuv422p"),
    FS_ALIAS("411P", "yuv411p"), FS_ALIAS("YUV9", "yuv410p"), FS_ALIAS("YVU9", "yvu410p"),
    FS_ALIAS("P010", "p010le"), FS_ALIAS("P012", "p012le"),
    /* The driver gives each plane of these a buffer of its own. */
    FS_ALIAS("NM12", "nv12"), FS_ALIAS("NM21", "nv21"), FS_ALIAS("NM16", "nv16"), FS_ALIAS("NM61", "nv61"),
    FS_ALIAS("YM12", "yuv420p"), FS_ALIAS("YM16", "yuv422p"), FS_ALIAS("YM24", "yuv444p"),
    FS_ALIAS("YM21", "yvu420p"), FS_ALIAS("YM61", "yvu422p"), FS_ALIAS("YM42", "yvu444p"),
    FS_ALIAS("PM12", "p012le"),

    FS_ALIAS("MJPG", "jpeg"),
    FS_FOREIGN("Y444", "4 bits each of Y, U and V in a word"),
    {0},
};
// clang-format on

const struct fs_family fs_v4l2_names = {"V4L2", aliases};
