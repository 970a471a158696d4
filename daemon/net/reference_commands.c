#include "daemon/net/reference_commands.h"

#include "daemon/reference/files.h"

#include <inttypes.h>

static struct fs_named_reference *find(const struct fs_reference_commands *commands, const char *name,
                                       struct fs_error *error)
{
    struct fs_named_reference *reference = fs_scope_find(&commands->stream->scope, name);
    if (!reference)
        fs_fail(error, FS_BAD_REQUEST,
                "no reference of this connection's, and no shared one, has the name \"%s\"", name);
    return reference;
}

static void report_done(struct fs_reference_commands *commands)
{
    fs_named_reference_release(commands->reference);
    fs_wakeup_queue_signal(fs_wakeup_post_flag(commands->source->wakeup, &commands->done));
}

static enum fs_command_state record(struct fs_reference_commands *commands,
                                    const struct fs_record_request *request, struct fs_error *error)
{
    struct fs_stream *stream = commands->stream;
    if ((request->shared && !fs_control_check(&commands->control, "\"shared\"", error)) ||
        (request->has_stream && !fs_control_check(&commands->control, "\"stream\"", error)))
        return FS_COMMAND_FAILED;
    struct fs_active_recording *recording =
        fs_recording_create(request, &stream->scope, commands->source->wakeup);
    if (!recording) {
        fs_fail(error, FS_INTERNAL, "out of memory");
        return FS_COMMAND_FAILED;
    }
    if (request->has_stream && !fs_taps_add(&stream->streams->taps, recording, error)) {
        fs_recording_release(recording);
        return FS_COMMAND_FAILED;
    }
    fs_recorder_replace(&stream->recorder, request->has_stream ? NULL : recording);
    if (!request->has_stream)
        return FS_COMMAND_ANSWERED;
    commands->tap = recording;
    commands->due = fs_recording_check_time(recording);
    return FS_COMMAND_RUNNING;
}

static enum fs_command_state poll_tap(struct fs_reference_commands *commands,
                                      struct fs_command_result *result)
{
    struct fs_active_recording *tap = commands->tap;
    commands->due = fs_recording_check_time(tap);
    if (!tap->done)
        return FS_COMMAND_RUNNING;
    bool made = tap->made ||
                fs_fail(&result->error, FS_BAD_REQUEST, "\"%s\" was not recorded from the stream \"%s\": %s",
                        tap->request.name, tap->request.stream, tap->error.message);
    if (made)
        fs_write_recorded(result->short_line, tap->last_seq, tap->last_time_us);
    fs_taps_remove(&commands->stream->streams->taps, tap);
    fs_recording_release(tap);
    commands->tap = NULL;
    commands->due = 0;
    return made ? FS_COMMAND_ANSWERED : FS_COMMAND_FAILED;
}

void fs_reference_commands_cancel(struct fs_reference_commands *commands, const char *cause)
{
    struct fs_error error;
    fs_fail(&error, FS_BAD_REQUEST, "%s", cause);
    if (commands->tap)
        fs_recording_abort(commands->tap, &error);
}

static void write_answer(struct fs_call *call)
{
    struct fs_reference_commands *commands = FS_CONTAINER(call, struct fs_reference_commands, call);
    struct fs_reply *reply = &commands->answer->reply;
    reply->bytes =
        fs_write_fetched(reply->line, &commands->reference->plane, commands->reference->frames) - reply->line;
    report_done(commands);
}

/* The answer waits for memory as a frame does. */
static enum fs_command_state make_answer(struct fs_reference_commands *commands, uint64_t bytes,
                                         struct fs_error *error)
{
    struct fs_account *account = commands->source->account;
    uint64_t charge = fs_slot_size(fs_job_bytes(NULL, bytes, 0));
    bool too_long = bytes > commands->reply_bytes;
    enum fs_grant grant = too_long ? FS_NEVER : fs_account_take(account, charge, 0, true);
    if (grant == FS_NOT_NOW)
        return FS_COMMAND_DEFERRED;
    if (grant == FS_NEVER) {
        fs_fail(error, FS_TOO_LARGE,
                "the answer takes %" PRIu64
                " bytes, more than %s: raise that limit and connect again, or read a "
                "shared reference's .npy in the state folder",
                bytes, too_long ? "reply_bytes" : "one connection can have of memory_bytes");
        return FS_COMMAND_FAILED;
    }
    commands->answer = fs_job_create(commands->source, NULL, bytes, 0);
    if (commands->answer)
        return FS_COMMAND_RUNNING;
    fs_account_give(account, charge);
    fs_fail(error, FS_INTERNAL, "out of memory: the system refused %" PRIu64 " bytes for the answer", charge);
    return FS_COMMAND_FAILED;
}

static enum fs_command_state fetch(struct fs_reference_commands *commands, const char *name,
                                   struct fs_error *error)
{
    struct fs_named_reference *reference = commands->reference = find(commands, name, error);
    enum fs_command_state state =
        reference ? make_answer(commands, fs_fetched_bound(&reference->plane), error) : FS_COMMAND_FAILED;
    if (state != FS_COMMAND_DEFERRED)
        fs_account_end_frame(commands->source->account);
    if (state == FS_COMMAND_RUNNING)
        fs_store_run(reference->store, fs_named_reference_bytes(reference), &commands->call, write_answer);
    else
        fs_named_reference_release(reference);
    return state;
}

static void forget_shared(struct fs_call *call)
{
    struct fs_reference_commands *commands = FS_CONTAINER(call, struct fs_reference_commands, call);
    struct fs_references *references = commands->stream->scope.references;
    const char *name = commands->reference->name;
    commands->forgotten =
        !references->folder || fs_reference_file_remove(references->folder, name, &commands->error);
    if (commands->forgotten)
        fs_reference_table_remove(&references->shared, name);
    report_done(commands);
}

static enum fs_command_state forget(struct fs_reference_commands *commands, const char *name,
                                    struct fs_error *error)
{
    struct fs_scope *scope = &commands->stream->scope;
    if (fs_reference_table_remove(&scope->own, name))
        return FS_COMMAND_ANSWERED;
    commands->reference = find(commands, name, error);
    if (!commands->reference ||
        !fs_control_check(&commands->control, "forgetting a shared reference", error)) {
        fs_named_reference_release(commands->reference);
        return FS_COMMAND_FAILED;
    }
    if (scope->references->folder)
        fs_runner_push(&scope->references->folder->runner, &commands->call, forget_shared);
    else
        forget_shared(&commands->call);
    return FS_COMMAND_RUNNING;
}

enum fs_command_state fs_reference_commands_run(struct fs_reference_commands *commands,
                                                const struct fs_message *message,
                                                struct fs_command_result *result)
{
    fs_write_ok(result->short_line);
    commands->done = false;
    if (message->kind == FS_MESSAGE_RECORD)
        return record(commands, message->record, &result->error);
    if (message->kind == FS_MESSAGE_FETCH)
        return fetch(commands, message->name, &result->error);
    return forget(commands, message->name, &result->error);
}

enum fs_command_state fs_reference_commands_poll(struct fs_reference_commands *commands,
                                                 struct fs_command_result *result)
{
    fs_write_ok(result->short_line);
    if (commands->tap)
        return poll_tap(commands, result);
    if (!commands->done)
        return FS_COMMAND_RUNNING;
    result->job = commands->answer;
    commands->answer = NULL;
    if (result->job || commands->forgotten)
        return FS_COMMAND_ANSWERED;
    result->error = commands->error;
    return FS_COMMAND_FAILED;
}
