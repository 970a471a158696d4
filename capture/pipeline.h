/* RTSP, HTTP, V4L2 and descriptions, through GStreamer:
 *
 *     source -> [decodebin] -> clocksync -> [videoconvert] -> outlet */
#pragma once

#include "capture/attempt.h"

extern const struct fs_source fs_pipeline;

/* Whether the source's elements exist and fit together. It opens nothing. */
bool fs_pipeline_check(const struct fs_entry *entry, GError **error);
