/* Waking a sleeping thread can take longer than measuring a frame. So a loop with one client stays awake
 * while a lone small frame is measured, and if the frames come at a steady rate, it and a lane wake just
 * before each. */
#pragma once

#include "daemon/batch/pipeline.h"
#include "daemon/batch/predictor.h"

struct fs_vigil {
    bool enabled;
    struct fs_pipeline *pipeline;
    struct fs_cadence cadence;
    uint64_t spin_until;
    uint64_t alarm; /* still to be set, or 0 */
    int timer_fd;   /* libuv's timers count milliseconds */
    uv_poll_t timer;
};

/* Returns a libuv error code. */
int fs_vigil_init(struct fs_vigil *vigil, uv_loop_t *loop, struct fs_pipeline *pipeline, bool enabled);
void fs_vigil_close(struct fs_vigil *vigil);

void fs_vigil_frame_came(struct fs_vigil *vigil, uint64_t now, uint64_t work);
void fs_vigil_frame_answered(struct fs_vigil *vigil);

/* Asked before each round of the loop. */
bool fs_vigil_may_sleep(struct fs_vigil *vigil);
