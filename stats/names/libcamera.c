/* The names of libcamera's formats.yaml, which rpicam-apps and Picamera2 print. They follow DRM: colours are
 * named from the top of a little-endian word down, so they lie in memory in the opposite order. */
#include "stats/names/family.h"

// clang-format off
#define RAW(depth, main) FS_MOSAICS("SRGGB" depth, "SBGGR" depth, "SGRBG" depth, "SGBRG" depth, main)

static const struct fs_alias aliases[] = {
    FS_ALIAS("R8", "gray8"), FS_ALIAS("R10", "gray10"), FS_ALIAS("R12", "gray12"), FS_ALIAS("R16", "gray16"),
    FS_ALIAS("R10_CSI2P", "Y10P"), FS_ALIAS("R12_CSI2P", "Y12P"),

    RAW("8", "gray8"), RAW("10", "gray10"), RAW("12", "gray12"), RAW("14", "gray14"), RAW("16", "gray16"),
    RAW("10_CSI2P", "Y10P"), RAW("12_CSI2P", "Y12P"), RAW("14_CSI2P", "Y14P"),

    FS_ALIAS("RGB888", "bgr24"), FS_ALIAS("BGR888", "rgb24"),
    FS_ALIAS("RGB161616", "bgr48le"), FS_ALIAS("BGR161616", "rgb48"),
    FS_ALIAS("XRGB8888", "bgra"), FS_ALIAS("ARGB8888", "bgra"),
    FS_ALIAS("XBGR8888", "rgba"), FS_ALIAS("ABGR8888", "rgba"),
    FS_ALIAS("RGBX8888", "abgr"), FS_ALIAS("RGBA8888", "abgr"),
    FS_ALIAS("BGRX8888", "argb"), FS_ALIAS("BGRA8888", "argb"),
    FS_ALIAS("RGB565", "rgb565le"), FS_ALIAS("RGB565_BE", "rgb565be"),

    FS_ALIAS("YVYU", "yvyu422"), FS_ALIAS("VYUY", "vyuy422"),
    FS_ALIAS("AVUY8888", "YUVA"), FS_ALIAS("XVUY8888", "YUVA"),
    FS_ALIAS("YUV420", "yuv420p"), FS_ALIAS("YUV422", "yuv422p"), FS_ALIAS("YUV444", "yuv444p"),
    FS_ALIAS("YVU420", "yvu420p"), FS_ALIAS("YVU422", "yvu422p"), FS_ALIAS("YVU444", "yvu444p"),

    FS_ALIAS("MJPEG", "jpeg"),
    {0},
};
// clang-format on

const struct fs_family fs_libcamera_names = {"libcamera", aliases};
