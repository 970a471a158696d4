#include "capture/pipeline.h"

#include "capture/messages.h"
#include "capture/outlet.h"
#include "capture/url.h"

#include <math.h>

#define SOURCE "framestat-source"
#define TAIL "framestat-tail"

struct run {
    struct fs_attempt *attempt;
    GstElement *pipeline, *pacer;
    gint has_video;
    guint64 left_out; /* for `rate` */
};

static gboolean is_video_stream(GstElement *source G_GNUC_UNUSED, unsigned index G_GNUC_UNUSED, GstCaps *caps)
{
    return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "video") == 0;
}

static void aim_at_url(GstElement *source, const struct fs_entry *entry)
{
    struct fs_url url;
    fs_url_split(&url, entry->source);
    g_object_set(source, "location", url.location, "user-id", url.user, "user-pw", url.password, NULL);
    if (entry->kind == FS_SOURCE_HTTP) {
        g_object_set(source, "timeout", (unsigned)ceil(entry->timeout), NULL);
    } else {
        g_signal_connect(source, "select-stream", G_CALLBACK(is_video_stream), NULL);
        g_object_set(source, "tcp-timeout", (guint64)(entry->timeout * G_USEC_PER_SEC), NULL);
        /* Over UDP, a lost packet spoils every picture up to the next key frame. */
        if (g_str_has_prefix(url.location, "rtsp:"))
            gst_util_set_object_arg(G_OBJECT(source), "protocols", "tcp");
    }
    fs_url_clear(&url);
}

/* The source, with an element named TAIL behind it. */
static GstElement *create_source(const struct fs_entry *entry, GError **error)
{
    static const char *const descriptions[] = {
        [FS_SOURCE_RTSP] = "rtspsrc latency=200 name=" SOURCE,
        [FS_SOURCE_HTTP] =
            "souphttpsrc is-live=true do-timestamp=true retries=0 blocksize=65536 name=" SOURCE,
        [FS_SOURCE_V4L2] = "v4l2src name=" SOURCE,
    };
    bool described = entry->kind == FS_SOURCE_DESCRIPTION;
    g_autofree char *text =
        g_strconcat(described ? entry->source : descriptions[entry->kind], " ! identity name=" TAIL, NULL);
    GstElement *pipeline = gst_parse_launch_full(text, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (pipeline && !described) {
        g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), SOURCE);
        if (entry->kind == FS_SOURCE_V4L2)
            g_object_set(source, "device", entry->source, NULL);
        else
            aim_at_url(source, entry);
    }
    return pipeline;
}

bool fs_pipeline_check(const struct fs_entry *entry, GError **error)
{
    g_autoptr(GstElement) pipeline = create_source(entry, error);
    return pipeline != NULL;
}

static GstElement *add(struct run *run, const char *factory)
{
    GstElement *element = gst_element_factory_make(factory, NULL);
    if (element)
        gst_bin_add(GST_BIN(run->pipeline), element);
    else
        fs_attempt_fail(run->attempt, "GStreamer has no element \"%s\"", factory);
    return element;
}

/* A file or a test pattern is played at its own speed. A camera sets the pace itself. */
static GstPadProbeReturn on_first_frame(GstPad *pad, GstPadProbeInfo *info G_GNUC_UNUSED, void *pacer)
{
    g_autoptr(GstQuery) query = gst_query_new_latency();
    gboolean live = false;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_latency(query, &live, NULL, NULL);
    g_object_set(pacer, "sync", !live, "sync-to-first", !live, NULL);
    return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn on_frame(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, void *context)
{
    struct run *run = context;
    if (!fs_attempt_note_frame(run->attempt)) {
        run->left_out++;
        return GST_PAD_PROBE_DROP;
    }
    /* The element counts gaps in a source's frame numbers as missed. */
    GstBuffer *buffer = info->data;
    if (run->left_out && GST_BUFFER_OFFSET_END(buffer) == GST_BUFFER_OFFSET(buffer) + 1) {
        info->data = buffer = gst_buffer_make_writable(buffer);
        GST_BUFFER_OFFSET(buffer) -= run->left_out;
        GST_BUFFER_OFFSET_END(buffer) -= run->left_out;
    }
    return GST_PAD_PROBE_OK;
}

/* The outlet plays on, whatever ends or flushes this pipeline. */
static GstPadProbeReturn on_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, void *attempt)
{
    GstEventType type = GST_EVENT_TYPE(info->data);
    if (type == GST_EVENT_EOS)
        fs_attempt_fail(attempt, "the stream ended");
    if (type != GST_EVENT_EOS && type != GST_EVENT_FLUSH_START && type != GST_EVENT_FLUSH_STOP)
        return GST_PAD_PROBE_OK;
    gst_event_unref(info->data);
    return GST_PAD_PROBE_HANDLED;
}

static void deliver(struct run *run, GstPad *video, bool convert)
{
    GstElement *last = convert ? add(run, "videoconvert") : run->pacer;
    if (!last)
        return;
    g_autoptr(GstPad) output = gst_element_get_static_pad(last, "src");
    void *outlet = fs_attempt_enter(run->attempt);
    if (!outlet)
        return;
    fs_outlet_link(outlet, output);
    fs_attempt_leave(run->attempt);
    if (convert) {
        gst_element_link_pads_full(run->pacer, "src", last, "sink", GST_PAD_LINK_CHECK_NOTHING);
        gst_element_sync_state_with_parent(last);
    }
    g_autoptr(GstPad) input = gst_element_get_static_pad(run->pacer, "sink");
    gst_pad_link_full(video, input, GST_PAD_LINK_CHECK_NOTHING);
}

static void on_decoded_pad(GstElement *decoder G_GNUC_UNUSED, GstPad *pad, struct run *run)
{
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
    g_autoptr(GstCaps) caps = current ? gst_caps_ref(current) : gst_pad_query_caps(pad, NULL);
    const char *type = gst_caps_get_size(caps) ? gst_structure_get_name(gst_caps_get_structure(caps, 0)) : "";
    if ((g_str_has_prefix(type, "video/") || g_str_has_prefix(type, "image/")) &&
        g_atomic_int_compare_and_exchange(&run->has_video, false, true))
        deliver(run, pad, !fs_outlet_takes(caps));
}

static gboolean needs_decoding(GstElement *decoder G_GNUC_UNUSED, GstPad *pad, GstCaps *caps, GstPad *tail)
{
    if (!gst_caps_get_size(caps))
        return true;
    const GstStructure *type = gst_caps_get_structure(caps, 0);
    if (!gst_structure_has_name(type, "image/jpeg"))
        return !gst_structure_has_name(type, "video/x-bayer") &&
               !g_str_has_prefix(gst_structure_get_name(type), "audio/");
    /* The daemon decodes whole JPEGs. Bytes that were only recognised as JPEG aren't cut into pictures. */
    g_autoptr(GstPad) origin = GST_IS_GHOST_PAD(pad) ? gst_ghost_pad_get_target(GST_GHOST_PAD(pad)) : NULL;
    GstObject *element = GST_OBJECT_PARENT(origin ? origin : pad);
    return element && g_str_equal(GST_OBJECT_NAME(element), "typefind") && !gst_pad_has_current_caps(tail);
}

static void on_decoder_part(GstBin *decoder G_GNUC_UNUSED, GstObject *part)
{
    static const char *const properties[][2] = {
        {"output-corrupt", "false"}, /* a patched-up picture would give wrong figures */
        {"max-threads", "1"},        /* each further one costs memory and delay */
        {"idct-method", "islow"},    /* as the daemon decodes JPEG */
        {"single-stream", "true"},   /* or MJPEG is held back for seconds, in case sound follows */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        gst_util_set_object_arg(G_OBJECT(part), properties[i][0], properties[i][1]);
}

static void add_decoder(struct run *run, GstPad *tail)
{
    GstElement *decoder = add(run, "decodebin");
    if (!decoder)
        return;
    g_signal_connect(decoder, "pad-added", G_CALLBACK(on_decoded_pad), run);
    g_signal_connect(decoder, "autoplug-continue", G_CALLBACK(needs_decoding), tail);
    g_signal_connect(decoder, "element-added", G_CALLBACK(on_decoder_part), NULL);
    gst_element_link(GST_PAD_PARENT(tail), decoder);
}

static void complete(struct run *run)
{
    if (!(run->pacer = add(run, "clocksync")))
        return;
    g_object_set(run->pacer, "sync", false, NULL);
    g_autoptr(GstPad) input = gst_element_get_static_pad(run->pacer, "sink");
    g_autoptr(GstPad) output = gst_element_get_static_pad(run->pacer, "src");
    gst_pad_add_probe(input, GST_PAD_PROBE_TYPE_BUFFER, on_first_frame, run->pacer, NULL);
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_BUFFER, on_frame, run, NULL);
    gst_pad_add_probe(output, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH, on_event,
                      run->attempt, NULL);

    g_autoptr(GstElement) tail = gst_bin_get_by_name(GST_BIN(run->pipeline), TAIL);
    g_autoptr(GstPad) video = gst_element_get_static_pad(tail, "src");
    g_autoptr(GstCaps) caps = gst_pad_query_caps(video, NULL);
    if (!gst_caps_is_any(caps) && fs_outlet_takes(caps))
        deliver(run, video, false);
    else
        add_decoder(run, video);
}

/* souphttpsrc gives no cause of its own for these. */
static bool is_http_failure(GstMessage *error)
{
    const GstStructure *details = NULL;
    int flow = GST_FLOW_OK;
    gst_message_parse_error_details(error, &details);
    return g_str_equal(G_OBJECT_TYPE_NAME(error->src), "GstSoupHTTPSrc") && details &&
           gst_structure_get_int(details, "flow-return", &flow) && flow == GST_FLOW_ERROR;
}

/* On the thread that posts, so that an error counts even while the attempt's own thread hangs. */
static GstBusSyncReply on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, void *attempt)
{
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
        g_autofree char *text = fs_messages_text(message);
        fs_attempt_fail(attempt, "%s",
                        is_http_failure(message) ? "cannot connect, or the connection broke" : text);
    }
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static void run_pipeline(struct fs_attempt *attempt, const struct fs_entry *entry)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline = create_source(entry, &error);
    if (!pipeline) {
        fs_attempt_fail(attempt, "%s", error->message);
        return;
    }
    struct run run = {.attempt = attempt, .pipeline = pipeline};
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), on_message, attempt, NULL);
    complete(&run);
    if (!fs_attempt_is_over(attempt) &&
        gst_element_set_state(pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
        fs_attempt_fail(attempt, "the source did not start");
    fs_attempt_await_end(attempt);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), NULL, NULL, NULL);
}

const struct fs_source fs_pipeline = {.open = fs_outlet_open,
                                      .configure = fs_outlet_configure,
                                      .run = run_pipeline,
                                      .cut_off = fs_outlet_unlink,
                                      .close = fs_outlet_close};
