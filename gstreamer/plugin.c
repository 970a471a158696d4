#include "gstreamer/element.h"

#define PACKAGE "framestat"

static gboolean register_elements(GstPlugin *plugin)
{
    return GST_ELEMENT_REGISTER(framestat, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, framestat, "Measures video with framestatd",
                  register_elements, FS_VERSION, GST_LICENSE_UNKNOWN, PACKAGE, "Unknown package origin")
