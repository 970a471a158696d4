/* bench_element SOCKET FORMAT DEPTH FRAMES SECONDS POST_MESSAGES
 *
 * Prints the frames a second that the element measures at 1080p. As in `framestat bench`, FRAMES buffers are
 * filled with noise once and sent in turn, and a second of warm-up doesn't count. */
#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <stdint.h>
#include <stdio.h>

#include "gstreamer/element.h"

static GstBusSyncReply drop(GstBus *bus, GstMessage *message, void *unused)
{
    (void)bus, (void)unused;
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static GstBufferPool *offered_pool(GstHarness *harness)
{
    GstBufferPool *pool = NULL;
    GstQuery *query = gst_query_new_allocation(gst_pad_get_current_caps(harness->srcpad), TRUE);
    if (gst_pad_peer_query(harness->srcpad, query))
        gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    if (!pool || !gst_buffer_pool_set_active(pool, TRUE))
        g_error("the element offered no pool");
    return pool;
}

static GstBuffer *noise(GstBufferPool *pool, uint64_t *seed)
{
    GstMapInfo map;
    GstBuffer *buffer;
    if (gst_buffer_pool_acquire_buffer(pool, &buffer, NULL) != GST_FLOW_OK ||
        !gst_buffer_map(buffer, &map, GST_MAP_WRITE))
        g_error("the element's pool gave no buffer");
    for (size_t i = 0; i < map.size; i++)
        map.data[i] = (*seed = *seed * 6364136223846793005 + 1) >> 56;
    gst_buffer_unmap(buffer, &map);
    return buffer;
}

static double rate(GstHarness *harness, GPtrArray *frames, double seconds)
{
    static unsigned next;
    uint64_t before, after, failed, missed;
    int64_t start = g_get_monotonic_time(), now;
    g_object_get(harness->element, "measured", &before, NULL);
    while ((now = g_get_monotonic_time()) < start + (int64_t)(seconds * 1e6))
        if (gst_harness_push(harness, gst_buffer_ref(frames->pdata[next++ % frames->len])) != GST_FLOW_OK)
            g_error("the element failed");
    g_object_get(harness->element, "measured", &after, "failed", &failed, "missed", &missed, NULL);
    if (failed || missed)
        g_error("frames were not measured");
    return (double)(after - before) * 1e6 / (double)(now - start);
}

int main(int argc, char **argv)
{
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    if (argc != 7 || !GST_ELEMENT_REGISTER(framestat, NULL))
        return 2;
    GstElement *element = gst_element_factory_make("framestat", NULL);
    g_object_set(element, "socket", argv[1], "wait", TRUE, NULL);
    gst_util_set_object_arg(G_OBJECT(element), "depth", argv[3]);
    gst_util_set_object_arg(G_OBJECT(element), "post-messages", argv[6]);
    GstBus *bus = gst_bus_new();
    gst_bus_set_sync_handler(bus, drop, NULL, NULL);
    gst_element_set_bus(element, bus);

    GstVideoInfo info;
    GstHarness *harness = gst_harness_new_with_element(element, "sink", "src");
    gst_video_info_set_format(&info, gst_video_format_from_string(argv[2]), 1920, 1080);
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(&info));
    gst_harness_set_drop_buffers(harness, TRUE);
    GstBufferPool *pool = offered_pool(harness);
    GPtrArray *frames = g_ptr_array_new();
    for (uint64_t seed = 1; frames->len < g_ascii_strtoull(argv[4], NULL, 10);)
        g_ptr_array_add(frames, noise(pool, &seed));

    rate(harness, frames, 1);
    printf("%.1f\n", rate(harness, frames, g_ascii_strtod(argv[5], NULL)));
    gst_harness_teardown(harness);
    return 0;
}
