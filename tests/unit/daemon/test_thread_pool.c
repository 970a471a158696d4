#include "tests/unit/daemon/rig.h"

#include <semaphore.h>
#include <unistd.h>

#define QUEUES 4
#define TASKS 100

static struct fs_task tasks[QUEUES][TASKS], gate;
static struct fs_task *order[QUEUES * TASKS];
static size_t taken;
static sem_t entered, opened;

static void process(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    (void)context;
    (void)thread;
    (void)count;
    if (*batch != &gate) {
        order[taken++] = *batch;
        return;
    }
    sem_post(&entered);
    sem_wait(&opened);
}

/* Returns once the one thread is held at the gate. */
static struct fs_thread_pool *start(struct fs_task_queue *queues)
{
    taken = gate.cost = 0;
    struct fs_thread_pool *pool = fs_thread_pool_create(
        &(struct fs_thread_pool_options){.name = "test", .threads = 1, .process = process});
    sem_init(&entered, 0, 0);
    sem_init(&opened, 0, 0);
    for (size_t i = 0; i < QUEUES; i++)
        fs_task_queue_init(&queues[i]);
    fs_thread_pool_push_one(pool, queues, &gate);
    sem_wait(&entered);
    return pool;
}

static void queues_get_equal_shares_of_the_cost(void **state)
{
    (void)state;
    static const uint64_t costs[QUEUES] = {100, 70, 100, 3};
    struct fs_task_queue queues[QUEUES];
    struct fs_thread_pool *pool = start(queues);
    for (size_t i = 0; i < QUEUES; i++) {
        for (size_t j = 0; j < TASKS; j++) {
            tasks[i][j].cost = costs[i];
            fs_thread_pool_push_one(pool, &queues[i], &tasks[i][j]);
        }
    }
    sem_post(&opened);
    fs_thread_pool_destroy(pool);

    assert_int_equal(taken, QUEUES * TASKS);
    uint64_t served[QUEUES] = {0}, most = 0;
    for (size_t i = 0; i < taken; i++) {
        size_t queue = ((uintptr_t)order[i] - (uintptr_t)tasks) / sizeof tasks[0];
        assert_ptr_equal(order[i], &tasks[queue][served[queue] / costs[queue]]);
        served[queue] += costs[queue];
        assert_true(served[queue] >= most);
        most = served[queue];
    }
}

static void a_light_task_goes_before_the_rest_of_a_round_of_heavy_ones(void **state)
{
    (void)state;
    struct fs_task_queue queues[QUEUES], light;
    struct fs_thread_pool *pool = start(queues);
    fs_task_queue_init(&light);
    gate.cost = 100;
    fs_thread_pool_push_one(pool, queues, &gate);
    for (size_t i = 1; i < QUEUES; i++) {
        tasks[i][0].cost = 100;
        fs_thread_pool_push_one(pool, &queues[i], tasks[i]);
    }
    sem_post(&opened);
    sem_wait(&entered);
    tasks[0][0].cost = 1;
    fs_thread_pool_push_one(pool, &light, tasks[0]);
    sem_post(&opened);
    fs_thread_pool_destroy(pool);
    assert_ptr_equal(order[0], tasks[0]);
}

static struct fs_thread_pool *lender;

static void push_meanwhile(void *context, unsigned thread, struct fs_task **batch, size_t count)
{
    static struct fs_task_queue queue;
    fs_task_queue_init(&queue);
    assert_false(fs_thread_pool_run_here(lender, tasks[2], process));
    fs_thread_pool_push_one(lender, &queue, tasks[1]);
    usleep(10000);
    process(context, thread, batch, count);
}

static void a_caller_takes_only_an_idle_threads_place_and_gives_it_back(void **state)
{
    (void)state;
    struct fs_task_queue queues[QUEUES];
    lender = start(queues);
    assert_false(fs_thread_pool_run_here(lender, tasks[0], process));
    sem_post(&opened);
    while (!fs_thread_pool_run_here(lender, tasks[0], push_meanwhile))
        usleep(100);
    fs_thread_pool_destroy(lender);
    assert_true(taken == 2 && order[0] == tasks[0] && order[1] == tasks[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queues_get_equal_shares_of_the_cost),
        cmocka_unit_test(a_light_task_goes_before_the_rest_of_a_round_of_heavy_ones),
        cmocka_unit_test(a_caller_takes_only_an_idle_threads_place_and_gives_it_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
