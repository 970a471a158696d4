/* The daemon's lines as bus messages. */
#pragma once

#include <cJSON.h>
#include <gst/gst.h>

#include "sender/frame.h"

struct fs_gst_times {
    GstClockTime timestamp, duration, stream_time, running_time;
};

/* Posts a message for each alarm that the line changes, and then the line. `alarms` holds the active names
 * between calls: NULL at first, and in the end for cJSON_Delete(). */
void fs_gst_post_reply(GstElement *element, const struct fs_sender_reply *reply,
                       const struct fs_gst_times *times, cJSON **alarms);
