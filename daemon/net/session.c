#include "daemon/net/session.h"

#include "daemon/base/log.h"
#include "stats/clock.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* A turn on the loop ends after this much reading, or this much time. */
#define TURN_BYTES FS_MIB
#define TURN_US 500
/* The store wakes nobody when it has caught up with freeing, so a frame that waits for that asks again. */
#define STORE_RETRY_US 5000

bool fs_session_init(struct fs_session *session, struct fs_server *server, struct fs_loop *loop,
                     struct fs_wakeup *wakeup, int socket, const struct fs_listener_config *listener,
                     const struct fs_limits *limits)
{
    session->number = fs_streams_next_number(&server->streams);
    if (!fs_reader_init(&session->reader, socket, limits) ||
        !fs_stream_init(&session->stream, &server->streams, wakeup, &listener->settings,
                        limits->reference_bytes, session->number)) {
        fs_reader_destroy(&session->reader);
        return false;
    }
    session->server = server;
    session->loop = loop;
    session->limits = *limits;
    session->is_sender = true;
    session->turned_away = server->connections >= limits->connections;
    STAILQ_INIT(&session->complete);

    session->account = (struct fs_account){.budget = &server->budget, .wakeup = wakeup};
    fs_job_source_init(&session->source, server->pool, &server->decoders, &session->account);
    session->attachments =
        (struct fs_attachments){.mapper = &server->mapper, .wakeup = wakeup, .limit = limits->attached_bytes};
    session->receiver.admitter = (struct fs_admitter){.source = &session->source,
                                                      .stream = &session->stream,
                                                      .attachments = &session->attachments,
                                                      .limits = &session->limits,
                                                      .partition = loop->partition};
    session->commands = (struct fs_commands){.server = server,
                                             .stream = &session->stream,
                                             .attachments = &session->attachments,
                                             .wakeup = wakeup,
                                             .may_watch = listener->watch,
                                             .watcher_bytes = limits->watcher_bytes};
    session->commands.references =
        (struct fs_reference_commands){.stream = &session->stream,
                                       .source = &session->source,
                                       .control = fs_control_rights(listener, socket),
                                       .reply_bytes = limits->reply_bytes};
    fs_reply_queue_init(&session->replies, &session->source, &session->stream, server->pipeline);
    fs_writer_init(&session->writer, socket, server->pool, &session->account);
    session->timeouts.stall_seconds = limits->stall_seconds;

    server->connections += !session->turned_away;
    server->senders++;
    return true;
}

bool fs_session_destroy(struct fs_session *session)
{
    if (session->replies.abandoned)
        return false;
    fs_reader_destroy(&session->reader);
    fs_stream_destroy(&session->stream);
    return true;
}

/* Stops reading. `error` is NULL at the end of the input; otherwise its line follows the earlier answers, in
 * the name of `label` or else of any frame that was arriving. */
static void end_input(struct fs_session *session, const struct fs_error *error, const struct fs_label *label)
{
    if (error && !session->fatal_code) {
        session->fatal_code = fs_code_name(error->code);
        if (error->code != FS_SHUTDOWN)
            fs_log_limited(LOG_WARNING, "connection %" PRIu64 " (stream \"%s\") ends with %s: %s",
                           session->number, fs_stream_settings(&session->stream)->stream, session->fatal_code,
                           error->message);
    }
    if (session->state != FS_READING)
        return;
    session->state = FS_ANSWERING;
    struct fs_receipt receipt;
    fs_receiver_abort(&session->receiver, &receipt);
    if (error)
        fs_reply_queue_add_error(&session->replies, label ? label : receipt.label, error);
    if (session->feed.watcher)
        fs_watcher_stop(session->feed.watcher);
}

static void add_error(struct fs_session *session, const struct fs_label *label, const struct fs_error *error)
{
    if (error->fatal)
        end_input(session, error, label);
    else
        fs_reply_queue_add_error(&session->replies, label, error);
}

static void end_with_internal(struct fs_session *session, const char *cause)
{
    struct fs_error error;
    fs_fail(&error, FS_INTERNAL, "%s", cause);
    error.fatal = true;
    end_input(session, &error, NULL);
}

void fs_session_fail(struct fs_session *session)
{
    session->replies.out_of_memory = true;
    end_with_internal(session, "out of memory");
}

/* Reading */

static void submit(struct fs_session *session)
{
    const struct fs_reader *reader = &session->reader;
    struct fs_task *first = STAILQ_FIRST(&session->complete);
    bool nothing_follows = !reader->readable && reader->start == reader->end && !session->receiver.active &&
                           !session->has_message;
    if (first && session->replies.frames == 1 && nothing_follows) {
        STAILQ_INIT(&session->complete);
        fs_loop_take_lone(session->loop, FS_CONTAINER(first, struct fs_job, task));
    }
    fs_pipeline_submit(session->server->pipeline, &session->complete);
}

static void add_frame(struct fs_session *session, struct fs_job *job)
{
    fs_reply_queue_add_frame(&session->replies, job);
    session->server->pending++;
    fs_loop_note_frame(session->loop);
    STAILQ_INSERT_TAIL(&session->complete, &job->task, link);
}

/* False if the receiver waits for room. */
static bool use_receipt(struct fs_session *session, enum fs_receipt_kind kind,
                        const struct fs_receipt *receipt)
{
    if (kind == FS_RECEIPT_JOB)
        add_frame(session, receipt->job);
    else if (kind == FS_RECEIPT_ERROR)
        add_error(session, receipt->label, &receipt->error);
    return kind != FS_RECEIPT_DEFERRED;
}

static void use_result(struct fs_session *session, enum fs_command_state state,
                       struct fs_command_result *result)
{
    if (result->job)
        fs_reply_queue_add_ready(&session->replies, result->job);
    else if (state == FS_COMMAND_ANSWERED)
        fs_reply_queue_add_line(&session->replies, result->line, &result->set);
    else if (state == FS_COMMAND_FAILED)
        add_error(session, NULL, &result->error);
    if (result->set.renamed)
        session->receiver.numbered = false;
    if (result->watcher)
        session->feed.watcher = result->watcher;
    free(result->allocated);
}

static bool run_command(struct fs_session *session, const struct fs_message *message)
{
    if (fs_command_waits_for_frames(&session->commands, message->kind) &&
        !fs_reply_queue_empty(&session->replies))
        return false;
    int fd = message->kind == FS_MESSAGE_ATTACH ? fs_reader_claim_descriptor(&session->reader) : -1;
    struct fs_command_result result;
    enum fs_command_state state = fs_commands_run(&session->commands, message, fd, &result);
    use_result(session, state, &result);
    if (fd >= 0)
        close(fd);
    return state != FS_COMMAND_DEFERRED;
}

/* Back-pressure: so much is unread that reading must stop. */
static bool too_much_unread(const struct fs_session *session)
{
    uint64_t unread = session->writer.bytes + session->replies.ready_bytes;
    return unread >= session->limits.unread_bytes || (unread && fs_account_in_debt(&session->account));
}

static bool frame_must_wait(struct fs_session *session)
{
    if (session->account.waiting) /* others queue behind it */
        return false;
    if (fs_recorder_awaits_store(&session->stream.recorder))
        session->retry_at = fs_now() + STORE_RETRY_US;
    return session->retry_at || (session->receiver.run_index && too_much_unread(session));
}

/* False if the message must wait. */
static bool handle_message(struct fs_session *session, const struct fs_message *message)
{
    struct fs_receiver *receiver = &session->receiver;
    struct fs_receipt receipt;
    if (session->feed.watcher) {
        fs_fail(&receipt.error, FS_BAD_MESSAGE, "a connection sends nothing after \"watch\": open another");
        end_input(session, &receipt.error, NULL);
        return true;
    }
    if (session->stream.recorder.waiting && !receiver->active)
        return false;
    switch (message->kind) {
    case FS_MESSAGE_FRAME:
        if (frame_must_wait(session))
            return false;
        session->frame_since = session->reader.received_at;
        return use_receipt(session, fs_receiver_begin(receiver, message->header, &receipt), &receipt);
    case FS_MESSAGE_PIECE:
        return use_receipt(
            session, fs_receiver_append(receiver, message->piece, message->piece_bytes, &receipt), &receipt);
    case FS_MESSAGE_FRAME_END:
        receiver->header.cut_off = message->header->cut_off;
        return use_receipt(session, fs_receiver_complete(receiver, &receipt), &receipt);
    case FS_MESSAGE_BAD_FRAME:
        return use_receipt(session, fs_receiver_reject(receiver, message->header, message->error, &receipt),
                           &receipt);
    default:
        return run_command(session, message);
    }
}

/* A step of reading returns FS_WAIT_FOR_TURN if another can follow. */
static enum fs_wait fill(struct fs_session *session)
{
    size_t direct;
    submit(session);
    if (!fs_reader_fill(&session->reader, fs_receiver_room(&session->receiver), &direct))
        return FS_WAIT_FOR_BYTES;
    session->receiver.received += direct;
    if (session->reader.failure)
        end_with_internal(session, strerror(session->reader.failure));
    return FS_WAIT_FOR_TURN;
}

static enum fs_wait read_payload(struct fs_session *session)
{
    struct fs_receiver *receiver = &session->receiver;
    struct fs_receipt receipt;
    uint64_t size = receiver->header.size;
    if (receiver->received == size)
        return use_receipt(session, fs_receiver_complete(receiver, &receipt), &receipt) ? FS_WAIT_FOR_TURN
                                                                                        : FS_WAIT_FOR_DAEMON;
    struct iovec buffered =
        fs_reader_take(&session->reader, size - receiver->received, receiver->refused ? 0 : size);
    if (buffered.iov_len) {
        fs_receiver_append(receiver, buffered.iov_base, buffered.iov_len, &receipt); /* it has the room */
    } else if (!session->reader.ended) {
        return fill(session);
    } else {
        fs_fail(&receipt.error, FS_TRUNCATED,
                "the input ended inside a frame: %" PRIu64 " of its %" PRIu64 " bytes came",
                receiver->received, size);
        end_input(session, &receipt.error, NULL);
    }
    return FS_WAIT_FOR_TURN;
}

static enum fs_wait read_step(struct fs_session *session)
{
    const struct fs_receiver *receiver = &session->receiver;
    if (session->state != FS_READING || session->commands.running || session->replies.out_of_memory)
        return FS_WAIT_FOR_DAEMON;
    if (!session->has_message) {
        if (receiver->active && receiver->header.payload == FS_PAYLOAD_FOLLOWS)
            return read_payload(session);
        if (!receiver->active && !session->feed.watcher && too_much_unread(session))
            return FS_WAIT_FOR_DAEMON;
        enum fs_parsed parsed = fs_reader_parse(&session->reader);
        if (parsed == FS_PARSED_ALL)
            return fill(session);
        if (parsed == FS_PARSED_END) {
            if (!session->feed.watcher)
                end_input(session, NULL, NULL);
            return FS_WAIT_FOR_DAEMON;
        }
        session->has_message = true;
    }
    if (!handle_message(session, &session->reader.message))
        return FS_WAIT_FOR_DAEMON;
    session->has_message = receiver->run_index;
    return FS_WAIT_FOR_TURN;
}

static void read_turn(struct fs_session *session)
{
    uint64_t start = fs_now(), most = session->reader.received + TURN_BYTES;
    if (session->wait == FS_WAIT_FOR_DAEMON)
        session->resumed_at = start;
    session->retry_at = 0;
    do
        session->wait = read_step(session);
    while (session->wait == FS_WAIT_FOR_TURN && session->reader.received < most &&
           fs_now() < start + TURN_US);
    submit(session);
}

/* Sending */

static struct fs_block *next_answer(struct fs_session *session)
{
    struct fs_server *server = session->server;
    struct fs_reply_queue *replies = &session->replies;
    if (server->phase != FS_ABANDONING)
        return fs_reply_queue_pop(replies);
    uint32_t before = replies->abandoned;
    struct fs_block *block = fs_reply_queue_abandon(
        replies, server->engine_failed ? "the engine failed" : "the daemon had to stop first");
    server->abandoned += replies->abandoned - before;
    return block;
}

/* Moves finished answers to the writer, and sends. False if nothing moved. */
static bool send_answers(struct fs_session *session, bool *more)
{
    uint32_t frames = session->replies.frames;
    uint64_t until = 0;
    for (struct fs_block *block; !session->feed.inside_line && (block = next_answer(session));) {
        fs_writer_add(&session->writer, block);
        uint64_t now = fs_now();
        until = until ? until : now + TURN_US;
        if (now >= until) {
            *more = true;
            break;
        }
    }
    if (frames != session->replies.frames) {
        session->server->pending -= frames - session->replies.frames;
        fs_loop_note_frame(session->loop);
    }
    return fs_writer_flush(&session->writer) || until;
}

static bool hung_up(const struct fs_session *session)
{
    struct pollfd socket = {.fd = session->reader.socket};
    return poll(&socket, 1, 0) == 1;
}

static void stop_sending(struct fs_session *session)
{
    struct fs_server *server = session->server;
    if (session->is_sender && --server->senders == 0 && server->phase != FS_SERVING)
        uv_async_send(&server->alert);
    session->is_sender = false;
}

static void end_for_shutdown(struct fs_session *session)
{
    struct fs_error error;
    fs_fail(&error, FS_SHUTDOWN,
            session->server->engine_failed ? "the daemon is stopping because its engine failed"
                                           : "the daemon is stopping");
    end_input(session, &error, NULL);
}

/* True if it could do more at once. */
static bool serve_watcher(struct fs_session *session)
{
    struct fs_server *server = session->server;
    stop_sending(session);
    /* Read before the lines, so that the last senders' are among them. */
    bool last_lines = server->phase != FS_SERVING && !server->senders;
    if (fs_watcher_cut_off(session->feed.watcher)) {
        struct fs_error error;
        fs_fail(&error, FS_TIMEOUT,
                "the watcher stalled inside a line whose memory other watchers needed (watcher_total_bytes)");
        end_input(session, &error, NULL);
    } else if (session->writer.gone || (session->reader.ended && hung_up(session))) {
        end_input(session, NULL, NULL);
        fs_writer_discard(&session->writer);
    } else if (session->state == FS_READING || session->feed.inside_line) {
        if (session->writer.bytes)
            return false;
        enum fs_fed fed = fs_feed_send(&session->feed, server, &session->writer);
        if (fed == FS_FED_SOME)
            return !session->writer.bytes;
        if (fed == FS_FED_NO_MEMORY)
            fs_session_fail(session);
        else if (last_lines)
            end_for_shutdown(session);
        else
            return false;
    }
    fs_feed_stop(&session->feed, &session->writer);
    return true;
}

/* Ending */

/* Ends the input for a cause that is not in its bytes. */
static void check_outer_causes(struct fs_session *session)
{
    struct fs_reference_commands *references = &session->commands.references;
    if (references->tap && session->server->phase != FS_SERVING)
        fs_reference_commands_cancel(references, "the daemon is stopping");
    else if (references->tap && (session->writer.gone || hung_up(session)))
        fs_reference_commands_cancel(references, "the connection has closed");
    if (session->state != FS_READING || session->commands.running)
        return;
    if (session->turned_away) {
        struct fs_error error;
        fs_fail(&error, FS_BUSY,
                "the daemon has its limit of %" PRIu64 " connections: try again, or raise \"connections\"",
                session->limits.connections);
        end_input(session, &error, NULL);
    } else if (session->server->phase != FS_SERVING && !session->feed.watcher) {
        end_for_shutdown(session);
    }
}

static void move_toward_closing(struct fs_session *session)
{
    if (session->state == FS_ANSWERING && fs_reply_queue_empty(&session->replies) &&
        !session->commands.running && !session->feed.watcher) {
        if (session->replies.truncated)
            session->fatal_code = fs_code_name(FS_TRUNCATED);
        fs_stream_end(&session->stream, session->fatal_code ? session->fatal_code : "closed");
        if (!session->replies.abandoned) {
            fs_stream_drop_references(&session->stream);
            fs_attachments_detach_all(&session->attachments);
        }
        stop_sending(session);
        session->state = FS_FLUSHING;
    }
    if (session->state != FS_FLUSHING || session->writer.bytes)
        return;
    if (session->replies.out_of_memory && !session->writer.gone)
        send(session->writer.socket, fs_out_of_memory_line, strlen(fs_out_of_memory_line), MSG_NOSIGNAL);
    /* Its place is free before the client can see the end, so that it may connect again at once. */
    session->server->connections -= !session->turned_away;
    session->state = FS_FINISHED;
}

bool fs_session_run(struct fs_session *session)
{
    bool more = false;
    if (session->commands.running) {
        struct fs_command_result result;
        use_result(session, fs_commands_poll(&session->commands, &result), &result);
    }
    send_answers(session, &more);
    check_outer_causes(session);
    read_turn(session);
    if (session->replies.out_of_memory)
        fs_session_fail(session);
    bool made_room = send_answers(session, &more);
    fs_stream_apply_posts(&session->stream);
    if (session->feed.watcher)
        more |= serve_watcher(session);
    move_toward_closing(session);
    return more || (session->state == FS_READING && (session->wait == FS_WAIT_FOR_TURN ||
                                                     (session->wait == FS_WAIT_FOR_DAEMON && made_room)));
}

static struct fs_waits waits_for_client(const struct fs_session *session)
{
    const struct fs_writer *writer = &session->writer;
    bool reading = session->state == FS_READING, held_up = session->wait == FS_WAIT_FOR_DAEMON;
    struct fs_waits waits = {0};
    if (reading && !held_up &&
        (session->receiver.active || fs_parser_inside_message(session->reader.parser))) {
        /* A wait for memory excuses only a sender that had bytes ready when it ended. */
        uint64_t received_at = session->reader.received_at, resumed_at = session->resumed_at;
        waits.message = (struct fs_client_wait){
            .overdue_closes = true,
            .bytes = fs_receiver_held_bytes(&session->receiver),
            .since = FS_MAX(session->frame_since, received_at >= resumed_at ? resumed_at : 0),
            .progress_at = FS_MAX(received_at, resumed_at)};
    }
    if (writer->bytes && !(reading && session->feed.watcher)) {
        bool stop_reading =
            reading && held_up && !session->commands.running &&
            (!session->replies.frames || session->account.waiting || too_much_unread(session));
        waits.replies = (struct fs_client_wait){.overdue_closes = stop_reading || session->fatal_code,
                                                .bytes = writer->charge,
                                                .since = fs_writer_oldest(writer),
                                                .progress_at = writer->sent_at};
    }
    return waits;
}

bool fs_session_may_stall(const struct fs_session *session)
{
    struct fs_waits waits = waits_for_client(session);
    return waits.message.overdue_closes || waits.replies.overdue_closes ||
           waits.replies.bytes > session->server->budget.own_share;
}

bool fs_session_check_stall(struct fs_session *session)
{
    struct fs_waits waits = waits_for_client(session);
    struct fs_pressure pressure = fs_account_pressure(&session->account);
    struct fs_error error;
    enum fs_stall stall = fs_timeouts_check(&session->timeouts, fs_now(), &waits, &pressure, &error);
    if (stall == FS_STALLED_REPLIES)
        fs_writer_discard(&session->writer);
    if (stall)
        end_input(session, &error, NULL);
    return stall;
}
