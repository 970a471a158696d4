/* The element's work from READY on: it feeds buffers to a sender, and reports to the bus what comes back. */
#pragma once

#include <stdatomic.h>

#include "gstreamer/layout.h"
#include "sender/sender.h"

/* Properties that any thread may change at any time. */
struct fs_gst_switches {
    atomic_bool wait, post_messages;
};

struct fs_gst_feed;

/* The element and the switches outlive it. It fills in the callbacks of `options`. NULL if resources ran out.
 */
struct fs_gst_feed *fs_gst_feed_create(GstElement *element, const struct fs_gst_switches *switches,
                                       struct fs_sender_options options);
struct fs_sender_counts fs_gst_feed_destroy(struct fs_gst_feed *feed);
struct fs_sender *fs_gst_feed_sender(const struct fs_gst_feed *feed);

/* Any thread may begin a flush, which ends every wait. */
void fs_gst_feed_set_flushing(struct fs_gst_feed *feed, bool flushing);

/* These are for the streaming thread. */
void fs_gst_feed_set_caps(struct fs_gst_feed *feed, const GstCaps *caps);
void fs_gst_feed_offer_pool(struct fs_gst_feed *feed, GstQuery *query);
void fs_gst_feed_start_segment(struct fs_gst_feed *feed);
GstFlowReturn fs_gst_feed_buffer(struct fs_gst_feed *feed, GstBuffer *buffer, const GstSegment *segment);
void fs_gst_feed_end(struct fs_gst_feed *feed);
