/* The element `framestat` in a pipeline of its own, which plays for as long as the camera is in the file.
 * Each attempt's pipeline is linked to it from outside, so none of them can take the connection down or hang
 * it. */
#pragma once

#include "capture/entry.h"

#include <gst/gst.h>

/* These are a `struct fs_source`'s. */
void *fs_outlet_open(const struct fs_entry *entry, const char *socket);
void fs_outlet_configure(void *context, const struct fs_entry *entry);
void fs_outlet_unlink(void *context);
void fs_outlet_close(void *context);

void fs_outlet_link(void *context, GstPad *pad);

/* Whether the element measures any of these. */
gboolean fs_outlet_takes(const GstCaps *caps);
