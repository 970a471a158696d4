/* A sender's slots as GStreamer's memory. */
#pragma once

#include <gst/gst.h>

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

/* Copies the bytes into a slot unless they are the allocator's. Other elements' memory is never held, since a
 * source may have only a few buffers. False if they can't be read, or memory ran out. */
bool fs_gst_hold_take(struct fs_gst_hold *hold, GstBuffer *buffer, GstAllocator *allocator);
void fs_gst_hold_release(struct fs_gst_hold *hold);
