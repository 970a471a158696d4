#include "rig.h"

#include <glib/gstdio.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cmocka.h>

#define PATIENCE (60 * GST_SECOND)

struct rig rig;

/* ThreadSanitizer can't see GLib's locks and reference counts, which order the use of messages and memory. */
const char *__tsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier)
{
    return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgstreamer-1.0.so\ncalled_from_lib:libcjson.so\nrace:free_memory\n";
}

static void die_with_parent(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void rig_start_daemon(void)
{
    const char *command[] = {rig.program, "--backend", "cpu", "--socket", rig.socket, NULL};
    assert_true(g_spawn_async(NULL, (char **)command, NULL,
                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, die_with_parent, NULL,
                              &rig.daemon, NULL));
}

void rig_end_daemon(int signal)
{
    assert_int_equal(kill(rig.daemon, signal), 0);
    waitpid(rig.daemon, NULL, 0);
    rig.daemon = 0;
}

void rig_hang_daemon(void)
{
    kill(rig.daemon, SIGSTOP);
    waitpid(rig.daemon, NULL, WUNTRACED);
}

void rig_resume_daemon(void)
{
    kill(rig.daemon, SIGCONT);
}

int rig_set_up(void **state)
{
    rig.folder = g_dir_make_tmp("framestat-XXXXXX", NULL);
    rig.socket = g_build_filename(rig.folder, "socket", NULL);
    rig.bus = gst_bus_new();
    rig.element = gst_object_ref_sink(gst_element_factory_make("framestat", NULL));
    g_object_set(rig.element, "socket", rig.socket, "stream", "rig", "depth", DEPTH, "settings",
                 "{\"stats\":[\"mean\",\"max\"]}", NULL);
    gst_element_set_bus(rig.element, rig.bus);
    rig.harness = gst_harness_new_with_element(rig.element, "sink", "src");
    gst_message_unref(rig_message(GST_MESSAGE_WARNING));
    rig_start_daemon();
    gst_message_unref(rig_message(GST_MESSAGE_INFO));
    return 0;
}

void rig_destroy_element(void)
{
    g_clear_pointer(&rig.harness, gst_harness_teardown);
    gst_bus_set_flushing(rig.bus, TRUE);
    if (rig.element)
        assert_int_equal(GST_OBJECT_REFCOUNT_VALUE(rig.element), 1);
    gst_clear_object(&rig.element);
}

int rig_tear_down(void **state)
{
    rig_destroy_element();
    gst_object_unref(rig.bus);
    if (rig.daemon)
        rig_end_daemon(SIGKILL);
    GDir *folder = g_dir_open(rig.folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        char *path = g_build_filename(rig.folder, name, NULL);
        g_unlink(path);
        g_free(path);
    }
    g_dir_close(folder);
    g_rmdir(rig.folder);
    g_free(rig.socket);
    g_free(rig.folder);
    return 0;
}

GstBuffer *rig_flat_buffer(uint8_t value)
{
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, GRAY_BYTES, NULL);
    gst_buffer_memset(buffer, 0, value, GRAY_BYTES);
    return buffer;
}

GstBuffer *rig_shared_buffer(uint8_t value, uint8_t **bytes)
{
    GstMapInfo map;
    GstBuffer *buffer = gst_harness_create_buffer(rig.harness, GRAY_BYTES);
    gst_buffer_memset(buffer, 0, value, GRAY_BYTES);
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    if (bytes)
        *bytes = map.data;
    gst_buffer_unmap(buffer, &map);
    return buffer;
}

void rig_push(GstBuffer *buffer)
{
    assert_int_equal(gst_harness_push(rig.harness, buffer), GST_FLOW_OK);
}

GstMessage *rig_message(GstMessageType type)
{
    GstMessage *message = gst_bus_timed_pop_filtered(rig.bus, PATIENCE, type | GST_MESSAGE_ERROR);
    assert_non_null(message);
    assert_int_equal(GST_MESSAGE_TYPE(message), type);
    return message;
}

int rig_expect(int number, double mean)
{
    GstMessage *message = rig_message(GST_MESSAGE_ELEMENT);
    cJSON *line = cJSON_Parse(gst_structure_get_string(gst_message_get_structure(message), "json"));
    assert_string_equal(cJSON_GetObjectItem(line, "type")->valuestring, "frame");
    assert_string_equal(cJSON_GetObjectItem(line, "stream")->valuestring, "rig");
    assert_int_equal(cJSON_GetObjectItem(line, "number")->valueint, number);
    assert_float_equal(cJSON_GetObjectItem(line, "mean")->valuedouble, mean, 1e-4);
    int missed = cJSON_HasObjectItem(line, "missed") ? cJSON_GetObjectItem(line, "missed")->valueint : 0;
    cJSON_Delete(line);
    gst_message_unref(message);
    return missed;
}

void rig_await_count(const char *name, uint64_t value)
{
    uint64_t count;
    for (GstClockTime end = gst_util_get_timestamp() + PATIENCE;; g_usleep(1000)) {
        g_object_get(rig.element, name, &count, NULL);
        if (count >= value || gst_util_get_timestamp() > end)
            break;
    }
    assert_int_equal(count, value);
}
