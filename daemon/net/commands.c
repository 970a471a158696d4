#include "daemon/net/commands.h"

#include "daemon/base/log.h"
#include "daemon/net/descriptors.h"

#include <inttypes.h>

/* Clients often attach a small ring before they fill it, which is not worth a message. */
#define NOTABLE_HOLES (16 * FS_MIB)
/* Shorter answers are sent even when `memory_bytes` is full, so that an operator can still ask. */
#define LONG_STATUS (64 * FS_KIB)

bool fs_command_waits_for_frames(const struct fs_commands *commands, enum fs_message_kind kind)
{
    return kind == FS_MESSAGE_STATUS || kind == FS_MESSAGE_DETACH || kind == FS_MESSAGE_WATCH ||
           kind == FS_MESSAGE_RECORD || kind == FS_MESSAGE_FORGET || kind == FS_MESSAGE_LEARN ||
           kind == FS_MESSAGE_FORGET_STREAM ||
           (kind == FS_MESSAGE_SET && fs_stream_set_must_wait(commands->stream));
}

static bool is_for_references(enum fs_message_kind kind)
{
    return kind == FS_MESSAGE_RECORD || kind == FS_MESSAGE_FETCH || kind == FS_MESSAGE_FORGET;
}

static bool changes_stream(enum fs_message_kind kind)
{
    return kind == FS_MESSAGE_TUNE || kind == FS_MESSAGE_LEARN || kind == FS_MESSAGE_FORGET_STREAM;
}

static bool run_watch(struct fs_commands *commands, const struct fs_operator_request *request,
                      struct fs_command_result *result)
{
    result->watcher = fs_watcher_add(&commands->server->streams.registry.services.watchers, commands->wakeup,
                                     request->stream, &request->filter, commands->watcher_bytes);
    fs_write_ok(result->short_line);
    return result->watcher || fs_fail(&result->error, FS_INTERNAL, "out of memory");
}

static bool start_change(struct fs_commands *commands, const struct fs_message *message,
                         struct fs_error *error)
{
    const char *what = message->kind == FS_MESSAGE_TUNE    ? "\"tune\""
                       : message->kind == FS_MESSAGE_LEARN ? "\"learn\""
                                                           : "forgetting a stream";
    return fs_control_check(&commands->references.control, what, error) &&
           fs_stream_change_start(&commands->change, &commands->server->streams.registry, message,
                                  commands->wakeup, error);
}

static bool start_attach(struct fs_commands *commands, int fd, struct fs_error *error)
{
    if (!fs_stream_settings(commands->stream)->replies)
        return fs_fail(
            error, FS_BAD_REQUEST,
            "\"attach\" needs \"replies\": true, because a reply is what gives a frame's bytes back");
    if (fd == FS_DESCRIPTOR_LOST)
        return fs_fail(error, FS_INTERNAL,
                       "the daemon is out of file descriptors, and could not receive the memfd");
    if (fd < 0)
        return fs_fail(
            error, FS_BAD_REQUEST,
            "no descriptor came with \"attach\": send the memfd as SCM_RIGHTS with the line's first byte");
    return fs_attachments_attach(commands->attachments, commands->buffer, fd, error);
}

static bool start(struct fs_commands *commands, const struct fs_message *message, int fd,
                  struct fs_command_result *result)
{
    enum fs_message_kind kind = message->kind;
    if ((kind == FS_MESSAGE_STATUS || kind == FS_MESSAGE_WATCH) && !commands->may_watch)
        return fs_fail(&result->error, FS_BAD_REQUEST,
                       "this socket has \"watch\": false, which refuses \"watch\" and \"status\"");
    if (changes_stream(kind))
        return start_change(commands, message, &result->error);
    switch (kind) {
    case FS_MESSAGE_SET:
        result->line = result->allocated =
            fs_stream_set(commands->stream, message->settings, &result->set, &result->error);
        return result->line;
    case FS_MESSAGE_WATCH:
        return run_watch(commands, message->operation, result);
    case FS_MESSAGE_STATUS:
        fs_server_request_status(commands->server, &commands->status, message->operation, commands->wakeup);
        return true;
    case FS_MESSAGE_ATTACH:
        commands->buffer = message->buffer;
        return start_attach(commands, fd, &result->error);
    case FS_MESSAGE_DETACH:
        commands->buffer = message->buffer;
        return fs_attachments_detach(commands->attachments, message->buffer, &result->error);
    default:
        result->error = *message->error;
        return false;
    }
}

static void clear(struct fs_command_result *result)
{
    result->line = result->short_line;
    result->allocated = NULL;
    result->job = NULL;
    result->set = (struct fs_applied_set){0};
    result->watcher = NULL;
}

static enum fs_command_state fail(const struct fs_commands *commands, struct fs_command_result *result)
{
    /* A sender that never reads would go on as if the command had worked. */
    result->error.fatal |= !fs_stream_settings(commands->stream)->replies;
    return FS_COMMAND_FAILED;
}

static enum fs_command_state follow(struct fs_commands *commands, enum fs_message_kind kind,
                                    enum fs_command_state state, struct fs_command_result *result)
{
    commands->running = state == FS_COMMAND_RUNNING ? kind : FS_MESSAGE_NONE;
    return state == FS_COMMAND_FAILED ? fail(commands, result) : state;
}

enum fs_command_state fs_commands_run(struct fs_commands *commands, const struct fs_message *message, int fd,
                                      struct fs_command_result *result)
{
    clear(result);
    if (is_for_references(message->kind))
        return follow(commands, message->kind,
                      fs_reference_commands_run(&commands->references, message, result), result);
    if (!start(commands, message, fd, result))
        return fail(commands, result);
    if (message->kind == FS_MESSAGE_SET || message->kind == FS_MESSAGE_WATCH)
        return FS_COMMAND_ANSWERED;
    commands->running = message->kind;
    return FS_COMMAND_RUNNING;
}

static bool finish_status(struct fs_commands *commands, struct fs_command_result *result)
{
    result->line = result->allocated = commands->status.line;
    if (!result->line)
        return fs_fail(&result->error, FS_INTERNAL, "out of memory");
    size_t bytes = strlen(result->line);
    return bytes < LONG_STATUS || fs_budget_has_room(&commands->server->budget, bytes) ||
           fs_fail(&result->error, FS_INTERNAL,
                   "memory_bytes has no room for the answer's %zu bytes: ask again", bytes);
}

static void finish_attach(const struct fs_commands *commands, struct fs_command_result *result)
{
    const struct fs_attachment *buffer = commands->attachments->attached[commands->buffer];
    fs_write_attached(result->short_line, buffer->number, buffer->size, buffer->pinned);
    if (buffer->unwritten >= NOTABLE_HOLES)
        fs_log_limited(
            LOG_NOTICE,
            "stream \"%s\" attached a sparse memfd: %" PRIu64 " of its %" PRIu64
            " bytes have no pages yet. They read as zeros, and those that the daemon touches or pins "
            "first count as its memory, within attached_total_bytes",
            fs_stream_settings(commands->stream)->stream, buffer->unwritten, buffer->size);
}

static enum fs_command_state poll_change(const struct fs_stream_change *change,
                                         struct fs_command_result *result)
{
    if (!change->done)
        return FS_COMMAND_RUNNING;
    fs_write_ok(result->short_line);
    result->allocated = change->line;
    result->line = change->line ? change->line : result->short_line;
    result->error = change->error;
    return change->made ? FS_COMMAND_ANSWERED : FS_COMMAND_FAILED;
}

enum fs_command_state fs_commands_poll(struct fs_commands *commands, struct fs_command_result *result)
{
    enum fs_message_kind kind = commands->running;
    clear(result);
    if (is_for_references(kind))
        return follow(commands, kind, fs_reference_commands_poll(&commands->references, result), result);
    if (changes_stream(kind))
        return follow(commands, kind, poll_change(&commands->change, result), result);
    if (!(kind == FS_MESSAGE_STATUS ? commands->status.done : commands->attachments->done))
        return FS_COMMAND_RUNNING;
    commands->running = FS_MESSAGE_NONE;
    if (kind == FS_MESSAGE_ATTACH)
        finish_attach(commands, result);
    else if (kind == FS_MESSAGE_DETACH)
        fs_write_detached(result->short_line, commands->buffer);
    else if (!finish_status(commands, result))
        return fail(commands, result);
    return FS_COMMAND_ANSWERED;
}
