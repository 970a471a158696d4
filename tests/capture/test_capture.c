#include "capture/numbering.h"
#include "capture/secrets.h"
#include "capture/service.h"
#include "capture/url.h"

#include <gio/gio.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_a_login_leaves_its_url(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][4] = {
        {"rtsp://cam/1", "rtsp://cam/1", NULL, NULL},
        {"RTSP://me:pw@cam:554/A", "rtsp://cam:554/A", "me", "pw"},
        {"rtsp://me@cam", "rtsp://cam", "me", ""},
        {"http://me%40site:a%2Fb%25@[::1]:80/v?x=1", "http://[::1]:80/v?x=1", "me@site", "a/b%"},
        {"http://me:p@ss#1?: x@cam/v", "http://cam/v", "me", "p@ss#1?: x"},
        {"http://me:100%@cam/v", "http://cam/v", "me", "100%"},
        {"http://me:50%aa@cam/v", "http://cam/v", "me", "50%aa"},
        {"http://me:a/b@cam/v", "http://cam/v", "me", "a/b"},
        {"http://cam:80/v?mail=a@b", "http://cam:80/v?mail=a@b", NULL, NULL},
        {"http://me:pw@cam/a@b", "http://cam/a@b", "me", "pw"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct fs_url url;
        assert_true(fs_url_split(&url, cases[i][0]));
        assert_string_equal(url.location, cases[i][1]);
        assert_int_equal(g_strcmp0(url.user, cases[i][2]), 0);
        assert_int_equal(g_strcmp0(url.password, cases[i][3]), 0);
        fs_url_clear(&url);
    }
}

static void test_a_url_needs_a_host_and_a_sound_port(void **state G_GNUC_UNUSED)
{
    static const char *const cases[] = {"rtsp://",       "rtsp:///a",        "rtsp://me:pw@",
                                        "rtsp://cam:0/", "rtsp://cam:65536", "rtsp://me:pw/a"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct fs_url url;
        assert_false(fs_url_split(&url, cases[i]));
        fs_url_clear(&url);
    }
}

static void test_passwords_are_hidden_in_every_spelling(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"rtsp://me:hunter2@cam/", "at rtsp://me:hunter2@cam/.", "at rtsp://me:***@cam/."},
        {"rtsp://me:a%40b@cam/", "a@b, a%40b, %61%40%62", "***, ***, ***"},
        {"rtsp://me:x y@cam/", "x%20y, x\\ y", "***, ***"},
        {"rtsp://me:basic@cam/", "Basic bWU6YmFzaWM=", "Basic ***"},
        {"http://cam/v?usr=me&pwd=tulip&n=1", "/v?usr=me&pwd=tulip&n=1", "/v?usr=me&pwd=***&n=1"},
        {"http://cam/v?Token=77e1", "77e1", "***"},
        {"rtspsrc user-pw=\"open sesame\" ! fakesink", "open sesame, fakesink", "***, fakesink"},
        {"srtsrc passphrase='daisy'", "daisy", "***"},
        {"rtspsrc location=rtsp://me:rose!thorn@cam/", "no element \"thorn\"", "no element \"***\""},
        {"rtspsrc location=rtsp://me:12345 fern@cam/", "no element \"fern\"", "no element \"***\""},
        {"rtspsrc user-pw=lily!pond", "no element \"pond\"", "no element \"***\""},
        {"rtspsrc user-pw=oak tree ! queue", "no element \"tree\" queue", "no element \"***\" queue"},
        {"rtspsrc location=rtsp://cam:554/plain user-pw=x@yew", "cam:554/plain", "cam:554/plain"},
        {"rtsp://cam:554/plain", "cam:554/plain 100%", "cam:554/plain 100%"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fs_secrets_learn(cases[i][0]);
        g_autofree char *shown = fs_secrets_hide(cases[i][1]);
        assert_string_equal(shown, cases[i][2]);
    }
}

static void test_numbers_show_lost_frames_only(void **state G_GNUC_UNUSED)
{
    struct fs_numbering last = {0};
    assert_int_equal(fs_numbering_next(&last, 65533), 65533);
    assert_int_equal(fs_numbering_next(&last, 65535), 65535);
    assert_int_equal(fs_numbering_next(&last, 1), 65536);
    assert_int_equal(fs_numbering_next(&last, 65534), 131069);
    assert_int_equal(fs_numbering_next(&last, 2), 131072); /* 65535 and 1 were lost */

    last.counting = false;
    assert_int_equal(fs_numbering_next(&last, 1), 1);
    assert_int_equal(fs_numbering_next(&last, 2), 2);
    fs_numbering_leave_out(&last);
    assert_int_equal(fs_numbering_next(&last, 3), 2);
    assert_int_equal(fs_numbering_next(&last, 5), 4);

    last.counting = false;
    assert_int_equal(fs_numbering_next(&last, 1ULL << 40), 5);
    assert_int_equal(fs_numbering_next(&last, (1ULL << 40) + 2), 7);
    assert_int_equal(fs_numbering_next(&last, 1), 1);
}

static void *name_network_types(void *done)
{
    const GType types[] = {G_TYPE_SOCKET, G_TYPE_SOCKET_ADDRESS, G_TYPE_INET_SOCKET_ADDRESS,
                           G_TYPE_NETWORK_ADDRESS, G_TYPE_DBUS_CONNECTION};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        g_type_ensure(types[i]);
    g_async_queue_push(done, done);
    return NULL;
}

static bool named_meanwhile;

static void await_other_camera(void *class G_GNUC_UNUSED, void *done)
{
    g_thread_unref(g_thread_new("camera", name_network_types, done));
    named_meanwhile = g_async_queue_timeout_pop(done, 20 * G_TIME_SPAN_SECOND);
}

/* If the other thread had to wait, a class that names one of those types could wait for it in turn. */
static void test_network_types_wait_for_no_class_being_set_up(void **state G_GNUC_UNUSED)
{
    fs_capture_prepare();
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    const GTypeInfo info = {.class_size = sizeof(GObjectClass),
                            .class_init = await_other_camera,
                            .class_data = done,
                            .instance_size = sizeof(GObject)};
    g_type_class_unref(g_type_class_ref(g_type_register_static(G_TYPE_OBJECT, "SlowClass", &info, 0)));
    assert_true(named_meanwhile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_login_leaves_its_url),
        cmocka_unit_test(test_a_url_needs_a_host_and_a_sound_port),
        cmocka_unit_test(test_passwords_are_hidden_in_every_spelling),
        cmocka_unit_test(test_numbers_show_lost_frames_only),
        cmocka_unit_test(test_network_types_wait_for_no_class_being_set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
