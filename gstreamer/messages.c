#include "gstreamer/messages.h"

#include <string.h>

static void post(GstElement *element, GstStructure *fields, uint64_t number, const struct fs_gst_times *times)
{
    // clang-format off
    gst_structure_set(fields,
                      "number", G_TYPE_UINT64, number,
                      "timestamp", G_TYPE_UINT64, times->timestamp,
                      "duration", G_TYPE_UINT64, times->duration,
                      "stream-time", G_TYPE_UINT64, times->stream_time,
                      "running-time", G_TYPE_UINT64, times->running_time, NULL);
    // clang-format on
    gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), fields));
}

/* A line may hold thousands of numbers, so only this list is parsed. Quotes inside a string are escaped, and
 * a region of that name is no list, so nothing else can match. Quotes are few, and quicker to find than with
 * strstr(). */
static cJSON *active_alarms(const char *line)
{
    const char *key = ",\"alarms\":[";
    for (const char *quote = strchr(line + 1, '"'); quote; quote = strchr(quote + 1, '"'))
        if (strncmp(quote - 1, key, strlen(key)) == 0)
            return cJSON_ParseWithOpts(strchr(quote, '['), NULL, false);
    return NULL;
}

static bool has(const cJSON *names, const cJSON *wanted)
{
    const cJSON *name;
    cJSON_ArrayForEach (name, names)
        if (cJSON_Compare(name, wanted, true))
            return true;
    return false;
}

static void post_alarms(GstElement *element, const cJSON *names, const cJSON *unless, gboolean active,
                        uint64_t number, const struct fs_gst_times *times)
{
    const cJSON *name;
    cJSON_ArrayForEach (name, names)
        if (!has(unless, name))
            post(element,
                 gst_structure_new("framestat-alarm", "name", G_TYPE_STRING, name->valuestring, "active",
                                   G_TYPE_BOOLEAN, active, NULL),
                 number, times);
}

void fs_gst_post_reply(GstElement *element, const struct fs_sender_reply *reply,
                       const struct fs_gst_times *times, cJSON **alarms)
{
    uint64_t number = reply->frame->number;
    if (!reply->code) {
        cJSON *active = active_alarms(reply->line);
        post_alarms(element, *alarms, active, FALSE, number, times);
        post_alarms(element, active, *alarms, TRUE, number, times);
        cJSON_Delete(*alarms);
        *alarms = active;
    }
    /* Set in place, because GStreamer's check for UTF-8 would be most of a long line's cost. */
    GstStructure *fields = gst_structure_new("framestat", "json", G_TYPE_STRING, "", NULL);
    g_value_set_string((GValue *)gst_structure_get_value(fields, "json"), reply->line);
    post(element, fields, number, times);
}
