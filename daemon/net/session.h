/* The protocol on one connection. It alone joins the parts: whatever has happened, a round sends what is
 * finished, then reads and admits what it can. It belongs to its loop, and knows nothing of polling. */
#pragma once

#include "config/config.h"
#include "daemon/net/commands.h"
#include "daemon/net/feed.h"
#include "daemon/net/loop.h"
#include "daemon/net/reader.h"
#include "daemon/net/receiver.h"
#include "daemon/net/reply_queue.h"
#include "daemon/net/timeouts.h"
#include "daemon/net/writer.h"

enum fs_session_state {
    FS_READING,
    FS_ANSWERING, /* nothing more will be read */
    FS_FLUSHING,  /* all is answered, and watchers have been told */
    FS_FINISHED,
};

/* Why reading stopped. */
enum fs_wait {
    FS_WAIT_FOR_BYTES,
    FS_WAIT_FOR_DAEMON, /* for memory, for earlier frames, or for the client to read its replies */
    FS_WAIT_FOR_TURN,   /* it could go on, but others share the loop */
};

struct fs_session {
    struct fs_server *server;
    struct fs_loop *loop;
    uint64_t number;
    struct fs_limits limits;
    enum fs_session_state state;
    enum fs_wait wait;
    bool turned_away, is_sender;
    const char *fatal_code; /* NULL while no fatal error has ended it */
    bool has_message;       /* the reader's is parsed, but not dealt with yet */
    uint64_t retry_at;      /* when to try it again though nothing wakes the session, or 0 */
    uint64_t frame_since,
        resumed_at; /* when the arriving frame began; when the daemon last stopped holding it up */
    struct fs_task_list complete; /* frames to submit together */

    struct fs_account account;
    struct fs_job_source source;
    struct fs_stream stream;
    struct fs_attachments attachments;
    struct fs_reader reader;
    struct fs_receiver receiver;
    struct fs_commands commands;
    struct fs_reply_queue replies;
    struct fs_feed feed;
    struct fs_writer writer;
    struct fs_timeouts timeouts;
};

/* On the main thread, on all zeros. False if memory ran out. */
bool fs_session_init(struct fs_session *session, struct fs_server *server, struct fs_loop *loop,
                     struct fs_wakeup *wakeup, int socket, const struct fs_listener_config *listener,
                     const struct fs_limits *limits);

/* Once it has finished. False if the pipeline still has some of its jobs: its memory must then stay. */
bool fs_session_destroy(struct fs_session *session);

/* Runs a round. True if it could do more at once. */
bool fs_session_run(struct fs_session *session);

/* Ends it, for want of the memory to go on. The next round finishes it. */
void fs_session_fail(struct fs_session *session);

/* While this holds, schedule checks with `timeouts`. A check returns true if it ended the session. */
bool fs_session_may_stall(const struct fs_session *session);
bool fs_session_check_stall(struct fs_session *session);

/* When to run a round even if nothing happens, or 0. */
static inline uint64_t fs_session_due(const struct fs_session *session)
{
    return session->retry_at ? session->retry_at : session->commands.references.due;
}
