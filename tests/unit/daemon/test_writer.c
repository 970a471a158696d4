#include "daemon/net/writer.h"
#include "tests/unit/daemon/rig.h"

#include <unistd.h>

#define LONG_LINE (3 * FS_MIB)

static struct fs_writer writer;

static void start(void)
{
    fs_writer_init(&writer, rig.socket, rig.server.pool, &rig.account);
}

/* As a frame's is: in a slot with much room to spare. */
static void add_line(char letter, size_t bytes)
{
    struct fs_job *job = fs_job_create(&rig.source, NULL, bytes + 64 * FS_KIB, 0);
    assert_non_null(job);
    fs_account_force(&rig.account, job->block.charge);
    job->block.text = memset(job->reply.line, letter, bytes);
    job->block.bytes = bytes;
    fs_writer_add(&writer, &job->block);
}

static void short_lines_are_charged_about_their_size(void **state)
{
    (void)state;
    start();
    for (int i = 0; i < 1000; i++)
        add_line('a', 100);
    assert_int_equal(writer.bytes, 100000);
    assert_int_equal(writer.charge, rig.account.used);
    assert_in_range(writer.charge, 100000, 120000);
    fs_writer_discard(&writer);
}

static void lines_arrive_whole_and_in_order_through_a_full_socket(void **state)
{
    (void)state;
    static char got[LONG_LINE + 3];
    start();
    add_line('a', 1);
    add_line('b', LONG_LINE);
    add_line('-', 0);
    add_line('c', 1);
    size_t bytes = 0;
    while (writer.bytes) {
        assert_int_not_equal(fs_writer_oldest(&writer), 0);
        assert_true(fs_writer_flush(&writer));
        assert_false(fs_writer_flush(&writer));
        for (ssize_t part; (part = read(rig.client, got + bytes, sizeof got - bytes)) > 0;)
            bytes += part;
        writer.blocked = false;
    }
    assert_int_equal(bytes, LONG_LINE + 2);
    assert_int_equal(got[0], 'a');
    assert_int_equal(strspn(got + 1, "b"), LONG_LINE);
    assert_int_equal(got[LONG_LINE + 1], 'c');
}

static void lines_for_a_client_that_has_gone_hold_no_memory(void **state)
{
    (void)state;
    start();
    shutdown(rig.client, SHUT_RD);
    add_line('a', LONG_LINE);
    assert_true(fs_writer_flush(&writer));
    assert_true(writer.gone);
    add_line('b', LONG_LINE);
    assert_int_equal(rig.account.used, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(short_lines_are_charged_about_their_size),
        RIG_TEST(lines_arrive_whole_and_in_order_through_a_full_socket),
        RIG_TEST(lines_for_a_client_that_has_gone_hold_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
