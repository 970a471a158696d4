/* The element's answer to upstream's allocation query. */
#pragma once

#include "gstreamer/layout.h"

/* Adds a pool to downstream's answer, unless downstream has memory of its own to offer. */
void fs_gst_offer_pool(GstQuery *query, GstAllocator *allocator, const struct fs_gst_format *format);
