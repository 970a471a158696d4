#include "daemon/net/receiver.h"
#include "tests/unit/daemon/rig.h"

static struct fs_receiver receiver;
static struct fs_receipt receipt;
static struct fs_header header;

static void start(const char *settings)
{
    receiver = (struct fs_receiver){.admitter = rig_admitter()};
    header = rig_header(3, 2);
    rig_set(settings);
}

static struct fs_job *receive_frame(void)
{
    assert_int_equal(fs_receiver_begin(&receiver, &header, &receipt), FS_RECEIPT_NONE);
    assert_int_equal(fs_receiver_held_bytes(&receiver), rig.account.used);
    assert_int_equal(fs_receiver_append(&receiver, (const uint8_t *)"ab", 2, &receipt), FS_RECEIPT_NONE);
    struct iovec room = fs_receiver_room(&receiver);
    assert_int_equal(room.iov_len, 4);
    memcpy(room.iov_base, (char[]){'c', 'd', 'e', 'f'}, 4);
    receiver.received += 4;
    assert_int_equal(fs_receiver_complete(&receiver, &receipt), FS_RECEIPT_JOB);
    assert_memory_equal(receipt.job->work.pixels, "abcdef", 6);
    return receipt.job;
}

static void a_frame_past_max_pending_waits_and_keeps_its_seq(void **state)
{
    (void)state;
    start("{\"max_pending\":1}");
    struct fs_job *first = receive_frame();
    assert_int_equal(fs_receiver_begin(&receiver, &header, &receipt), FS_RECEIPT_DEFERRED);
    fs_job_cancel(first);
    assert_int_equal(receive_frame()->report.label.seq, 1);
    fs_job_cancel(receipt.job);
}

static void a_dropped_frame_gets_one_error_and_its_bytes_are_thrown_away(void **state)
{
    (void)state;
    start("{\"max_pending\":1,\"when_busy\":\"drop\"}");
    struct fs_job *first = receive_frame();
    assert_int_equal(fs_receiver_begin(&receiver, &header, &receipt), FS_RECEIPT_ERROR);
    assert_int_equal(receipt.error.code, FS_DROPPED);
    assert_int_equal(receipt.label->seq, 1);
    assert_int_equal(fs_receiver_room(&receiver).iov_len, 0);
    assert_int_equal(fs_receiver_append(&receiver, (const uint8_t *)"abc", 3, &receipt), FS_RECEIPT_NONE);
    fs_receiver_abort(&receiver, &receipt);
    assert_null(receipt.label);
    fs_job_cancel(first);
}

static void a_frame_that_is_cut_off_is_named_and_gives_its_memory_back(void **state)
{
    (void)state;
    start("{\"stream\":\"cam\"}");
    fs_receiver_begin(&receiver, &header, &receipt);
    fs_receiver_abort(&receiver, &receipt);
    assert_string_equal(receipt.label->stream, "cam");
    assert_int_equal(rig.account.used, 0);
}

static void a_bare_jpeg_is_charged_as_it_grows(void **state)
{
    (void)state;
    static const uint8_t piece[10000];
    start("{}");
    header = rig_header(0, 0);
    header.jpeg = true;
    header.payload = FS_PAYLOAD_PIECES;
    fs_receiver_begin(&receiver, &header, &receipt);
    for (uint64_t bytes = sizeof piece; bytes <= 50 * sizeof piece; bytes += sizeof piece) {
        assert_int_equal(fs_receiver_append(&receiver, piece, sizeof piece, &receipt), FS_RECEIPT_NONE);
        assert_in_range(rig.account.used, bytes, 2 * bytes);
    }
    assert_int_equal(fs_receiver_complete(&receiver, &receipt), FS_RECEIPT_ERROR);
    assert_int_equal(receipt.error.code, FS_BAD_FRAME);
}

static void a_run_in_a_buffer_that_is_not_attached_uses_one_seq(void **state)
{
    (void)state;
    start("{}");
    header.payload = FS_PAYLOAD_ATTACHED;
    header.place.buffer = 3;
    header.frames = 5;
    assert_int_equal(fs_receiver_begin(&receiver, &header, &receipt), FS_RECEIPT_ERROR);
    assert_int_equal(receiver.run_index, 0);
    assert_int_equal(receiver.next_seq, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_frame_past_max_pending_waits_and_keeps_its_seq),
        RIG_TEST(a_dropped_frame_gets_one_error_and_its_bytes_are_thrown_away),
        RIG_TEST(a_frame_that_is_cut_off_is_named_and_gives_its_memory_back),
        RIG_TEST(a_bare_jpeg_is_charged_as_it_grows),
        RIG_TEST(a_run_in_a_buffer_that_is_not_attached_uses_one_seq),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
