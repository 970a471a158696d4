/* libframestat against a peer that the tests play themselves. */
#include <framestat.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cmocka.h>

#define OK "{\"type\":\"ok\"}"
#define FRAME(seq) "{\"type\":\"frame\",\"seq\":" #seq "}"
#define GEOMETRY "{\"width\":2,\"height\":2,\"format\":\"gray8\","
#define HEADER GEOMETRY "\"size\":4"

static framestat_client *client;
static framestat_layout *layout;
static int peer;

static int connect_pair(void **state)
{
    char folder[] = "/tmp/framestat-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    assert_non_null(mkdtemp(folder));
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    assert_int_equal(framestat_connect(&client, address.sun_path), -ENOENT);

    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(framestat_connect(&client, address.sun_path), 0);
    peer = accept(listener, NULL, NULL);
    close(listener);
    unlink(address.sun_path);
    rmdir(folder);
    framestat_set_timeout(client, 30000);
    return framestat_layout_create(&layout, "gray8", 2, 2, 0);
}

static int close_pair(void **state)
{
    close(peer);
    framestat_close(client);
    framestat_layout_destroy(layout);
    return 0;
}

static void say(const char *text)
{
    assert_int_equal(send(peer, text, strlen(text), 0), strlen(text));
}

static void expect_sent(const char *expected)
{
    char text[1024] = "";
    recv(peer, text, sizeof text - 1, MSG_DONTWAIT);
    assert_string_equal(text, expected);
}

static const char *expect_reply(const char *expected)
{
    const char *reply;
    size_t length;
    assert_int_equal(framestat_receive(client, &reply, &length, 30000), 0);
    assert_string_equal(reply, expected);
    assert_int_equal(length, strlen(expected));
    return reply;
}

static int receive_error(int timeout_ms)
{
    const char *reply;
    return framestat_receive(client, &reply, NULL, timeout_ms);
}

static framestat_ring *make_ring(size_t slots)
{
    framestat_ring *ring;
    say(OK "\n");
    assert_int_equal(framestat_ring_create(&ring, client, layout, 4, slots), 0);
    return ring;
}

static void *acquire(framestat_ring *ring)
{
    void *slot;
    assert_int_equal(framestat_ring_acquire(ring, &slot, 0), 0);
    return slot;
}

static void a_long_path_is_refused_not_cut(void **state)
{
    char path[109] = "";
    framestat_client *none;
    memset(path, 'a', sizeof path - 1);
    assert_int_equal(framestat_connect(&none, path), -ENAMETOOLONG);
    assert_null(none);
}

static void text_is_escaped_and_settings_stay_on_one_line(void **state)
{
    assert_int_equal(framestat_send(client, layout, "abcd", 4, "\"\\\né"), 0);
    expect_sent(HEADER ",\"id\":\"\\u0022\\u005c\\u000aé\"}\nabcd");
    say(OK "\n" OK "\n");
    assert_int_equal(framestat_set(client, " {\n\"block\":\n4}\n"), 0);
    assert_int_equal(framestat_set(client, "{ }"), 0);
    assert_int_equal(framestat_set(client, "[]"), -EINVAL);
    expect_sent("{\"op\":\"set\",\"block\":\t4}\t\n{\"op\":\"set\"}\n");
}

static void any_command_can_be_sent(void **state)
{
    say("{\"type\":\"ok\",\"width\":2}\n" OK "\n");
    assert_int_equal(framestat_command(client, "fetch", "{\"name\":\n\"dark\"}"), 0);
    assert_string_equal(framestat_answer(client), "{\"type\":\"ok\",\"width\":2}");
    assert_int_equal(framestat_command(client, "fetch", "\"dark\""), -EINVAL);
    assert_int_equal(framestat_command(client, "a\"b", NULL), 0);
    expect_sent("{\"op\":\"fetch\",\"name\":\t\"dark\"}\n{\"op\":\"a\\u0022b\"}\n");
}

static void a_layouts_fields_are_added_replaced_and_removed(void **state)
{
    assert_int_equal(framestat_layout_set_full_scale(layout, 7), 0);
    assert_int_equal(framestat_layout_set_field(layout, "plane", "[1,\n2]"), 0);
    assert_int_equal(framestat_layout_set_field(layout, "planes", "3"), 0);
    assert_int_equal(framestat_layout_set_full_scale(layout, 100), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(GEOMETRY "\"plane\":[1,\t2],\"planes\":3,\"full_scale\":100,\"size\":4}\nabcd");

    assert_int_equal(framestat_layout_set_full_scale(layout, 0), 0);
    assert_int_equal(framestat_layout_set_field(layout, "plane", NULL), 0);
    assert_int_equal(framestat_layout_set_field(layout, "absent", NULL), 0);
    assert_int_equal(framestat_layout_set_field(layout, "frames", "2"), -EINVAL);
    assert_int_equal(framestat_layout_set_field(layout, "planes", ""), -EINVAL);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(GEOMETRY "\"planes\":3,\"size\":4}\nabcd");
}

static void the_next_fields_go_with_one_frame(void **state)
{
    assert_int_equal(framestat_next_number(client, 1), 0);
    assert_int_equal(framestat_next_number(client, UINT64_MAX), 0);
    assert_int_equal(framestat_next_captured(client, -1500), 0);
    assert_int_equal(framestat_next_field(client, "width", "1"), 0);
    assert_int_equal(framestat_next_field(client, "size", "1"), -EINVAL);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent("{\"height\":2,\"format\":\"gray8\",\"number\":18446744073709551615,\"captured\":-0.001500,"
                "\"width\":1,\"size\":4}\nabcd" HEADER "}\nabcd");
}

static void a_ring_carries_its_own_layout_and_the_next_fields(void **state)
{
    assert_int_equal(framestat_layout_set_full_scale(layout, 100), 0);
    framestat_ring *ring = make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    assert_int_equal(framestat_layout_set_full_scale(layout, 200), 0);
    assert_int_equal(framestat_next_captured(client, 1798193980000001), 0);
    void *slot = acquire(ring);
    assert_int_equal(framestat_ring_submit(ring, slot, 5, NULL, 0), -EINVAL);
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), 0);
    expect_sent(GEOMETRY "\"full_scale\":100,\"captured\":1798193980.000001,\"size\":4,\"buffer\":0,"
                         "\"offset\":0}\n");
}

static void a_command_keeps_the_replies_of_earlier_frames(void **state)
{
#define FAILED "{\"type\":\"error\",\"code\":\"bad_frame\",\"seq\":1}"
#define REFUSED "{\"type\":\"error\",\"message\":\"no key ,\\\"seq\\\":\"}"
    say(FRAME(0) "\n" FAILED "\n" REFUSED "\n" FRAME(2) "\n");
    assert_int_equal(framestat_set(client, "{}"), -EREMOTEIO);
    assert_string_equal(framestat_answer(client), REFUSED);
    assert_int_equal(framestat_unread(client), 3);
    expect_reply(FRAME(0));
    expect_reply(FAILED);
    expect_reply(FRAME(2));
}

static void only_whole_lines_are_received(void **state)
{
    say("{\"type\":");
    assert_int_equal(poll(&(struct pollfd){framestat_fd(client), POLLIN, 0}, 1, 0), 1);
    assert_int_equal(receive_error(0), -EAGAIN);
    assert_int_equal(receive_error(5), -EAGAIN);
    say("\"ok\"}\n{\"cut");
    shutdown(peer, SHUT_WR);
    expect_reply(OK);
    assert_int_equal(receive_error(-1), -EPIPE);
}

static void a_closed_peer_raises_no_signal_and_its_last_line_is_read(void **state)
{
    say("{\"type\":\"error\"}\n");
    shutdown(peer, SHUT_RDWR);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), -EPIPE);
    assert_int_equal(framestat_status(client), -EREMOTEIO);
    assert_int_equal(framestat_status(client), -EPIPE);
}

static void a_time_out_loses_the_connection(void **state)
{
    static char pixels[8 << 20];
    framestat_set_timeout(client, 5);
    assert_int_equal(framestat_send(client, layout, pixels, sizeof pixels, NULL), -ETIMEDOUT);
    assert_int_equal(framestat_send(client, layout, pixels, 4, NULL), -EPIPE);
}

enum { LINE_BYTES = 10007 };

/* Writes numbered lines, and only then starts to read. */
static void *flood(void *count)
{
    static char line[LINE_BYTES];
    for (int i = 0; i < *(int *)count; i++) {
        snprintf(line, sizeof line, "%-*d", LINE_BYTES - 1, i);
        line[LINE_BYTES - 1] = '\n';
        send(peer, line, sizeof line, 0);
    }
    while (recv(peer, line, sizeof line, 0) > 0)
        continue;
    return NULL;
}

static void send_into_flood(int lines, int next_result)
{
    static char pixels[8 << 20];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, flood, &lines), 0);
    assert_int_equal(framestat_send(client, layout, pixels, sizeof pixels, NULL), 0);
    assert_int_equal(framestat_send(client, layout, pixels, 4, NULL), next_result);
    framestat_finish(client);
    pthread_join(thread, NULL);
}

static void sending_ahead_neither_deadlocks_nor_moves_the_last_reply(void **state)
{
    say(OK "\n");
    const char *kept = expect_reply(OK);
    send_into_flood(1000, 0);
    assert_string_equal(kept, OK);
    for (int i = 0; i < 1000; i++) {
        char line[LINE_BYTES];
        snprintf(line, sizeof line, "%-*d", LINE_BYTES - 1, i);
        expect_reply(line);
    }
}

static void unread_replies_have_a_limit(void **state)
{
    send_into_flood((260 << 20) / LINE_BYTES, -ENOBUFS);
}

static void the_daemon_gets_the_rings_memory_sealed(void **state)
{
    memcpy(acquire(make_ring(1)), "abcd", 5);
    char text[64] = "", pixels[5];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    assert_true(recvmsg(peer, &message, 0) > 0);
    assert_string_equal(text, "{\"op\":\"attach\",\"buffer\":0}\n");
    int memfd;
    memcpy(&memfd, control + CMSG_LEN(0), sizeof memfd);
    assert_true(fcntl(memfd, F_GET_SEALS) & F_SEAL_SHRINK);
    assert_int_equal(pread(memfd, pixels, sizeof pixels, 0), sizeof pixels);
    assert_string_equal(pixels, "abcd");
    close(memfd);
}

static void a_slot_is_free_once_its_own_reply_has_come(void **state)
{
    framestat_ring *ring = make_ring(2);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    void *first = acquire(ring), *second = acquire(ring), *slot;
    assert_int_equal(framestat_ring_acquire(ring, &slot, -1), -EDEADLK);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(HEADER "}\nabcd");

    assert_int_equal(framestat_ring_submit(ring, second, 4, NULL, FRAMESTAT_MORE), 0);
    expect_sent("");
    assert_int_equal(framestat_ring_submit(ring, first, 4, NULL, 0), 0);
    char expected[256];
    snprintf(expected, sizeof expected,
             HEADER ",\"buffer\":0,\"offset\":%d}\n" HEADER ",\"buffer\":0,\"offset\":0}\n", getpagesize());
    expect_sent(expected);

    say(FRAME(0) "\n");
    assert_int_equal(framestat_ring_acquire(ring, &slot, 5), -EAGAIN);
    say(FRAME(1) "\n");
    assert_ptr_equal(acquire(ring), second);
    assert_int_equal(framestat_ring_acquire(ring, &slot, 0), -EAGAIN);
    assert_int_equal(framestat_ring_release(ring, second), 0);
    assert_ptr_equal(acquire(ring), second);
    expect_reply(FRAME(0));
}

static void misuse_of_a_ring_is_refused(void **state)
{
    framestat_ring *ring = make_ring(2), *none;
    char *slot = acquire(ring);
    assert_int_equal(framestat_ring_create(&none, client, layout, SIZE_MAX / 2, 3), -EINVAL);
    assert_int_equal(framestat_ring_create(&none, client, layout, 0, 3), -EINVAL);
    assert_int_equal(framestat_ring_submit(ring, slot, 5, NULL, 0), -EINVAL);
    assert_int_equal(framestat_ring_submit(ring, slot + 1, 4, NULL, 0), -EINVAL);
    assert_int_equal(framestat_ring_submit(ring, slot + getpagesize(), 4, NULL, 0), -EINVAL);

    assert_int_equal(framestat_write(client, "P2 1 1 1 1\n", 11), 0);
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), -EBUSY);
    say(FRAME(0) "\n" OK "\n");
    assert_int_equal(framestat_set(client, "{}"), 0);
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), 0);
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), -EINVAL);
    acquire(ring);
    assert_int_equal(framestat_ring_acquire(ring, (void **)&slot, 0), -EAGAIN);
}

static void the_callers_own_memory_is_attached_beside_a_ring(void **state)
{
    unsigned buffer;
    int memfd = memfd_create("frames", 0);
    make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    assert_int_equal(framestat_attach(client, -1, &buffer), -EBADF);
    say(OK "\n");
    assert_int_equal(framestat_attach(client, memfd, &buffer), 0);
    close(memfd);
    expect_sent("{\"op\":\"attach\",\"buffer\":1}\n");

    assert_int_equal(framestat_submit(client, layout, 0, 0, 4, NULL, 0), -EINVAL);
    assert_int_equal(framestat_detach(client, 0), -EINVAL);
    assert_int_equal(framestat_detach(client, 64), -EINVAL);
    assert_int_equal(framestat_submit(client, layout, buffer, 70, 4, NULL, FRAMESTAT_MORE), 0);
    expect_sent("");
    say(FRAME(0) "\n" OK "\n");
    assert_int_equal(framestat_detach(client, buffer), 0);
    expect_sent(HEADER ",\"buffer\":1,\"offset\":70}\n{\"op\":\"detach\",\"buffer\":1}\n");
    expect_reply(FRAME(0));
    assert_int_equal(framestat_submit(client, layout, buffer, 0, 4, NULL, 0), -EINVAL);
}

static void planes_replace_the_stride_and_can_be_removed(void **state)
{
    assert_int_equal(framestat_layout_set_field(layout, "stride", "8"), 0);
    assert_int_equal(framestat_layout_set_planes(layout, 0, (size_t[]){0}, NULL), -EINVAL);
    assert_int_equal(framestat_layout_set_planes(layout, 2, (size_t[]){0, 64}, (size_t[]){16, 8}), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(GEOMETRY "\"plane_offsets\":[0,64],\"plane_strides\":[16,8],\"size\":4}\nabcd");
    assert_int_equal(framestat_layout_set_planes(layout, 0, NULL, NULL), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(HEADER "}\nabcd");
}

static void a_destroyed_ring_is_detached_and_its_number_used_again(void **state)
{
    framestat_ring *ring = make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":1}\n");
    say(OK "\n");
    framestat_ring_destroy(ring);
    expect_sent("{\"op\":\"detach\",\"buffer\":0}\n");
    make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
}

static void chunks_are_sent_and_submitted_with_their_own_size(void **state)
{
    assert_int_equal(framestat_layout_set_compression(layout, "bslz4"), 0);
    framestat_ring *ring = make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    assert_int_equal(framestat_send(client, layout, "abcdef", 6, NULL), 0);
    expect_sent(GEOMETRY "\"compression\":\"bslz4\",\"size\":6}\nabcdef");
    assert_int_equal(framestat_ring_submit(ring, acquire(ring), 3, NULL, 0), 0);
    expect_sent(GEOMETRY "\"compression\":\"bslz4\",\"size\":3,\"buffer\":0,\"offset\":0}\n");
    assert_int_equal(framestat_layout_set_compression(layout, NULL), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(HEADER "}\nabcd");
}

#define ARRAYS(offset) ",\"arrays\":{\"buffer\":0,\"offset\":" #offset ",\"size\":128,\"spill\":true}"

static void no_frame_overwrites_arrays_that_the_caller_may_yet_read(void **state)
{
    assert_int_equal(framestat_use_arrays(client, 100, 0), -EINVAL);
    assert_int_equal(framestat_use_arrays(client, SIZE_MAX, 2), -EINVAL);
    assert_null(framestat_arrays(client));
    say(OK "\n");
    assert_int_equal(framestat_use_arrays(client, 100, 2), 0);
    assert_non_null(framestat_arrays(client));
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    framestat_ring *ring = make_ring(1);
    expect_sent("{\"op\":\"attach\",\"buffer\":1}\n");

    assert_int_equal(framestat_ring_submit(ring, acquire(ring), 4, NULL, 0), 0);
    expect_sent(HEADER ARRAYS(0) ",\"buffer\":1,\"offset\":0}\n");
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(HEADER ARRAYS(128) "}\nabcd");
    say(FRAME(0) "\n" FRAME(1) "\n");
    void *slot = acquire(ring);
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), -ENOBUFS);
    assert_int_equal(framestat_use_arrays(client, 0, 0), -EBUSY);

    expect_reply(FRAME(0));
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent(HEADER ARRAYS(256) "}\nabcd");
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), -ENOBUFS);
    expect_reply(FRAME(1));
    assert_int_equal(framestat_ring_submit(ring, slot, 4, NULL, 0), 0);
    expect_sent(HEADER ARRAYS(0) ",\"buffer\":1,\"offset\":0}\n");
}

static void arrays_wait_for_uncounted_frames_and_can_be_turned_off(void **state)
{
    say(OK "\n");
    assert_int_equal(framestat_use_arrays(client, 100, 2), 0);
    expect_sent("{\"op\":\"attach\",\"buffer\":0}\n");
    assert_int_equal(framestat_write(client, "P2 1 1 1 1\n", 11), 0);
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), -EBUSY);
    say(FRAME(0) "\n" OK "\n");
    assert_int_equal(framestat_set(client, "{}"), 0);
    expect_reply(FRAME(0));
    expect_sent("P2 1 1 1 1\n{\"op\":\"set\"}\n");

    say(OK "\n");
    assert_int_equal(framestat_use_arrays(client, 0, 0), 0);
    assert_null(framestat_arrays(client));
    assert_int_equal(framestat_send(client, layout, "abcd", 4, NULL), 0);
    expect_sent("{\"op\":\"detach\",\"buffer\":0}\n" HEADER "}\nabcd");
}

/* What a program prints to a closed descriptor must not reach the daemon. */
static void a_closed_standard_descriptor_stays_closed(void **state)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct sockaddr_un address = {.sun_family = AF_UNIX};
        snprintf(address.sun_path, sizeof address.sun_path, "/tmp/framestat-%d.sock", getpid());
        int listener = socket(AF_UNIX, SOCK_STREAM, 0), saved = dup(fd);
        assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
        assert_int_equal(listen(listener, 1), 0);

        close(fd);
        int error = framestat_connect(&client, address.sun_path);
        bool taken = fcntl(fd, F_GETFD) >= 0;
        dup2(saved, fd);
        unlink(address.sun_path);
        assert_int_equal(error, 0);
        assert_false(taken);
        framestat_close(client);
        close(listener);
        close(saved);
    }
}

/* Answers `attach`, during which the memfd is open, and says whether standard input is open too. */
static void *answer_attach(void *taken)
{
    poll(&(struct pollfd){peer, POLLIN, 0}, 1, 30000);
    *(bool *)taken = fcntl(STDIN_FILENO, F_GETFD) >= 0;
    say(OK "\n");
    return NULL;
}

static void a_ring_takes_no_standard_descriptor(void **state)
{
    int saved = dup(STDIN_FILENO);
    bool taken = true;
    pthread_t thread;
    framestat_ring *ring;
    close(STDIN_FILENO);
    assert_int_equal(pthread_create(&thread, NULL, answer_attach, &taken), 0);
    assert_int_equal(framestat_ring_create(&ring, client, layout, 4, 1), 0);
    pthread_join(thread, NULL);
    dup2(saved, STDIN_FILENO);
    close(saved);
    assert_false(taken);
}

#define PAIRED(test) cmocka_unit_test_setup_teardown(test, connect_pair, close_pair)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_path_is_refused_not_cut),
        cmocka_unit_test(a_closed_standard_descriptor_stays_closed),
        PAIRED(a_ring_takes_no_standard_descriptor),
        PAIRED(text_is_escaped_and_settings_stay_on_one_line),
        PAIRED(any_command_can_be_sent),
        PAIRED(a_layouts_fields_are_added_replaced_and_removed),
        PAIRED(the_next_fields_go_with_one_frame),
        PAIRED(a_ring_carries_its_own_layout_and_the_next_fields),
        PAIRED(a_command_keeps_the_replies_of_earlier_frames),
        PAIRED(only_whole_lines_are_received),
        PAIRED(a_closed_peer_raises_no_signal_and_its_last_line_is_read),
        PAIRED(a_time_out_loses_the_connection),
        PAIRED(sending_ahead_neither_deadlocks_nor_moves_the_last_reply),
        PAIRED(unread_replies_have_a_limit),
        PAIRED(the_daemon_gets_the_rings_memory_sealed),
        PAIRED(a_slot_is_free_once_its_own_reply_has_come),
        PAIRED(misuse_of_a_ring_is_refused),
        PAIRED(the_callers_own_memory_is_attached_beside_a_ring),
        PAIRED(planes_replace_the_stride_and_can_be_removed),
        PAIRED(a_destroyed_ring_is_detached_and_its_number_used_again),
        PAIRED(chunks_are_sent_and_submitted_with_their_own_size),
        PAIRED(no_frame_overwrites_arrays_that_the_caller_may_yet_read),
        PAIRED(arrays_wait_for_uncounted_frames_and_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
