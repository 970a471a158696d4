#include "capture/outlet.h"

#include "capture/messages.h"
#include "gstreamer/layout.h"

#include <syslog.h>

struct outlet {
    GstElement *pipeline, *element;
    GstPad *input;
};

static GstBusSyncReply on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, void *name)
{
    GstMessageType type = GST_MESSAGE_TYPE(message);
    if (type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING || type == GST_MESSAGE_INFO) {
        g_autofree char *text = fs_messages_text(message);
        fs_messages_log(type == GST_MESSAGE_INFO ? LOG_INFO : LOG_WARNING, name, text);
    }
    gst_message_unref(message);
    return GST_BUS_DROP;
}

void *fs_outlet_open(const struct fs_entry *entry, const char *socket)
{
    struct outlet *outlet = g_new(struct outlet, 1);
    outlet->pipeline =
        gst_parse_launch("capsfilter name=filter ! framestat name=element post-messages=false ! "
                         "fakesink sync=false async=false enable-last-sample=false",
                         NULL);
    outlet->element = gst_bin_get_by_name(GST_BIN(outlet->pipeline), "element");
    /* The element itself lets pass what it can't measure, and then nothing would be converted. */
    g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(outlet->pipeline), "filter");
    g_autoptr(GstCaps) measurable = fs_gst_measurable_caps();
    g_object_set(filter, "caps", measurable, NULL);
    outlet->input = gst_element_get_static_pad(filter, "sink");
    g_object_set(outlet->element, "socket", socket, "stream", entry->name, "settings", entry->settings, NULL);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(outlet->pipeline), on_message, g_strdup(entry->name), g_free);
    if (gst_element_set_state(outlet->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return outlet;
    fs_outlet_close(outlet);
    return NULL;
}

void fs_outlet_configure(void *context, const struct fs_entry *entry)
{
    g_object_set(((struct outlet *)context)->element, "settings", entry->settings, NULL);
}

void fs_outlet_link(void *context, GstPad *pad)
{
    gst_pad_link_full(pad, ((struct outlet *)context)->input, GST_PAD_LINK_CHECK_NO_RECONFIGURE);
}

void fs_outlet_unlink(void *context)
{
    GstPad *input = ((struct outlet *)context)->input;
    g_autoptr(GstPad) peer = gst_pad_get_peer(input);
    if (peer)
        gst_pad_unlink(peer, input);
}

void fs_outlet_close(void *context)
{
    struct outlet *outlet = context;
    gst_element_set_state(outlet->pipeline, GST_STATE_NULL);
    gst_object_unref(outlet->input);
    gst_object_unref(outlet->element);
    gst_object_unref(outlet->pipeline);
    g_free(outlet);
}

gboolean fs_outlet_takes(const GstCaps *caps)
{
    g_autoptr(GstCaps) measurable = fs_gst_measurable_caps();
    return gst_caps_can_intersect(caps, measurable);
}
