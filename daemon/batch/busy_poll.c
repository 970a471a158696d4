#include "daemon/batch/busy_poll.h"

#include "stats/clock.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SMALL_WORK FS_MIB
#define ANSWER_US 250
#define LEAD_US 400           /* time for the loop to wake, and then the lane */
#define SHORTEST_INTERVAL 600 /* a thread that has slept for less wakes quickly anyway */

static void on_timer(uv_poll_t *timer, int status, int events)
{
    struct fs_busy_poll *busy_poll = FS_CONTAINER(timer, struct fs_busy_poll, timer);
    uint64_t expirations;
    (void)status;
    (void)events;
    if (read(busy_poll->timer_fd, &expirations, sizeof expirations) < 0)
        return;
    busy_poll->spin_until = fs_now() + LEAD_US + FS_PREDICTOR_TOLERANCE;
    fs_pipeline_expect(busy_poll->pipeline, busy_poll->spin_until);
}

int fs_busy_poll_init(struct fs_busy_poll *busy_poll, uv_loop_t *loop, struct fs_pipeline *pipeline,
                      bool enabled)
{
    *busy_poll =
        (struct fs_busy_poll){.enabled = enabled,
                              .pipeline = pipeline,
                              .timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    int status =
        busy_poll->timer_fd < 0 ? -errno : uv_poll_init(loop, &busy_poll->timer, busy_poll->timer_fd);
    return status ? status : uv_poll_start(&busy_poll->timer, UV_READABLE, on_timer);
}

void fs_busy_poll_close(struct fs_busy_poll *busy_poll)
{
    uv_close((uv_handle_t *)&busy_poll->timer, NULL);
    close(busy_poll->timer_fd);
}

void fs_busy_poll_frame_came(struct fs_busy_poll *busy_poll, uint64_t now, uint64_t work)
{
    if (!busy_poll->enabled || work > SMALL_WORK)
        return;

    uint64_t next = fs_predictor_note(&busy_poll->predictor, now);
    busy_poll->alarm = next >= now + SHORTEST_INTERVAL ? next - LEAD_US : 0;
    busy_poll->spin_until = now + ANSWER_US;
}

void fs_busy_poll_frame_answered(struct fs_busy_poll *busy_poll)
{
    busy_poll->spin_until = 0;
}

/* Setting a timer is slow in a virtual machine, so it waits until the frame has had its answer. */
static void set_alarm(struct fs_busy_poll *busy_poll)
{
    timerfd_settime(busy_poll->timer_fd, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = fs_timespec(busy_poll->alarm)}, NULL);
    busy_poll->alarm = 0;
}

bool fs_busy_poll_may_sleep(struct fs_busy_poll *busy_poll)
{
    if (busy_poll->spin_until && fs_now() < busy_poll->spin_until)
        return false;
    if (busy_poll->alarm)
        set_alarm(busy_poll);
    return true;
}
