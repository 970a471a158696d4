/* The element `hanging` passes buffers on, but hangs in one step for as long as a file exists:
 *
 *     videotestsrc ! hanging in="PAUSED->READY" while=/tmp/gate
 *
 * A step is a change of state, or "streaming". Each time it starts to hang, it adds a byte to the file. */
#include <gst/base/gstbasetransform.h>
#include <stdio.h>

typedef struct {
    GstBaseTransform parent;
    char *text[3]; /* by property */
} Hanging;

typedef struct {
    GstBaseTransformClass parent;
} HangingClass;

enum { STEP = 1, GATE };

G_DEFINE_TYPE(Hanging, hanging, GST_TYPE_BASE_TRANSFORM) // NOLINT(performance-no-int-to-ptr)

static void hang_in(Hanging *self, const char *step)
{
    FILE *gate = g_strcmp0(self->text[STEP], step) == 0 ? fopen(self->text[GATE], "r+e") : NULL;
    if (!gate)
        return;
    fseek(gate, 0, SEEK_END);
    fputc('.', gate);
    fclose(gate);
    while (g_file_test(self->text[GATE], G_FILE_TEST_EXISTS))
        g_usleep(G_USEC_PER_SEC / 10);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    hang_in((Hanging *)element, gst_state_change_get_name(change));
    return GST_ELEMENT_CLASS(hanging_parent_class)->change_state(element, change);
}

static GstFlowReturn transform(GstBaseTransform *element, GstBuffer *buffer G_GNUC_UNUSED)
{
    hang_in((Hanging *)element, "streaming");
    return GST_FLOW_OK;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec G_GNUC_UNUSED)
{
    ((Hanging *)object)->text[id] = (char *)g_intern_string(g_value_get_string(value));
}

static void hanging_class_init(HangingClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    object->set_property = set_property;
    g_object_class_install_property(object, STEP,
                                    g_param_spec_string("in", NULL, NULL, NULL, G_PARAM_WRITABLE));
    g_object_class_install_property(object, GATE,
                                    g_param_spec_string("while", NULL, NULL, NULL, G_PARAM_WRITABLE));
    gst_element_class_set_static_metadata(element, "Hanging", "Filter", "Hangs, for tests", "framestat");
    g_autoptr(GstCaps) any = gst_caps_new_any();
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, any));
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, any));
    element->change_state = change_state;
    class->parent.transform_ip = transform;
}

static void hanging_init(Hanging *self)
{
    gst_base_transform_set_passthrough(&self->parent, TRUE);
}

static gboolean register_element(GstPlugin *plugin)
{
    return gst_element_register(plugin, "hanging", GST_RANK_NONE, hanging_get_type());
}

#define PACKAGE "framestat"
GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, hanging, "Hangs, for tests", register_element,
                  FS_VERSION, GST_LICENSE_UNKNOWN, PACKAGE, PACKAGE)
