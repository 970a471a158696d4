#include "capture/genicam.h"

#include "capture/device.h"
#include "capture/features.h"
#include "capture/messages.h"
#include "capture/numbering.h"
#include "sender/sender.h"

#include <syslog.h>

#define CAMERA_BUFFERS 8 /* that wait for the camera */
#define DEPTH 8          /* and the most that wait for the daemon */
#define POLL_TIME (G_TIME_SPAN_SECOND / 5)

struct outlet {
    char *name;
    struct fs_sender *sender;
    struct fs_numbering numbering;
    gint64 quiet_until; /* about incomplete frames */
};

struct acquisition {
    struct fs_attempt *attempt;
    struct fs_slots *slots;
    ArvStream *stream;
    size_t payload;
    char *format;
};

struct slot {
    struct fs_slots *slots;
    void *memory;
};

static void on_notice(void *outlet, enum fs_sender_notice notice, const char *text)
{
    fs_messages_log(notice == FS_SENDER_BACK ? LOG_INFO : LOG_WARNING, ((struct outlet *)outlet)->name, text);
}

static void close_outlet(void *context)
{
    struct outlet *outlet = context;
    if (outlet->sender)
        fs_sender_destroy(outlet->sender);
    g_free(outlet->name);
    g_free(outlet);
}

static void *open_outlet(const struct fs_entry *entry, const char *socket)
{
    struct outlet *outlet = g_new0(struct outlet, 1);
    outlet->name = g_strdup(entry->name);
    outlet->sender = fs_sender_create(&(struct fs_sender_options){.socket = socket,
                                                                  .stream = entry->name,
                                                                  .settings = entry->settings,
                                                                  .depth = DEPTH,
                                                                  .on_notice = on_notice,
                                                                  .context = outlet});
    if (!outlet->sender)
        g_clear_pointer(&outlet, close_outlet);
    return outlet;
}

static void configure_outlet(void *outlet, const struct fs_entry *entry)
{
    fs_sender_configure(((struct outlet *)outlet)->sender, entry->name, entry->settings);
}

static void free_slot(void *context)
{
    struct slot *slot = context;
    fs_slots_give_back(slot->slots, slot->memory);
    g_free(slot);
}

/* A buffer that goes to the daemon is replaced, not returned, so that it can outlast the stream. */
static void add_buffer(struct acquisition *acquisition)
{
    void *memory = fs_slots_take(acquisition->slots, acquisition->payload);
    if (!memory) {
        fs_attempt_fail(acquisition->attempt, "no shared memory for frames of %zu bytes",
                        acquisition->payload);
        return;
    }
    struct slot *slot = g_new(struct slot, 1);
    *slot = (struct slot){acquisition->slots, memory};
    arv_stream_push_buffer(acquisition->stream,
                           arv_buffer_new_full(acquisition->payload, memory, slot, free_slot));
}

static struct fs_sender_frame describe(ArvBuffer *buffer, const char *format)
{
    struct fs_sender_frame frame = {.layout = {.width = arv_buffer_get_image_width(buffer),
                                               .height = arv_buffer_get_image_height(buffer)},
                                    .timed = true,
                                    .captured_us = (int64_t)(arv_buffer_get_timestamp(buffer) / 1000),
                                    .release = g_object_unref,
                                    .owner = buffer};
    g_strlcpy(frame.layout.format, format, sizeof frame.layout.format);
    frame.pixels = arv_buffer_get_image_data(buffer, &frame.size);
    int row_padding = 0, end_padding = 0;
    arv_buffer_get_image_padding(buffer, &row_padding, &end_padding);
    if (row_padding > 0) {
        size_t bits = ARV_PIXEL_FORMAT_BIT_PER_PIXEL(arv_buffer_get_image_pixel_format(buffer));
        frame.layout.planes = 1;
        frame.layout.strides[0] = fs_ceil_div(frame.layout.width * bits, 8) + row_padding;
    }
    return frame;
}

/* Says whether the sender took the buffer. */
static bool send_frame(struct acquisition *acquisition, ArvBuffer *buffer)
{
    struct fs_sender_frame frame = describe(buffer, acquisition->format);
    bool wanted = fs_attempt_note_frame(acquisition->attempt), taken = false;
    struct outlet *outlet = fs_attempt_enter(acquisition->attempt);
    if (!outlet)
        return false;
    frame.number = fs_numbering_next(&outlet->numbering, arv_buffer_get_frame_id(buffer));
    if (!wanted)
        fs_numbering_leave_out(&outlet->numbering);
    else if ((taken = fs_sender_admit(outlet->sender, false)))
        fs_sender_submit(outlet->sender, &frame);
    else
        fs_sender_skip(outlet->sender, frame.number);
    fs_attempt_leave(acquisition->attempt);
    return taken;
}

static bool holds_image(ArvBuffer *buffer)
{
    ArvBufferPayloadType type = arv_buffer_get_payload_type(buffer);
    return type == ARV_BUFFER_PAYLOAD_TYPE_IMAGE || type == ARV_BUFFER_PAYLOAD_TYPE_EXTENDED_CHUNK_DATA ||
           type == ARV_BUFFER_PAYLOAD_TYPE_MULTIPART;
}

/* Such a frame may lack even its number. The next whole one shows it as missed. */
static void note_incomplete(struct fs_attempt *attempt)
{
    struct outlet *outlet = fs_attempt_enter(attempt);
    if (!outlet)
        return;
    gint64 now = g_get_monotonic_time();
    if (now >= outlet->quiet_until)
        fs_messages_log(LOG_WARNING, outlet->name, "a frame came incomplete; such frames count as missed");
    outlet->quiet_until = now + G_TIME_SPAN_HOUR;
    fs_attempt_leave(attempt);
}

static void receive(struct acquisition *acquisition)
{
    while (!fs_attempt_is_over(acquisition->attempt)) {
        ArvBuffer *buffer = arv_stream_timeout_pop_buffer(acquisition->stream, POLL_TIME);
        if (!buffer)
            continue;
        if (arv_buffer_get_status(buffer) != ARV_BUFFER_STATUS_SUCCESS) {
            note_incomplete(acquisition->attempt);
        } else if (!holds_image(buffer)) {
            fs_attempt_fail(acquisition->attempt,
                            "the camera sends no plain images; turn ChunkModeActive off");
        } else if (send_frame(acquisition, buffer)) {
            add_buffer(acquisition);
            continue;
        }
        arv_stream_push_buffer(acquisition->stream, buffer);
    }
}

/* A trigger may never come. Then only the heartbeat tells that the camera has gone. */
static double default_timeout(ArvCamera *camera, double usual)
{
    if (fs_features_triggered(camera))
        return 0;
    double rate = arv_camera_get_frame_rate(camera, NULL);
    return usual + MAX(rate > 0 ? 1 / rate : 0, arv_camera_get_exposure_time(camera, NULL) / G_USEC_PER_SEC);
}

/* The daemon knows GenICam's names, but for two that mean other layouts elsewhere. */
static char *format_name(const char *name)
{
    return g_strdup(g_strcmp0(name, "RGB16") == 0   ? "rgb48"
                    : g_strcmp0(name, "BGR16") == 0 ? "bgr48le"
                                                    : name);
}

static bool prepare(struct acquisition *acquisition, ArvCamera *camera, const struct fs_entry *entry,
                    GError **error)
{
    bool gige = arv_camera_is_gv_device(camera);
    if (gige && !arv_gv_device_is_controller(ARV_GV_DEVICE(arv_camera_get_device(camera)))) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_BUSY, "another program controls the camera");
        return false;
    }
    /* One that was left running refuses most features. Not every camera has these two. */
    arv_camera_stop_acquisition(camera, NULL);
    arv_camera_set_acquisition_mode(camera, ARV_ACQUISITION_MODE_CONTINUOUS, NULL);
    if (!fs_features_set(camera, entry->features, error) ||
        !(acquisition->format = format_name(arv_camera_get_pixel_format_as_string(camera, error))) ||
        !(acquisition->payload = arv_camera_get_payload(camera, error)))
        return false;
    if (!entry->timeout_given)
        fs_attempt_set_timeout(acquisition->attempt, default_timeout(camera, entry->timeout));
    if (gige) /* A packet socket needs a privilege, and takes 32 MiB. */
        arv_camera_gv_set_stream_options(camera, ARV_GV_STREAM_OPTION_PACKET_SOCKET_DISABLED);
    if (!(acquisition->stream = arv_camera_create_stream(camera, NULL, NULL, error)))
        return false;
    if (gige) /* A frame comes as one burst. The kernel grants up to net.core.rmem_max. */
        g_object_set(acquisition->stream, "socket-buffer", ARV_GV_STREAM_SOCKET_BUFFER_FIXED,
                     "socket-buffer-size", (int)CLAMP(2 * acquisition->payload, FS_MIB, FS_GIB), NULL);
    for (unsigned i = 0; i < CAMERA_BUFFERS; i++)
        add_buffer(acquisition);
    arv_camera_start_acquisition(camera, error);
    return !*error;
}

static void on_control_lost(ArvDevice *device G_GNUC_UNUSED, struct fs_attempt *attempt)
{
    fs_attempt_fail(attempt, "the camera no longer answers, or has restarted");
}

static void run_camera(struct fs_attempt *attempt, const struct fs_entry *entry)
{
    struct outlet *outlet = fs_attempt_enter(attempt);
    if (!outlet)
        return;
    struct acquisition acquisition = {.attempt = attempt,
                                      .slots = fs_slots_ref(fs_sender_slots(outlet->sender))};
    outlet->numbering.counting = false;
    fs_attempt_leave(attempt);

    g_autoptr(GError) error = NULL;
    g_autoptr(ArvCamera) camera = fs_device_open(entry->source + sizeof FS_GENICAM_PREFIX - 1, &error);
    if (camera)
        g_signal_connect(arv_camera_get_device(camera), "control-lost", G_CALLBACK(on_control_lost), attempt);
    if (camera && !fs_attempt_is_over(attempt) && prepare(&acquisition, camera, entry, &error)) {
        receive(&acquisition);
        arv_camera_stop_acquisition(camera, NULL);
    }
    fs_attempt_fail(attempt, "%s", error ? error->message : "the camera did not start");
    g_clear_object(&acquisition.stream);
    g_free(acquisition.format);
    fs_slots_unref(acquisition.slots);
}

const struct fs_source fs_genicam = {
    .open = open_outlet, .configure = configure_outlet, .run = run_camera, .close = close_outlet};
