/* Leads the libraries' words to the log, without passwords. */
#pragma once

#include <gst/gst.h>

/* For GLib's warnings and $GST_DEBUG. Call it before gst_init. */
void fs_messages_redirect(void);

/* Logs a library's text about a camera. */
void fs_messages_log(int priority, const char *camera, const char *text);

/* The text of an error, warning or information on a bus, with its detail. Free it with g_free. */
char *fs_messages_text(GstMessage *message);
