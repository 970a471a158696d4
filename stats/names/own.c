/* Short names that belong to no tool, or to several. */
#include "stats/names/family.h"

// clang-format off
static const struct fs_alias aliases[] = {
    FS_ALIAS("gray", "gray8"), FS_ALIAS("grey", "gray8"),
    FS_ALIAS("Int16", "gray16s"), FS_ALIAS("UInt32", "gray32"), FS_ALIAS("Int32", "gray32s"),
    FS_ALIAS("rgb", "rgb24"), FS_ALIAS("bgr", "bgr24"),
    FS_ALIAS("jpeg", "jpeg"), FS_ALIAS("mjpeg", "jpeg"),
    {0},
};
// clang-format on

const struct fs_family fs_own_names = {"framestat", aliases};
