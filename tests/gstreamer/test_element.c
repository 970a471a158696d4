/* The element between a harness's two pads: test_element FRAMESTATD. A hung daemon holds frames in flight for
 * as long as a test needs. */
#include <errno.h>
#include <framestat.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>

#include "gstreamer/element.h"
#include "rig.h"

#include <cmocka.h>

static int set_up_gray(void **state)
{
    rig_set_up(state);
    gst_harness_set_src_caps_str(rig.harness, GRAY);
    return 0;
}

/* So that the shared memory is attached, and the next frames are sent at once. */
static void measure_first_frame(void)
{
    rig_push(rig_shared_buffer(1, NULL));
    gst_buffer_unref(gst_harness_pull(rig.harness));
    rig_expect(0, 1);
    rig_await_count("measured", 1);
}

static void buffers_pass_unchanged_and_results_carry_their_times(void **state)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.start = 1000000;
    segment.time = 5000000;
    segment.base = 70;
    gst_harness_push_event(rig.harness, gst_event_new_segment(&segment));
    GstBuffer *buffer = rig_flat_buffer(9);
    GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
    buffer->pts = 3000000;
    buffer->duration = 40;
    assert_ptr_equal(gst_harness_push_and_pull(rig.harness, buffer), buffer);
    assert_ptr_equal(gst_buffer_peek_memory(buffer, 0), memory);
    gst_buffer_unref(buffer);

    GstMessage *message = rig_message(GST_MESSAGE_ELEMENT);
    GstStructure *expected = gst_structure_from_string(
        "framestat, number=(guint64)0, timestamp=(guint64)3000000, duration=(guint64)40, "
        "stream-time=(guint64)7000000, running-time=(guint64)2000070",
        NULL);
    assert_true(gst_structure_is_subset(gst_message_get_structure(message), expected));
    assert_non_null(strstr(gst_structure_get_string(gst_message_get_structure(message), "json"),
                           "\"captured\":0.007000,"));
    gst_structure_free(expected);
    gst_message_unref(message);
}

static void the_daemon_reads_a_shared_buffer_where_it_lies(void **state)
{
    uint8_t *bytes;
    rig_hang_daemon();
    rig_push(rig_shared_buffer(10, &bytes));
    memset(bytes, 20, GRAY_BYTES);
    rig_resume_daemon();
    rig_expect(0, 20);
}

static void copies_and_parts_of_shared_buffers_are_shared_too(void **state)
{
    GstMapInfo map;
    GstBuffer *first = rig_shared_buffer(10, NULL), *whole = gst_harness_create_buffer(rig.harness, 100);
    gst_buffer_memset(whole, 0, 1, 50);
    gst_buffer_memset(whole, 50, 30, 50);
    GstBuffer *copy = gst_buffer_copy_deep(first);
    assert_true(gst_buffer_map(copy, &map, GST_MAP_READ));
    uint8_t *bytes = map.data;
    gst_buffer_unmap(copy, &map);
    rig_hang_daemon();
    rig_push(copy);
    rig_push(gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY, 50, GRAY_BYTES));
    gst_buffer_unref(first);
    gst_buffer_unref(whole);
    memset(bytes, 20, GRAY_BYTES);
    rig_resume_daemon();
    rig_expect(0, 20);
    rig_expect(1, 30);
}

static void overwrite(GstBuffer *buffer)
{
    buffer = gst_buffer_make_writable(buffer);
    assert_int_equal(gst_buffer_memset(buffer, 0, 255, GRAY_BYTES), GRAY_BYTES);
    gst_buffer_unref(buffer);
}

static void writing_downstream_changes_no_result(void **state)
{
    GstMapInfo decoders;
    rig_hang_daemon();
    overwrite(gst_harness_push_and_pull(rig.harness, rig_shared_buffer(10, NULL)));
    overwrite(gst_harness_push_and_pull(rig.harness, rig_flat_buffer(11)));
    GstBuffer *mapped = rig_shared_buffer(12, NULL);
    assert_true(gst_buffer_map(mapped, &decoders, GST_MAP_READWRITE));
    gst_harness_push_and_pull(rig.harness, mapped);
    gst_buffer_unmap(mapped, &decoders);
    overwrite(mapped);
    overwrite(rig_shared_buffer(13, NULL));
    rig_resume_daemon();
    for (int number = 0; number < 3; number++)
        rig_expect(number, 10 + number);
}

static GstQuery *ask_for_pool(void)
{
    GstCaps *caps = gst_caps_from_string(GRAY);
    GstQuery *query = gst_query_new_allocation(caps, TRUE);
    gst_caps_unref(caps);
    assert_true(gst_pad_peer_query(rig.harness->srcpad, query));
    return query;
}

/* As from a camera's driver, or from an element that takes only the allocator. */
static void a_hung_daemon_starves_no_pool_of_one_buffer(void **state)
{
    GstAllocator *allocators[2] = {NULL};
    GstQuery *query = ask_for_pool();
    gst_query_parse_nth_allocation_param(query, 0, &allocators[1], NULL);
    gst_query_unref(query);
    gst_harness_set_drop_buffers(rig.harness, TRUE);
    rig_hang_daemon();
    for (int i = 0; i < 2; i++) {
        GstBufferPool *pool = gst_buffer_pool_new();
        GstStructure *config = gst_buffer_pool_get_config(pool);
        gst_buffer_pool_config_set_params(config, NULL, GRAY_BYTES, 1, 1);
        gst_buffer_pool_config_set_allocator(config, allocators[i], &(GstAllocationParams){0});
        assert_true(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));
        for (int frame = 0; frame < 2; frame++) {
            GstBuffer *buffer;
            GstBufferPoolAcquireParams at_once = {.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
            assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &buffer, &at_once), GST_FLOW_OK);
            gst_buffer_memset(buffer, 0, 2 * i + frame, GRAY_BYTES);
            rig_push(buffer);
        }
        gst_buffer_pool_set_active(pool, FALSE);
        gst_object_unref(pool);
    }
    gst_object_unref(allocators[1]);
    rig_resume_daemon();
    for (int number = 0; number < 4; number++)
        rig_expect(number, number);
}

static GstPadProbeReturn offer(GstPad *pad, GstPadProbeInfo *info, void *pool)
{
    if (GST_QUERY_TYPE(info->data) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    gst_query_add_allocation_pool(info->data, pool, 64, 3, 0);
    gst_query_add_allocation_param(info->data, NULL, &(GstAllocationParams){.align = 63, .prefix = 128});
    gst_query_add_allocation_meta(info->data, GST_VIDEO_META_API_TYPE, NULL);
    return GST_PAD_PROBE_HANDLED;
}

/* The pool that upstream is offered while downstream offers one of that type. */
static GstBufferPool *pool_beside(GType type)
{
    GstBufferPool *theirs = gst_object_ref_sink(g_object_new(type, NULL)), *pool;
    gulong probe = gst_pad_add_probe(rig.harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer, theirs,
                                     gst_object_unref);
    GstQuery *query = ask_for_pool();
    unsigned size, least;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &least, NULL);
    assert_true(size == 64 && least == 3 &&
                gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
    gst_query_unref(query);
    gst_pad_remove_probe(rig.harness->sinkpad, probe);
    return pool;
}

static void downstreams_own_pool_is_left_and_a_plain_one_replaced(void **state)
{
    GType special =
        g_type_register_static_simple(GST_TYPE_BUFFER_POOL, "DisplayPool", sizeof(GstBufferPoolClass), NULL,
                                      sizeof(GstBufferPool), NULL, 0);
    GstBufferPool *pool = pool_beside(special);
    assert_true(G_OBJECT_TYPE(pool) == special);
    gst_object_unref(pool);

    GstBuffer *buffer;
    GstMapInfo map;
    pool = pool_beside(GST_TYPE_VIDEO_BUFFER_POOL);
    assert_true(gst_buffer_pool_set_active(pool, TRUE));
    assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    assert_true((uintptr_t)map.data % 64 == 0 && map.memory->offset == 128);
    uint8_t *bytes = map.data;
    gst_buffer_unmap(buffer, &map);
    rig_hang_daemon();
    rig_push(buffer);
    memset(bytes, 20, GRAY_BYTES);
    rig_resume_daemon();
    rig_expect(0, 20);
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
}

static void downstream_may_keep_every_buffer(void **state)
{
    enum { FRAMES = 100 };
    g_object_set(rig.element, "wait", TRUE, NULL);
    for (int number = 0; number < FRAMES; number++)
        rig_push(rig_shared_buffer(number, NULL));
    for (int number = 0; number < FRAMES; number++) {
        GstBuffer *buffer = gst_harness_pull(rig.harness);
        assert_int_equal(gst_buffer_memcmp(buffer, 0, &(uint8_t){number}, 1), 0);
        gst_buffer_unref(buffer);
        assert_int_equal(rig_expect(number, number), 0);
    }
}

static void a_buffer_outlives_the_element_and_its_frame_is_still_right(void **state)
{
    framestat_client *watcher;
    const char *line;
    measure_first_frame();
    assert_int_equal(framestat_connect(&watcher, rig.socket), 0);
    assert_int_equal(framestat_watch(watcher, "rig"), 0);
    rig_hang_daemon();
    GstBuffer *buffer = gst_harness_push_and_pull(rig.harness, rig_shared_buffer(10, NULL));
    gst_harness_push_event(rig.harness, gst_event_new_eos());
    rig_destroy_element();

    assert_int_equal(gst_buffer_memcmp(buffer, 0, "\n\n\n", 3), 0);
    overwrite(buffer);
    rig_resume_daemon();
    assert_int_equal(framestat_receive(watcher, &line, NULL, 60000), 0);
    /* On a crowded machine, the frame may not have left in time. */
    if (!strstr(line, "\"type\":\"end\""))
        assert_non_null(strstr(line, "\"max\":10"));
    framestat_close(watcher);
}

/* Ten frames meet the fault, of which the queue keeps the first. */
static void expect_ten_frames_accounted_for(void (*fault)(void), void (*recovery)(void))
{
    measure_first_frame();
    fault();
    for (int number = 1; number <= 10; number++)
        rig_push(number % 2 ? rig_shared_buffer(number, NULL) : rig_flat_buffer(number));
    assert_int_equal(gst_harness_buffers_in_queue(rig.harness), 10);
    recovery();
    for (int number = 1; number <= DEPTH; number++)
        assert_int_equal(rig_expect(number, number), 0);
    rig_await_count("measured", 1 + DEPTH);
    rig_push(rig_shared_buffer(11, NULL));
    assert_int_equal(rig_expect(11, 11), 10 - DEPTH);
    rig_await_count("missed", 10 - DEPTH);
}

static void stop_daemon(void)
{
    rig_end_daemon(SIGTERM);
}

static void kill_daemon(void)
{
    rig_end_daemon(SIGKILL);
}

static void replace_daemon(void)
{
    kill_daemon();
    rig_start_daemon();
}

static void a_stopped_daemon_comes_back(void **state)
{
    expect_ten_frames_accounted_for(stop_daemon, rig_start_daemon);
}

static void a_killed_daemon_comes_back(void **state)
{
    expect_ten_frames_accounted_for(kill_daemon, rig_start_daemon);
}

static void a_hung_daemon_goes_on(void **state)
{
    expect_ten_frames_accounted_for(rig_hang_daemon, rig_resume_daemon);
}

static void a_hung_daemon_is_replaced(void **state)
{
    expect_ten_frames_accounted_for(rig_hang_daemon, replace_daemon);
}

static void *push_one(void *result)
{
    *(GstFlowReturn *)result = gst_harness_push(rig.harness, rig_flat_buffer(99));
    return NULL;
}

static void *push_end(void *result)
{
    gst_harness_push_event(rig.harness, gst_event_new_eos());
    return NULL;
}

static pthread_t start_waiting(void *(*push)(void *), GstFlowReturn *result)
{
    pthread_t thread;
    g_object_set(rig.element, "wait", TRUE, NULL);
    rig_hang_daemon();
    for (int number = 0; number < DEPTH; number++)
        rig_push(rig_flat_buffer(number));
    assert_int_equal(pthread_create(&thread, NULL, push, result), 0);
    g_usleep(400000); /* longer than the end of a stream is held back without `wait` */
    assert_int_equal(pthread_tryjoin_np(thread, NULL), EBUSY);
    return thread;
}

static void push_with_changing_settings(void)
{
    for (int number = 0; number < DEPTH; number++) {
        g_autofree char *settings = g_strdup_printf(
            "{\"stats\":[\"mean\"],\"filters\":[{\"name\":\"correct\",\"gain\":%d}]}", number + 1);
        g_object_set(rig.element, "settings", "{}", "settings", settings, NULL);
        rig_push(rig_flat_buffer(10));
    }
    g_object_set(rig.element, "stream", "later", NULL);
}

static void frames_keep_their_settings_while_the_daemon_hangs(void **state)
{
    rig_hang_daemon();
    push_with_changing_settings();
    rig_resume_daemon();
    for (int number = 0; number < DEPTH; number++)
        rig_expect(number, 10 * (number + 1));
}

static void frames_keep_their_settings_through_a_restart(void **state)
{
    rig_end_daemon(SIGKILL);
    push_with_changing_settings();
    rig_start_daemon();
    for (int number = 0; number < DEPTH; number++)
        rig_expect(number, 10 * (number + 1));
}

static void settings_that_end_the_connection_hold_up_no_later_frame(void **state)
{
    g_autofree char *name = g_strnfill(100000, 'x'); /* past `line_bytes` */
    rig_hang_daemon();
    g_object_set(rig.element, "stream", name, NULL);
    rig_push(rig_flat_buffer(1));
    g_object_set(rig.element, "stream", "rig", NULL);
    rig_push(rig_flat_buffer(2));
    rig_resume_daemon();
    rig_expect(1, 2);
    rig_await_count("missed", 1);
}

static void the_end_waits_for_every_result_through_a_restart(void **state)
{
    uint64_t measured;
    pthread_t thread = start_waiting(push_end, NULL);
    replace_daemon();
    pthread_join(thread, NULL);
    g_object_get(rig.element, "measured", &measured, NULL);
    assert_int_equal(measured, DEPTH);
    for (int number = 0; number < DEPTH; number++)
        rig_expect(number, number);
}

static void a_flush_ends_the_wait_and_frames_go_on(void **state)
{
    GstFlowReturn result;
    GstSegment segment;
    pthread_t thread = start_waiting(push_one, &result);
    gst_harness_push_event(rig.harness, gst_event_new_flush_start());
    pthread_join(thread, NULL);
    assert_int_equal(result, GST_FLOW_FLUSHING);
    gst_harness_push_event(rig.harness, gst_event_new_flush_stop(TRUE));
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(rig.harness, gst_event_new_segment(&segment));

    rig_resume_daemon();
    rig_push(rig_flat_buffer(50));
    for (int number = 0; number < DEPTH; number++)
        rig_expect(number, number);
    assert_int_equal(rig_expect(DEPTH + 1, 50), 1);
}

static void stopping_ends_the_wait(void **state)
{
    GstFlowReturn result;
    pthread_t thread = start_waiting(push_one, &result);
    assert_int_equal(gst_element_set_state(rig.element, GST_STATE_READY), GST_STATE_CHANGE_SUCCESS);
    pthread_join(thread, NULL);
    assert_int_equal(result, GST_FLOW_FLUSHING);
    assert_int_equal(gst_element_set_state(rig.element, GST_STATE_NULL), GST_STATE_CHANGE_SUCCESS);
    rig_await_count("missed", DEPTH + 1);
    gst_element_set_state(rig.element, GST_STATE_PLAYING); /* as the harness expects it */
}

static void a_cameras_lost_frames_are_missed(void **state)
{
    static const struct {
        uint64_t offset, end;
        int number, missed;
    } frames[] = {{70, 71, 0, 0}, {74, 75, 4, 3}, {2, 3, 5, 0}, {4096, 8192, 6, 0}, {9000, 9001, 7, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        GstBuffer *buffer = rig_flat_buffer(7);
        buffer->offset = frames[i].offset;
        buffer->offset_end = frames[i].end;
        rig_push(buffer);
        rig_push(gst_buffer_new());
        assert_int_equal(rig_expect(frames[i].number, 7), frames[i].missed);
    }
    rig_await_count("missed", 3);
}

/* Each byte is its own offset, in two pieces of memory. */
static GstBuffer *ramp(GstVideoFormat format, unsigned planes, gsize offsets[4], int strides[4])
{
    uint8_t bytes[256];
    for (int i = 0; i < 256; i++)
        bytes[i] = i;
    GstBuffer *buffer =
        gst_buffer_append(gst_buffer_new_memdup(bytes, 50), gst_buffer_new_memdup(bytes + 50, 206));
    gst_buffer_add_video_meta_full(buffer, 0, format, WIDTH, HEIGHT, planes, offsets, strides);
    return buffer;
}

static GstBuffer *cropped(GstBuffer *buffer, unsigned x, unsigned y, unsigned width, unsigned height)
{
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    *crop = (GstVideoCropMeta){crop->meta, x, y, width, height};
    return buffer;
}

static void metas_say_where_the_picture_lies(void **state)
{
    gsize offsets[4] = {20, 4};
    int strides[4] = {30, 6};
    GstBuffer *buffer =
        gst_harness_push_and_pull(rig.harness, ramp(GST_VIDEO_FORMAT_GRAY8, 1, offsets, strides));
    assert_int_equal(gst_buffer_n_memory(buffer), 2);
    gst_buffer_unref(buffer);
    rig_expect(0, 20 + 1.5 * 30 + 2.5);
    rig_push(cropped(ramp(GST_VIDEO_FORMAT_GRAY8, 1, offsets, strides), 3, 1, 2, 3));
    rig_expect(1, 20 + 2 * 30 + 3.5);

    gst_harness_set_src_caps_str(rig.harness, "video/x-raw,format=NV12,width=6,height=4");
    rig_push(cropped(ramp(GST_VIDEO_FORMAT_NV12, 2, offsets, strides), 1, 1, 4, 2));
    rig_expect(2, 20 + 1.5 * 30 + 2.5);
}

static void what_cant_be_measured_passes_with_one_warning(void **state)
{
    static const char *const caps[] = {
        "video/x-raw,format=RGB8P,width=6,height=4", "video/x-raw(memory:NVMM),format=GRAY8,width=6,height=4",
        "video/x-bayer,format=rgbw,width=6,height=4", "video/x-raw,format=YUY2,width=6,height=4", GRAY};
    static const char *const reasons[] = {"RGB8P", "memory:NVMM", "rgbw", "crop", "bottom up"};
    for (size_t i = 0; i < G_N_ELEMENTS(caps); i++) {
        gst_harness_set_src_caps_str(rig.harness, caps[i]);
        for (int twice = 0; twice < 2; twice++)
            rig_push(cropped(ramp(GST_VIDEO_FORMAT_GRAY8, 1, (gsize[4]){100}, (int[4]){i == 4 ? -12 : 12}), 1,
                             0, 2, 2));
        GError *error;
        GstMessage *message = rig_message(GST_MESSAGE_WARNING);
        gst_message_parse_warning(message, &error, NULL);
        assert_non_null(strstr(error->message, reasons[i]));
        assert_false(gst_bus_have_pending(rig.bus));
        g_error_free(error);
        gst_message_unref(message);
    }
    assert_int_equal(gst_harness_buffers_in_queue(rig.harness), 10);
    rig_await_count("missed", 10);
    rig_push(rig_flat_buffer(3));
    rig_expect(10, 3);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up_gray, rig_tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(buffers_pass_unchanged_and_results_carry_their_times),
        TEST(the_daemon_reads_a_shared_buffer_where_it_lies),
        TEST(copies_and_parts_of_shared_buffers_are_shared_too),
        TEST(writing_downstream_changes_no_result),
        TEST(a_hung_daemon_starves_no_pool_of_one_buffer),
        TEST(downstreams_own_pool_is_left_and_a_plain_one_replaced),
        TEST(downstream_may_keep_every_buffer),
        TEST(a_buffer_outlives_the_element_and_its_frame_is_still_right),
        TEST(a_stopped_daemon_comes_back),
        TEST(a_killed_daemon_comes_back),
        TEST(a_hung_daemon_goes_on),
        TEST(a_hung_daemon_is_replaced),
        TEST(frames_keep_their_settings_while_the_daemon_hangs),
        TEST(frames_keep_their_settings_through_a_restart),
        TEST(settings_that_end_the_connection_hold_up_no_later_frame),
        TEST(the_end_waits_for_every_result_through_a_restart),
        TEST(a_flush_ends_the_wait_and_frames_go_on),
        TEST(stopping_ends_the_wait),
        TEST(a_cameras_lost_frames_are_missed),
        TEST(metas_say_where_the_picture_lies),
        TEST(what_cant_be_measured_passes_with_one_warning),
    };
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    gst_init(NULL, NULL);
    if (argc != 2 || !GST_ELEMENT_REGISTER(framestat, NULL))
        return 2;
    rig.program = argv[1];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
