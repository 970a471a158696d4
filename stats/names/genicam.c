/* GenICam's Pixel Format Naming Convention (PFNC.h), and the names that GigE Vision 1 gave the same codes. */
#include "stats/names/family.h"

// clang-format off
#define BAYER(depth, main) FS_MOSAICS("BayerRG" depth, "BayerBG" depth, "BayerGR" depth, "BayerGB" depth, main)
#define COLOUR(letter) \
    FS_ALIAS(letter "8", "gray8"), FS_ALIAS(letter "10", "gray10"), FS_ALIAS(letter "12", "gray12"), \
    FS_ALIAS(letter "16", "gray16")
#define COORDINATE(axis) \
    FS_ALIAS("Coord3D_" axis "8", "gray8"), FS_ALIAS("Coord3D_" axis "10p", "Mono10p"), \
    FS_ALIAS("Coord3D_" axis "12p", "Mono12p"), FS_ALIAS("Coord3D_" axis "16", "gray16"), \
    FS_ALIAS("Coord3D_" axis "32f", "gray32f")
#define YCBCR(standard) \
    FS_ALIAS("YCbCr" standard "422_8", "yuyv"), FS_ALIAS("YCbCr" standard "422_8_CbYCrY", "uyvy"), \
    FS_ALIAS("YCbCr" standard "8_CbYCr", "YUV8_UYV")

static const struct fs_alias aliases[] = {
    FS_ALIAS("Mono8", "gray8"), FS_ALIAS("Mono10", "gray10"), FS_ALIAS("Mono12", "gray12"),
    FS_ALIAS("Mono14", "gray14"), FS_ALIAS("Mono16", "gray16"), FS_ALIAS("Mono32", "gray32"),
    COLOUR("R"), COLOUR("G"), COLOUR("B"), COORDINATE("A"), COORDINATE("B"), COORDINATE("C"),
    FS_ALIAS("Confidence8", "gray8"), FS_ALIAS("Confidence16", "gray16"), FS_ALIAS("Confidence32f", "gray32f"),
    FS_ALIAS("Data8", "gray8"), FS_ALIAS("Data16", "gray16"), FS_ALIAS("Data16s", "gray16s"),
    FS_ALIAS("Data32", "gray32"), FS_ALIAS("Data32s", "gray32s"), FS_ALIAS("Data32f", "gray32f"),

    BAYER("8", "gray8"), BAYER("10", "gray10"), BAYER("12", "gray12"), BAYER("14", "gray14"), BAYER("16", "gray16"),
    BAYER("10p", "Mono10p"), BAYER("12p", "Mono12p"), BAYER("14p", "Mono14p"),
    BAYER("10Packed", "Mono10Packed"), BAYER("12Packed", "Mono12Packed"),

    FS_EXACT("RGB8", "rgb24"), FS_EXACT("BGR8", "bgr24"), FS_ALIAS("RGBa8", "rgba"), FS_ALIAS("BGRa8", "bgra"),
    FS_ALIAS("RGB16", "rgb48"), FS_ALIAS("BGR16", "bgr48le"),
    FS_ALIAS("RGBa16", "rgba64le"), FS_ALIAS("BGRa16", "bgra64le"),
    /* The first colour named has the lowest bits, where ffmpeg's and V4L2's has the highest. */
    FS_ALIAS("RGB565p", "bgr565le"), FS_ALIAS("BGR565p", "rgb565le"),

    YCBCR(""), YCBCR("601_"), YCBCR("709_"), YCBCR("2020_"), FS_ALIAS("YCbCr8", "YUV3"),
    FS_ALIAS("YUV422_8", "yuyv"), FS_ALIAS("YUV422_8_UYVY", "uyvy"),
    FS_ALIAS("YCbCr420_8_YY_CbCr_Semiplanar", "nv12"), FS_ALIAS("YCbCr420_8_YY_CrCb_Semiplanar", "nv21"),
    FS_ALIAS("YCbCr422_8_YY_CbCr_Semiplanar", "nv16"), FS_ALIAS("YCbCr422_8_YY_CrCb_Semiplanar", "nv61"),

    /* GigE Vision 1, where a colour format is "packed" if it is not planar. */
    FS_ALIAS("RGB8Packed", "rgb24"), FS_ALIAS("BGR8Packed", "bgr24"),
    FS_ALIAS("RGBA8Packed", "rgba"), FS_ALIAS("BGRA8Packed", "bgra"),
    FS_ALIAS("RGB10Packed", "RGB10"), FS_ALIAS("BGR10Packed", "BGR10"),
    FS_ALIAS("RGB12Packed", "RGB12"), FS_ALIAS("BGR12Packed", "BGR12"), FS_ALIAS("RGB16Packed", "rgb48"),
    FS_ALIAS("RGB565Packed", "bgr565le"), FS_ALIAS("BGR565Packed", "rgb565le"),
    FS_ALIAS("RGB8Planar", "RGB8_Planar"), FS_ALIAS("RGB10Planar", "RGB10_Planar"),
    FS_ALIAS("RGB12Planar", "RGB12_Planar"), FS_ALIAS("RGB16Planar", "RGB16_Planar"),
    FS_ALIAS("YUV422Packed", "uyvy"), FS_ALIAS("YUV422_YUYV_Packed", "yuyv"), FS_ALIAS("YUYVPacked", "yuyv"),
    FS_ALIAS("YUV444Packed", "YUV8_UYV"),
    {0},
};
// clang-format on

const struct fs_family fs_genicam_names = {"GenICam", aliases};
