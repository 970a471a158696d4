/* A server on the CPU and the state that a connection's parts share, with no listener and no running loop. */
#pragma once

#include "config/config.h"
#include "daemon/batch/admission.h"
#include "daemon/net/server.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define RIG_WAKEUPS 200
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

extern struct rig {
    uv_loop_t loop;
    struct fs_wakeup_queue queue;
    struct fs_wakeup wakeups[RIG_WAKEUPS]; /* the first is the connection's */
    struct fs_config config;
    struct fs_server server;
    struct fs_account account;
    struct fs_job_source source;
    struct fs_stream stream; /* named "7" */
    struct fs_attachments attachments;
    int socket, client; /* the two ends, neither of which blocks */
} rig;

int rig_set_up(void **state);

/* Fails the test if the connection still holds memory. */
int rig_tear_down(void **state);

/* Applies the JSON of a `set`. */
void rig_set(const char *settings);

/* Whether this wakeup was posted since the last time of asking. */
bool rig_was_posted(size_t index);

/* Waits for the connection's wakeup. */
void rig_await_post(void);

/* The connection's, and the header of a gray8 frame whose bytes follow. */
struct fs_admitter rig_admitter(void);
struct fs_header rig_header(uint32_t width, uint32_t height);
