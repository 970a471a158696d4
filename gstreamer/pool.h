/* Buffers in a sender's shared memory. */
#pragma once

#include <gst/gst.h>

#include "gstreamer/layout.h"
#include "sender/slots.h"

/* Keeps a frame's bytes unchanged while the daemon may read them. */
struct fs_gst_hold {
    const uint8_t *bytes;
    struct fs_slots *slots; /* if they are a copy */
    GstMemory *memory;
    GstBuffer *buffer;
};

/* It and its memory may outlive the sender. */
GstAllocator *fs_gst_allocator_new(struct fs_slots *slots);

/* Adds a pool to downstream's answer, unless downstream has memory of its own to offer. */
void fs_gst_offer_pool(GstQuery *query, GstAllocator *allocator, const struct fs_gst_format *format);

/* Copies the bytes into a slot unless they lie in one. Other elements' memory is never held, since a source
 * may have only a few buffers. False if they can't be read, or memory ran out. */
bool fs_gst_hold_take(struct fs_gst_hold *hold, GstBuffer *buffer, struct fs_slots *slots);
void fs_gst_hold_release(struct fs_gst_hold *hold);
