#include "capture/messages.h"

#include "capture/secrets.h"
#include "daemon/base/log.h"

#include <string.h>

void fs_messages_log(int priority, const char *camera, const char *text)
{
    g_autofree char *shown = fs_secrets_hide(text);
    fs_log(priority, "%s: %s", camera, shown);
}

static void on_glib_message(const char *domain, GLogLevelFlags level, const char *text,
                            void *unused G_GNUC_UNUSED)
{
    if (!(level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG)))
        fs_messages_log(LOG_WARNING, domain ? domain : "a library", text);
}

static void on_debug_line(GstDebugCategory *category, GstDebugLevel level, const char *file G_GNUC_UNUSED,
                          const char *function G_GNUC_UNUSED, int line G_GNUC_UNUSED,
                          GObject *object G_GNUC_UNUSED, GstDebugMessage *message, void *unused G_GNUC_UNUSED)
{
    /* No password can be found in a hex dump. */
    if (level <= gst_debug_category_get_threshold(category) && level < GST_LEVEL_MEMDUMP)
        fs_messages_log(LOG_DEBUG, gst_debug_category_get_name(category), gst_debug_message_get(message));
}

void fs_messages_redirect(void)
{
    g_log_set_default_handler(on_glib_message, NULL);
    gst_debug_remove_log_function(NULL);
    gst_debug_add_log_function(on_debug_line, NULL, NULL);
}

char *fs_messages_text(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *debug = NULL;
    gst_structure_get(gst_message_get_structure(message), "gerror", G_TYPE_ERROR, &error, "debug",
                      G_TYPE_STRING, &debug, NULL);
    /* The first line is a place in GStreamer's source. */
    char *detail = debug ? strchr(debug, '\n') : NULL;
    if (!detail || !*g_strstrip(detail))
        return g_strdup(error->message);
    return g_strdup_printf("%s (%s)", error->message, g_strdelimit(detail, "\n", ' '));
}
