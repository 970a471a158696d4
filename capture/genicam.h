/* GigE Vision and USB3 Vision cameras, through Aravis, which writes each frame straight into shared memory.
 */
#pragma once

#include "capture/attempt.h"

extern const struct fs_source fs_genicam;
