/* From GStreamer's caps and metas to a frame's header. */
#pragma once

#include <gst/video/video.h>

#include "sender/frame.h"

/* What the caps say about each buffer. */
struct fs_gst_format {
    enum { FS_GST_RAW, FS_GST_BAYER, FS_GST_JPEG } kind;
    struct fs_sender_layout layout; /* of a buffer without metas */
    GstVideoInfo info;              /* of raw video */
    size_t pixel_bytes;             /* of Bayer */
    size_t size;                    /* 0 for JPEG */
};

/* The caps that can be measured. */
GstCaps *fs_gst_measurable_caps(void);

/* These return NULL, or why the frames can't be measured, for g_free(). */
char *fs_gst_format_from_caps(struct fs_gst_format *format, const GstCaps *caps);

/* The frame starts `skipped` bytes into the buffer. */
char *fs_gst_layout_of(const struct fs_gst_format *format, GstBuffer *buffer, struct fs_sender_layout *layout,
                       size_t *skipped);
