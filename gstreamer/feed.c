#include "gstreamer/feed.h"

#include <string.h>

#include "gstreamer/memory.h"
#include "gstreamer/messages.h"
#include "gstreamer/pool.h"

#define LAST_REPLIES_MS 250 /* how long the end of the stream is held back without `wait` */

struct fs_gst_feed {
    GstElement *element;
    const struct fs_gst_switches *switches;
    struct fs_sender *sender;
    GstAllocator *allocator;
    atomic_bool flushing, failed;
    cJSON *alarms; /* the sender's thread has these */

    /* The streaming thread has the rest. */
    struct fs_gst_format format;
    char *bad_caps; /* why no frame can be measured, or NULL */
    char *said;     /* the last such reason that was posted */
    uint64_t next_number;
    uint64_t next_offset; /* GST_BUFFER_OFFSET_NONE if unknown */
};

/* A frame that awaits its reply. */
struct pending {
    struct fs_gst_hold hold;
    struct fs_gst_times times;
};

/* Only with `wait`, which promises that every frame is measured. */
static void fail(struct fs_gst_feed *feed, const char *text)
{
    if (!atomic_exchange(&feed->failed, true))
        GST_ELEMENT_ERROR(feed->element, STREAM, FAILED, ("%s", text), (NULL));
}

static void on_notice(void *context, enum fs_sender_notice notice, const char *text)
{
    struct fs_gst_feed *feed = context;
    char *valid = g_utf8_make_valid(text, -1); /* a socket's path is any bytes */
    if (notice == FS_SENDER_AWAY)
        GST_ELEMENT_WARNING(feed->element, RESOURCE, OPEN_WRITE, ("%s", valid), (NULL));
    else if (notice == FS_SENDER_BACK)
        GST_ELEMENT_INFO(feed->element, RESOURCE, OPEN_WRITE, ("%s", valid), (NULL));
    else if (notice == FS_SENDER_FAILED)
        GST_ELEMENT_WARNING(feed->element, STREAM, FAILED, ("%s", valid), (NULL));
    else if (feed->switches->wait)
        fail(feed, valid);
    else
        GST_ELEMENT_WARNING(feed->element, RESOURCE, SETTINGS, ("%s", valid), (NULL));
    g_free(valid);
}

static void on_reply(void *context, const struct fs_sender_reply *reply)
{
    struct fs_gst_feed *feed = context;
    const struct pending *pending = reply->frame->owner;
    if (feed->switches->post_messages)
        fs_gst_post_reply(feed->element, reply, &pending->times, &feed->alarms);
    /* A damaged picture has had the only answer there is. */
    if (feed->switches->wait && reply->code && strcmp(reply->code, "bad_frame") != 0)
        fail(feed, reply->message);
}

struct fs_gst_feed *fs_gst_feed_create(GstElement *element, const struct fs_gst_switches *switches,
                                       struct fs_sender_options options)
{
    struct fs_gst_feed *feed = g_new(struct fs_gst_feed, 1);
    *feed =
        (struct fs_gst_feed){.element = element, .switches = switches, .next_offset = GST_BUFFER_OFFSET_NONE};
    options.on_reply = on_reply;
    options.on_notice = on_notice;
    options.context = feed;
    feed->sender = fs_sender_create(&options);
    if (!feed->sender) {
        g_free(feed);
        return NULL;
    }
    feed->allocator = fs_gst_allocator_new(fs_sender_slots(feed->sender));
    feed->bad_caps = g_strdup("they have no caps");
    return feed;
}

struct fs_sender_counts fs_gst_feed_destroy(struct fs_gst_feed *feed)
{
    struct fs_sender_counts counts = fs_sender_destroy(feed->sender);
    gst_object_unref(feed->allocator);
    cJSON_Delete(feed->alarms);
    g_free(feed->bad_caps);
    g_free(feed->said);
    g_free(feed);
    return counts;
}

struct fs_sender *fs_gst_feed_sender(const struct fs_gst_feed *feed)
{
    return feed->sender;
}

void fs_gst_feed_set_flushing(struct fs_gst_feed *feed, bool flushing)
{
    feed->flushing = flushing;
    if (!flushing)
        feed->failed = false;
    fs_sender_interrupt(feed->sender, flushing);
}

void fs_gst_feed_set_caps(struct fs_gst_feed *feed, const GstCaps *caps)
{
    g_free(feed->bad_caps);
    feed->bad_caps = fs_gst_format_from_caps(&feed->format, caps);
}

void fs_gst_feed_offer_pool(struct fs_gst_feed *feed, GstQuery *query)
{
    GstCaps *caps;
    struct fs_gst_format format;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_caps_is_fixed(caps))
        return;
    char *obstacle = fs_gst_format_from_caps(&format, caps);
    /* A JPEG is cheap to copy, and has no size to promise. */
    if (!obstacle && format.kind != FS_GST_JPEG)
        fs_gst_offer_pool(query, feed->allocator, &format);
    g_free(obstacle);
}

void fs_gst_feed_start_segment(struct fs_gst_feed *feed)
{
    feed->next_offset = GST_BUFFER_OFFSET_NONE;
}

/* Where offsets count frames, as a camera's do, a gap in them is frames that were lost upstream. */
static uint64_t number_of(struct fs_gst_feed *feed, const GstBuffer *buffer)
{
    bool counts_frames = GST_BUFFER_OFFSET_IS_VALID(buffer) && buffer->offset_end == buffer->offset + 1;
    if (counts_frames && buffer->offset > feed->next_offset)
        feed->next_number += buffer->offset - feed->next_offset;
    feed->next_offset = counts_frames ? buffer->offset_end : GST_BUFFER_OFFSET_NONE;
    return feed->next_number++;
}

static struct fs_gst_times times_of(const GstBuffer *buffer, const GstSegment *segment)
{
    struct fs_gst_times times = {buffer->pts, buffer->duration, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE};
    if (segment->format == GST_FORMAT_TIME) {
        times.stream_time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, buffer->pts);
        times.running_time = gst_segment_to_running_time(segment, GST_FORMAT_TIME, buffer->pts);
    }
    return times;
}

static void release(void *owner)
{
    struct pending *pending = owner;
    fs_gst_hold_release(&pending->hold);
    g_free(pending);
}

/* Returns NULL, or why it could not. */
static char *submit(struct fs_gst_feed *feed, GstBuffer *buffer, const GstSegment *segment, uint64_t number)
{
    struct fs_sender_frame frame = {.number = number, .release = release};
    struct pending pending = {.times = times_of(buffer, segment)};
    size_t skipped;
    char *obstacle = fs_gst_layout_of(&feed->format, buffer, &frame.layout, &skipped);
    if (obstacle)
        return obstacle;
    if (!fs_gst_hold_take(&pending.hold, buffer, feed->allocator))
        return g_strdup("they can't be copied to shared memory");

    frame.pixels = pending.hold.bytes + skipped;
    frame.size = gst_buffer_get_size(buffer) - skipped;
    frame.timed = GST_CLOCK_TIME_IS_VALID(pending.times.stream_time);
    frame.captured_us = (int64_t)GST_TIME_AS_USECONDS(pending.times.stream_time);
    frame.owner = g_memdup2(&pending, sizeof pending);
    fs_sender_submit(feed->sender, &frame);
    return NULL;
}

static void report(struct fs_gst_feed *feed, const char *obstacle, bool wait)
{
    if (!wait && g_strcmp0(obstacle, feed->said) == 0)
        return;
    g_free(feed->said);
    feed->said = g_strdup(obstacle);
    char *text = g_strconcat("frames are not measured, because ", obstacle, NULL);
    if (wait)
        fail(feed, text);
    else
        GST_ELEMENT_WARNING(feed->element, STREAM, FORMAT, ("%s", text), (NULL));
    g_free(text);
}

GstFlowReturn fs_gst_feed_buffer(struct fs_gst_feed *feed, GstBuffer *buffer, const GstSegment *segment)
{
    if (gst_buffer_get_size(buffer) == 0) /* a gap, not a frame */
        return GST_FLOW_OK;
    bool wait = feed->switches->wait;
    uint64_t number = number_of(feed, buffer);
    bool admitted = !feed->bad_caps && fs_sender_admit(feed->sender, wait);
    char *obstacle = admitted ? submit(feed, buffer, segment, number) : g_strdup(feed->bad_caps);
    if (!admitted || obstacle)
        fs_sender_skip(feed->sender, number);

    if (obstacle)
        report(feed, obstacle, wait);
    else if (wait && !admitted && feed->flushing)
        return GST_FLOW_FLUSHING;
    else if (wait && !admitted)
        report(feed, "framestatd refused the settings", wait);
    g_free(obstacle);
    return wait && feed->failed ? GST_FLOW_ERROR : GST_FLOW_OK;
}

void fs_gst_feed_end(struct fs_gst_feed *feed)
{
    fs_sender_drain(feed->sender, feed->switches->wait ? -1 : LAST_REPLIES_MS);
}
