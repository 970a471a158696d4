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
    struct fs_vigil *vigil = FS_CONTAINER(timer, struct fs_vigil, timer);
    uint64_t expirations;
    (void)status;
    (void)events;
    if (read(vigil->timer_fd, &expirations, sizeof expirations) < 0)
        return;
    vigil->spin_until = fs_now() + LEAD_US + FS_CADENCE_TOLERANCE;
    fs_pipeline_expect(vigil->pipeline, vigil->spin_until);
}

int fs_vigil_init(struct fs_vigil *vigil, uv_loop_t *loop, struct fs_pipeline *pipeline, bool enabled)
{
    *vigil = (struct fs_vigil){.enabled = enabled,
                               .pipeline = pipeline,
                               .timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)};
    int status = vigil->timer_fd < 0 ? -errno : uv_poll_init(loop, &vigil->timer, vigil->timer_fd);
    return status ? status : uv_poll_start(&vigil->timer, UV_READABLE, on_timer);
}

void fs_vigil_close(struct fs_vigil *vigil)
{
    uv_close((uv_handle_t *)&vigil->timer, NULL);
    close(vigil->timer_fd);
}

void fs_vigil_frame_came(struct fs_vigil *vigil, uint64_t now, uint64_t work)
{
    if (!vigil->enabled || work > SMALL_WORK)
        return;

    uint64_t next = fs_cadence_note(&vigil->cadence, now);
    vigil->alarm = next >= now + SHORTEST_INTERVAL ? next - LEAD_US : 0;
    vigil->spin_until = now + ANSWER_US;
}

void fs_vigil_frame_answered(struct fs_vigil *vigil)
{
    vigil->spin_until = 0;
}

/* Setting a timer is slow in a virtual machine, so it waits until the frame has had its answer. */
static void set_alarm(struct fs_vigil *vigil)
{
    timerfd_settime(vigil->timer_fd, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = fs_timespec(vigil->alarm)}, NULL);
    vigil->alarm = 0;
}

bool fs_vigil_may_sleep(struct fs_vigil *vigil)
{
    if (vigil->spin_until && fs_now() < vigil->spin_until)
        return false;
    if (vigil->alarm)
        set_alarm(vigil);
    return true;
}
