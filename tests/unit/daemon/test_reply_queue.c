#include "daemon/net/reply_queue.h"
#include "tests/unit/daemon/rig.h"

static struct fs_reply_queue queue;

static void start(const char *settings)
{
    fs_reply_queue_init(&queue, &rig.source, &rig.stream, rig.server.pipeline);
    rig_set(settings);
}

/* A frame of four such pixels. */
static struct fs_job *add_frame(uint8_t value)
{
    struct fs_admitter admitter = rig_admitter();
    struct fs_header header = rig_header(2, 2);
    struct fs_admission_request request = {.label = {.stream = "7", .id = ""}, .header = &header};
    struct fs_error error;
    struct fs_job *job = NULL;
    assert_int_equal(fs_admit(&admitter, &request, &job, &error), FS_ADMITTED);
    memset(job->pixels.data, value, 4);
    fs_reply_queue_add_frame(&queue, job);
    return job;
}

static void add_renaming(void)
{
    const struct fs_applied_set set = {.settings = fs_settings_hold(rig.stream.settings), .renamed = true};
    fs_reply_queue_add_line(&queue, "renamed\n", &set);
}

static void measure(struct fs_job *job)
{
    struct fs_task_list tasks = STAILQ_HEAD_INITIALIZER(tasks);
    STAILQ_INSERT_TAIL(&tasks, &job->task, link);
    fs_pipeline_submit(rig.server.pipeline, &tasks);
    rig_await_post();
}

static void assert_holds(struct fs_block *block, const char *text)
{
    assert_non_null(block);
    assert_non_null(memmem(block->text, block->bytes, text, strlen(text)));
    fs_block_free(block, &rig.account);
}

static void answers_leave_in_order_and_motion_follows_that_order(void **state)
{
    (void)state;
    start("{\"stats\":[\"motion\"]}");
    struct fs_job *first = add_frame(10), *second = add_frame(13);
    fs_reply_queue_add_line(&queue, "ready\n", &(struct fs_applied_set){0});
    measure(second);
    assert_null(fs_reply_queue_pop(&queue));
    measure(first);
    assert_holds(fs_reply_queue_pop(&queue), "\"motion\":null");
    assert_holds(fs_reply_queue_pop(&queue), "\"change\":3,");
    assert_holds(fs_reply_queue_pop(&queue), "ready\n");
    assert_true(fs_reply_queue_empty(&queue));
}

static void an_error_leaves_the_history_and_a_new_name_clears_it(void **state)
{
    (void)state;
    struct fs_error error;
    start("{\"stats\":[\"motion\"]}");
    measure(add_frame(10));
    fs_fail(&error, FS_BAD_FRAME, "damaged");
    fs_reply_queue_add_error(&queue, &(struct fs_label){.stream = "7", .id = ""}, &error);
    measure(add_frame(15));
    add_renaming();
    measure(add_frame(20));
    const char *const expected[] = {"\"motion\":null", "damaged", "\"change\":5,", "renamed",
                                    "\"motion\":null"};
    for (size_t i = 0; i < FS_COUNT(expected); i++)
        assert_holds(fs_reply_queue_pop(&queue), expected[i]);
}

static void a_line_that_a_lane_wrote_ahead_is_written_again_if_its_history_is_another(void **state)
{
    (void)state;
    start("{\"stats\":[\"motion\"]}");
    struct fs_task_list tasks = STAILQ_HEAD_INITIALIZER(tasks);
    struct fs_job *jobs[3];
    for (size_t i = 0; i < FS_COUNT(jobs); i++) {
        if (i == 2)
            add_renaming();
        jobs[i] = add_frame(10 + 4 * i);
        jobs[i]->report.label.seq = i;
        STAILQ_INSERT_TAIL(&tasks, &jobs[i]->task, link);
    }
    fs_pipeline_submit(rig.server.pipeline, &tasks);
    while (!jobs[2]->done)
        rig_await_post();
    assert_true(!jobs[0]->reply.bytes && jobs[1]->reply.bytes && jobs[2]->reply.bytes);
    const char *const expected[] = {"\"motion\":null", "\"change\":4,", "renamed", "\"motion\":null"};
    for (size_t i = 0; i < FS_COUNT(expected); i++)
        assert_holds(fs_reply_queue_pop(&queue), expected[i]);
}

static void a_sender_without_replies_gets_an_empty_block(void **state)
{
    (void)state;
    start("{\"replies\":false}");
    measure(add_frame(1));
    struct fs_block *block = fs_reply_queue_pop(&queue);
    assert_int_equal(block->bytes, 0);
    fs_block_free(block, &rig.account);
}

static void an_abandoned_frame_is_answered_and_left_to_the_pipeline(void **state)
{
    (void)state;
    start("{\"stats\":[\"sum\"]}");
    measure(add_frame(2));
    struct fs_job *stuck = add_frame(3);
    assert_holds(fs_reply_queue_abandon(&queue, "it hangs"), "\"sum\":8");
    assert_holds(fs_reply_queue_abandon(&queue, "it hangs"), "it hangs");
    assert_null(fs_reply_queue_abandon(&queue, "it hangs"));
    assert_int_equal(queue.abandoned, 1);
    assert_int_equal(stuck->pixels.data[0], 3);
    fs_job_cancel(stuck);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(answers_leave_in_order_and_motion_follows_that_order),
        RIG_TEST(an_error_leaves_the_history_and_a_new_name_clears_it),
        RIG_TEST(a_line_that_a_lane_wrote_ahead_is_written_again_if_its_history_is_another),
        RIG_TEST(a_sender_without_replies_gets_an_empty_block),
        RIG_TEST(an_abandoned_frame_is_answered_and_left_to_the_pipeline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
