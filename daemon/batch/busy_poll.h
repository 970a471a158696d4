/* Waking a sleeping thread can take longer than measuring a frame. So a loop with one client busy-polls while
 * a single small frame is measured, and, for a periodic camera, the loop and one lane busy-poll just before
 * its next frame. Each loop owns one. */
#pragma once

#include "daemon/batch/pipeline.h"
#include "daemon/batch/predictor.h"

struct fs_busy_poll {
    bool enabled;
    struct fs_pipeline *pipeline;
    struct fs_predictor predictor;
    uint64_t spin_until;
    uint64_t alarm; /* still to be set, or 0 */
    int timer_fd;   /* libuv's timers count milliseconds */
    uv_poll_t timer;
};

/* Returns a libuv error code. */
int fs_busy_poll_init(struct fs_busy_poll *busy_poll, uv_loop_t *loop, struct fs_pipeline *pipeline,
                      bool enabled);
void fs_busy_poll_close(struct fs_busy_poll *busy_poll);

void fs_busy_poll_frame_came(struct fs_busy_poll *busy_poll, uint64_t now, uint64_t work);
void fs_busy_poll_frame_answered(struct fs_busy_poll *busy_poll);

/* Asked before each round of the loop. */
bool fs_busy_poll_may_sleep(struct fs_busy_poll *busy_poll);
