/* The formats of GStreamer's video/x-raw (gst/video/video-format.h) and video/x-bayer. */
#include "stats/names/family.h"

// clang-format off
#define BAYER(depth, main) FS_MOSAICS("rggb" depth, "bggr" depth, "grbg" depth, "gbrg" depth, main)
#define DEEP_BAYER(depth) BAYER(depth "le", "gray" depth), BAYER(depth "be", "gray" depth "be")
#define WORDS(alias, main) FS_ALIAS(alias "LE", main "le"), FS_ALIAS(alias "BE", main "be")

static const struct fs_alias aliases[] = {
    FS_ALIAS("GRAY16_LE", "gray16"), FS_ALIAS("GRAY16_BE", "gray16be"), FS_ALIAS("GRAY10_LE16", "gray10"),
    BAYER("", "gray8"), DEEP_BAYER("10"), DEEP_BAYER("12"), DEEP_BAYER("14"), DEEP_BAYER("16"),

    FS_ALIAS("RGB", "rgb24"), FS_ALIAS("BGR", "bgr24"),
    FS_ALIAS("RGBx", "rgba"), FS_ALIAS("BGRx", "bgra"), FS_ALIAS("xRGB", "argb"), FS_ALIAS("xBGR", "abgr"),
    FS_ALIAS("RGB16", "rgb565le"), FS_ALIAS("BGR16", "bgr565le"), FS_ALIAS("ARGB64", "argb64le"),
    WORDS("RGBA64_", "rgba64"), WORDS("BGRA64_", "bgra64"), WORDS("ARGB64_", "argb64"), WORDS("ABGR64_", "abgr64"),
    FS_ALIAS("RGBP", "RGB8_Planar"), FS_ALIAS("BGRP", "BGR8_Planar"),
    FS_ALIAS("GBR", "gbrp"), WORDS("GBR_10", "gbrp10"), WORDS("GBR_12", "gbrp12"), WORDS("GBR_16", "gbrp16"),
    FS_ALIAS("GBRA", "gbrap"), WORDS("GBRA_10", "gbrap10"), WORDS("GBRA_12", "gbrap12"),

    FS_ALIAS("YUY2", "yuyv"), FS_ALIAS("YVYU", "yvyu422"), FS_ALIAS("VYUY", "vyuy422"),
    FS_ALIAS("v308", "YUV3"), FS_ALIAS("IYU2", "YUV8_UYV"),
    WORDS("P010_10", "p010"), WORDS("P012_", "p012"), WORDS("P016_", "p016"),
    FS_ALIAS("I420", "yuv420p"), FS_ALIAS("YV12", "yvu420p"), FS_ALIAS("Y42B", "yuv422p"),
    FS_ALIAS("Y444", "yuv444p"), FS_ALIAS("Y41B", "yuv411p"), FS_ALIAS("YUV9", "yuv410p"),
    FS_ALIAS("YVU9", "yvu410p"),
    WORDS("I420_10", "yuv420p10"), WORDS("I422_10", "yuv422p10"), WORDS("Y444_10", "yuv444p10"),
    WORDS("I420_12", "yuv420p12"), WORDS("I422_12", "yuv422p12"), WORDS("Y444_12", "yuv444p12"),
    WORDS("Y444_16", "yuv444p16"),
    FS_ALIAS("A420", "yuva420p"), FS_ALIAS("A422", "yuva422p"), FS_ALIAS("A444", "yuva444p"),
    WORDS("A420_10", "yuva420p10"), WORDS("A422_10", "yuva422p10"), WORDS("A444_10", "yuva444p10"),
    WORDS("A422_12", "yuva422p12"), WORDS("A444_12", "yuva444p12"),
    WORDS("A420_16", "yuva420p16"), WORDS("A422_16", "yuva422p16"), WORDS("A444_16", "yuva444p16"),
    {0},
};
// clang-format on

const struct fs_family fs_gstreamer_names = {"GStreamer", aliases};
