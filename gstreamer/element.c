#include "gstreamer/element.h"

#include <gst/base/gstbasetransform.h>

#include "gstreamer/feed.h"

#define DEFAULT_DEPTH 8
#define MOST_DEPTH 1024

G_DECLARE_FINAL_TYPE(GstFramestat, gst_framestat, GST, FRAMESTAT, GstBaseTransform)

struct _GstFramestat { // NOLINT(bugprone-reserved-identifier): GObject's name
    GstBaseTransform parent;
    struct fs_gst_switches switches;

    /* The object's lock guards these. `feed` lasts from READY to NULL, so streaming needs no lock for it. */
    char *socket, *stream, *settings;
    unsigned depth;
    struct fs_gst_feed *feed;
    struct fs_sender_counts last_counts;
};

G_DEFINE_TYPE(GstFramestat, gst_framestat, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(framestat, "framestat", GST_RANK_NONE, gst_framestat_get_type())

enum { SOCKET = 1, STREAM, SETTINGS, WAIT, POST_MESSAGES, DEPTH, MEASURED, FAILED, MISSED, PROPERTIES };

static GstCaps *measurable_caps;

static void replace(char **text, const GValue *value)
{
    g_free(*text);
    *text = g_value_dup_string(value);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstFramestat *self = GST_FRAMESTAT(object);
    GST_OBJECT_LOCK(self);
    switch (id) {
    case SOCKET:
        replace(&self->socket, value);
        break;
    case STREAM:
    case SETTINGS:
        replace(id == STREAM ? &self->stream : &self->settings, value);
        if (self->feed)
            fs_sender_configure(fs_gst_feed_sender(self->feed), self->stream, self->settings);
        break;
    case WAIT:
        self->switches.wait = g_value_get_boolean(value);
        break;
    case POST_MESSAGES:
        self->switches.post_messages = g_value_get_boolean(value);
        break;
    case DEPTH:
        self->depth = g_value_get_uint(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstFramestat *self = GST_FRAMESTAT(object);
    GST_OBJECT_LOCK(self);
    struct fs_sender_counts counts =
        self->feed ? fs_sender_counts(fs_gst_feed_sender(self->feed)) : self->last_counts;
    switch (id) {
    case SOCKET:
    case STREAM:
    case SETTINGS:
        g_value_set_string(value, id == SOCKET ? self->socket : id == STREAM ? self->stream : self->settings);
        break;
    case WAIT:
    case POST_MESSAGES:
        g_value_set_boolean(value, id == WAIT ? self->switches.wait : self->switches.post_messages);
        break;
    case DEPTH:
        g_value_set_uint(value, self->depth);
        break;
    case MEASURED:
    case FAILED:
    case MISSED:
        g_value_set_uint64(value, id == MEASURED ? counts.measured
                                  : id == FAILED ? counts.failed
                                                 : counts.missed);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
    GST_OBJECT_UNLOCK(self);
}

static bool open_feed(GstFramestat *self)
{
    GST_OBJECT_LOCK(self);
    struct fs_sender_options options = {
        .socket = self->socket, .stream = self->stream, .settings = self->settings, .depth = self->depth};
    self->feed = fs_gst_feed_create(GST_ELEMENT(self), &self->switches, options);
    GST_OBJECT_UNLOCK(self);
    if (!self->feed)
        GST_ELEMENT_ERROR(self, RESOURCE, FAILED, ("out of memory, descriptors or threads"), (NULL));
    return self->feed;
}

/* The sender's thread takes the object's lock to post, so it is joined without it. */
static void close_feed(GstFramestat *self)
{
    GST_OBJECT_LOCK(self);
    struct fs_gst_feed *feed = g_steal_pointer(&self->feed);
    self->last_counts = fs_sender_counts(fs_gst_feed_sender(feed));
    GST_OBJECT_UNLOCK(self);
    struct fs_sender_counts counts = fs_gst_feed_destroy(feed);
    GST_OBJECT_LOCK(self);
    self->last_counts = counts;
    GST_OBJECT_UNLOCK(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstFramestat *self = GST_FRAMESTAT(element);
    if (change == GST_STATE_CHANGE_NULL_TO_READY && !open_feed(self))
        return GST_STATE_CHANGE_FAILURE;
    /* Stopping the pads waits for the streaming thread, which may be waiting for the daemon. */
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED || change == GST_STATE_CHANGE_PAUSED_TO_READY)
        fs_gst_feed_set_flushing(self->feed, change == GST_STATE_CHANGE_PAUSED_TO_READY);
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_framestat_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_READY_TO_NULL)
        close_feed(self);
    return result;
}

/* Anything passes, but an upstream element that has the choice should pick what can be measured. */
static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter)
{
    (void)transform;
    GstCaps *allowed =
        filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST) : gst_caps_ref(caps);
    if (direction == GST_PAD_SINK || gst_caps_is_fixed(allowed))
        return allowed;
    return gst_caps_merge(gst_caps_intersect_full(allowed, measurable_caps, GST_CAPS_INTERSECT_FIRST),
                          allowed);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in, GstCaps *out)
{
    (void)out;
    fs_gst_feed_set_caps(GST_FRAMESTAT(transform)->feed, in);
    return TRUE;
}

static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    /* This asks downstream, where many elements have no answer. */
    gboolean answered =
        GST_BASE_TRANSFORM_CLASS(gst_framestat_parent_class)->propose_allocation(transform, decided, query);
    fs_gst_feed_offer_pool(GST_FRAMESTAT(transform)->feed, query);
    return answered || gst_query_get_n_allocation_pools(query);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    struct fs_gst_feed *feed = GST_FRAMESTAT(transform)->feed;
    GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP)
        fs_gst_feed_set_flushing(feed, type == GST_EVENT_FLUSH_START);
    else if (type == GST_EVENT_SEGMENT)
        fs_gst_feed_start_segment(feed);
    else if (type == GST_EVENT_EOS)
        fs_gst_feed_end(feed);
    return GST_BASE_TRANSFORM_CLASS(gst_framestat_parent_class)->sink_event(transform, event);
}

static GstFlowReturn transform_ip(GstBaseTransform *transform, GstBuffer *buffer)
{
    return fs_gst_feed_buffer(GST_FRAMESTAT(transform)->feed, buffer, &transform->segment);
}

/* A program that drops its pipeline in READY must not be left with the sender's thread. */
static void dispose(GObject *object)
{
    if (GST_FRAMESTAT(object)->feed)
        close_feed(GST_FRAMESTAT(object));
    G_OBJECT_CLASS(gst_framestat_parent_class)->dispose(object);
}

static void finalize(GObject *object)
{
    GstFramestat *self = GST_FRAMESTAT(object);
    g_free(self->socket);
    g_free(self->stream);
    g_free(self->settings);
    G_OBJECT_CLASS(gst_framestat_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *class)
{
    GParamFlags fixed = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS, live = fixed | GST_PARAM_MUTABLE_PLAYING;
    GParamFlags count = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;
    GParamSpec *specs[PROPERTIES] = {
        [SOCKET] = g_param_spec_string("socket", "Socket",
                                       "The daemon's socket; by default $FRAMESTAT_SOCKET, or the service's",
                                       NULL, fixed),
        [STREAM] = g_param_spec_string("stream", "Stream", "The stream's name", NULL, live),
        [SETTINGS] = g_param_spec_string("settings", "Settings", "The daemon's settings, as a JSON object",
                                         NULL, live),
        [WAIT] = g_param_spec_boolean("wait", "Wait", "Wait for the daemon, so that every frame is measured",
                                      FALSE, live),
        [POST_MESSAGES] = g_param_spec_boolean("post-messages", "Post messages",
                                               "Post results and alarms on the bus", TRUE, live),
        [DEPTH] = g_param_spec_uint("depth", "Depth", "The most frames that await their results", 1,
                                    MOST_DEPTH, DEFAULT_DEPTH, fixed),
        [MEASURED] = g_param_spec_uint64("measured", "Measured", "Frames that were measured", 0, G_MAXUINT64,
                                         0, count),
        [FAILED] =
            g_param_spec_uint64("failed", "Failed", "Frames that got an error", 0, G_MAXUINT64, 0, count),
        [MISSED] = g_param_spec_uint64("missed", "Missed", "Frames that were skipped, or lost upstream", 0,
                                       G_MAXUINT64, 0, count),
    };
    g_object_class_install_properties(class, PROPERTIES, specs);
}

static void gst_framestat_class_init(GstFramestatClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    object->set_property = set_property;
    object->get_property = get_property;
    object->dispose = dispose;
    object->finalize = finalize;
    install_properties(object);

    GstElementClass *element = GST_ELEMENT_CLASS(class);
    element->change_state = change_state;
    gst_element_class_set_static_metadata(element, "Frame statistics", "Filter/Analyzer/Video",
                                          "Passes video through, and has framestatd measure it", "framestat");
    GstCaps *caps = gst_caps_from_string("video/x-raw(ANY); video/x-bayer(ANY); image/jpeg(ANY)");
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(element,
                                       gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
    measurable_caps = fs_gst_measurable_caps();
    GST_MINI_OBJECT_FLAG_SET(measurable_caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(class);
    transform->transform_caps = transform_caps;
    transform->set_caps = set_caps;
    transform->propose_allocation = propose_allocation;
    transform->sink_event = sink_event;
    transform->transform_ip = transform_ip;
}

static void gst_framestat_init(GstFramestat *self)
{
    self->switches.post_messages = true;
    self->depth = DEFAULT_DEPTH;
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}
