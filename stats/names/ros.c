/* The encodings of ROS's sensor_msgs/image_encodings.h, and OpenCV's types, which it borrows. */
#include "stats/names/family.h"

// clang-format off
#define BAYER(depth, main) \
    FS_MOSAICS("bayer_rggb" depth, "bayer_bggr" depth, "bayer_grbg" depth, "bayer_gbrg" depth, main)
#define ONE_CHANNEL(prefix, suffix) \
    FS_ALIAS(prefix "8U" suffix, "gray8"), FS_ALIAS(prefix "16U" suffix, "gray16"), \
    FS_ALIAS(prefix "16S" suffix, "gray16s"), FS_ALIAS(prefix "32S" suffix, "gray32s"), \
    FS_ALIAS(prefix "32F" suffix, "gray32f")

static const struct fs_alias ros[] = {
    FS_ALIAS("mono8", "gray8"), FS_ALIAS("mono16", "gray16"), ONE_CHANNEL("", "C1"),
    BAYER("8", "gray8"), BAYER("16", "gray16"),
    FS_ALIAS("rgb8", "rgb24"), FS_ALIAS("bgr8", "bgr24"), FS_ALIAS("rgba8", "rgba"), FS_ALIAS("bgra8", "bgra"),
    FS_ALIAS("rgb16", "rgb48"), FS_ALIAS("bgr16", "bgr48le"),
    FS_ALIAS("rgba16", "rgba64le"), FS_ALIAS("bgra16", "bgra64le"),
    FS_ALIAS("yuv422", "uyvy"), FS_ALIAS("yuv422_yuy2", "yuyv"),
    {0},
};

static const struct fs_alias opencv[] = {ONE_CHANNEL("CV_", "C1"), ONE_CHANNEL("CV_", ""), {0}};
// clang-format on

const struct fs_family fs_ros_names = {"ROS", ros}, fs_opencv_names = {"OpenCV", opencv};
