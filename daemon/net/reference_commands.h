/* Carries out a connection's `record`, `fetch` and `forget`. */
#pragma once

#include "daemon/batch/job.h"
#include "daemon/net/command_result.h"
#include "daemon/net/control.h"

struct fs_reference_commands {
    struct fs_stream *stream;
    struct fs_job_source *source;
    struct fs_control_rights control;
    uint64_t reply_bytes;

    /* Of the one that is running: */
    struct fs_active_recording *tap;
    uint64_t due;                         /* when to poll a tap even without a wakeup, or 0 */
    struct fs_named_reference *reference; /* to fetch or forget */
    struct fs_job *answer;                /* to a fetch */
    struct fs_call call;
    atomic_bool done;
    bool forgotten;
    struct fs_error error; /* if not */
};

/* These work like fs_commands_run() and fs_commands_poll(). */
enum fs_command_state fs_reference_commands_run(struct fs_reference_commands *commands,
                                                const struct fs_message *message,
                                                struct fs_command_result *result);
enum fs_command_state fs_reference_commands_poll(struct fs_reference_commands *commands,
                                                 struct fs_command_result *result);

/* Ends a `record` that waits for a stream's frames. Poll it as usual. */
void fs_reference_commands_cancel(struct fs_reference_commands *commands, const char *cause);
