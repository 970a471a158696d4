/* Carries out a connection's commands. */
#pragma once

#include "daemon/net/reference_commands.h"
#include "daemon/net/server.h"
#include "daemon/registry/changes.h"

struct fs_commands {
    struct fs_server *server;
    struct fs_stream *stream;
    struct fs_attachments *attachments;
    struct fs_wakeup *wakeup;
    bool may_watch;
    uint64_t watcher_bytes;

    enum fs_message_kind running; /* on another thread, or FS_MESSAGE_NONE */
    int buffer;                   /* of an `attach` or `detach` that is running */
    struct fs_status_request status;
    struct fs_stream_change change;
    struct fs_reference_commands references;
};

/* Whether the command may run only once all earlier messages are answered. */
bool fs_command_waits_for_frames(const struct fs_commands *commands, enum fs_message_kind kind);

/* `fd` came with an `attach`, and stays the caller's; see fs_descriptors_claim(). */
enum fs_command_state fs_commands_run(struct fs_commands *commands, const struct fs_message *message, int fd,
                                      struct fs_command_result *result);

/* While a command is running, call only this. The wakeup is posted when it has ended. */
enum fs_command_state fs_commands_poll(struct fs_commands *commands, struct fs_command_result *result);
