/* The element `framestat`. docs/gstreamer.md describes it. */
#pragma once

#include <gst/gst.h>

/* For a program that links the element in: GST_ELEMENT_REGISTER(framestat, NULL), after gst_init(). */
GST_ELEMENT_REGISTER_DECLARE(framestat);
