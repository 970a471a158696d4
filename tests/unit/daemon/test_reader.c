#include "daemon/net/reader.h"
#include "tests/unit/daemon/rig.h"

#include <unistd.h>

static struct fs_reader reader;

static int set_up(void **state)
{
    return rig_set_up(state) || !fs_reader_init(&reader, rig.socket, &rig.config.limits);
}

static int tear_down(void **state)
{
    fs_reader_destroy(&reader);
    return rig_tear_down(state);
}

static size_t arrive(const char *text, struct iovec room)
{
    size_t direct;
    assert_int_equal(write(rig.client, text, strlen(text)), strlen(text));
    reader.readable = true;
    assert_true(fs_reader_fill(&reader, room, &direct));
    return direct;
}

static void pixels_go_straight_to_their_room_and_the_rest_to_the_parser(void **state)
{
    (void)state;
    char pixels[4];
    arrive("{\"width\":6,\"height\":1}\nab", (struct iovec){0});
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_MESSAGE);
    assert_int_equal(reader.message.header->size, 6);
    struct iovec early = fs_reader_take(&reader, 6, 6);
    assert_int_equal(early.iov_len, 2);
    assert_memory_equal(early.iov_base, "ab", 2);

    assert_int_equal(arrive("cdef{\"op\":\"status\"}\n", (struct iovec){pixels, sizeof pixels}), 4);
    assert_memory_equal(pixels, "cdef", 4);
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_MESSAGE);
    assert_int_equal(reader.message.kind, FS_MESSAGE_STATUS);
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_ALL);
}

static void the_end_of_the_input_ends_a_command(void **state)
{
    (void)state;
    size_t direct;
    assert_false(fs_reader_fill(&reader, (struct iovec){0}, &direct));
    arrive("{\"op\":\"status\"}", (struct iovec){0});
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_ALL);
    shutdown(rig.client, SHUT_WR);
    reader.readable = true;
    assert_true(fs_reader_fill(&reader, (struct iovec){0}, &direct));
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_MESSAGE);
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_END);
    assert_int_equal(reader.failure, 0);
}

static void a_failed_read_is_not_taken_for_the_end(void **state)
{
    (void)state;
    size_t direct;
    reader.socket = -1;
    assert_true(fs_reader_fill(&reader, (struct iovec){0}, &direct));
    assert_int_not_equal(reader.failure, 0);
}

static void a_descriptor_belongs_to_the_line_that_it_came_with(void **state)
{
    (void)state;
    char line[] = "{\"op\":\"attach\",\"buffer\":0}\n";
    union fs_descriptor_room control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &rig.client, sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){line, 5},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(sizeof(int))};
    assert_int_equal(sendmsg(rig.client, &message, 0), 5);
    arrive("", (struct iovec){0});
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_ALL);
    arrive(line + 5, (struct iovec){0});
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_MESSAGE);
    assert_return_code(close(fs_reader_claim_descriptor(&reader)), 0);

    arrive(line, (struct iovec){0});
    assert_int_equal(fs_reader_parse(&reader), FS_PARSED_MESSAGE);
    assert_int_equal(fs_reader_claim_descriptor(&reader), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pixels_go_straight_to_their_room_and_the_rest_to_the_parser, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_end_of_the_input_ends_a_command, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failed_read_is_not_taken_for_the_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_descriptor_belongs_to_the_line_that_it_came_with, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
