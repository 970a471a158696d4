#include "daemon/net/reader.h"

#include "daemon/net/commands.h"
#include "daemon/net/connection.h"
#include "stats/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define BUFFER_BYTES (64 * FS_KIB)
#define HEADER_BYTES                                                                                         \
    256 /* what is read ahead before a large frame: pixels in the buffer are copied twice                    \
         */
#define TURN_BYTES FS_MIB
#define TURN_STEPS 1024

enum step { GO_ON, NEEDS_BYTES, NEEDS_DAEMON };

bool fs_reader_init(struct fs_reader *input, const struct fs_limits *limits)
{
    input->parser = fs_parser_create(limits);
    input->buffer = malloc(BUFFER_BYTES);
    input->readable = true;
    return input->parser && input->buffer;
}

void fs_reader_destroy(struct fs_reader *input)
{
    fs_descriptors_keep_only(&input->descriptors, UINT64_MAX);
    if (input->parser)
        fs_parser_destroy(input->parser);
    free(input->buffer);
}

static uint64_t position(const struct fs_reader *input)
{
    return input->received - (input->end - input->start);
}

int fs_reader_claim_descriptor(struct fs_reader *input)
{
    return fs_descriptors_claim(&input->descriptors, position(input) - input->message.line_bytes);
}

/* Called with an empty buffer. */
static enum step receive(struct fs_connection *connection)
{
    struct fs_reader *input = &connection->input;
    fs_receiver_submit(connection);
    if (input->descriptors.count)
        fs_descriptors_keep_only(&input->descriptors, input->received - fs_parser_line_bytes(input->parser));
    if (!input->readable)
        return NEEDS_BYTES;

    struct iovec parts[] = {fs_receiver_room(&connection->intake),
                            {input->buffer, input->expects_pixels ? HEADER_BYTES : BUFFER_BYTES}};
    union fs_descriptor_room room;
    struct msghdr message = {
        .msg_iov = parts, .msg_iovlen = FS_COUNT(parts), .msg_control = &room, .msg_controllen = sizeof room};
    ssize_t got = recvmsg(connection->socket, &message, MSG_CMSG_CLOEXEC);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
        input->readable = false;
        return NEEDS_BYTES;
    }
    /* A reset is how a sender that left replies unread says goodbye. */
    input->ended = got <= 0;
    if (input->ended)
        return GO_ON;

    fs_descriptors_add(&input->descriptors, &message, input->received, input->received + got);
    size_t direct = FS_MIN((size_t)got, parts[0].iov_len);
    connection->intake.received += direct;
    input->received += got;
    input->start = 0;
    input->end = got - direct;
    input->readable = input->end == parts[1].iov_len;
    input->progress_at = fs_now();
    return GO_ON;
}

static enum step take_payload(struct fs_connection *connection)
{
    struct fs_reader *input = &connection->input;
    struct fs_receiver *intake = &connection->intake;
    uint64_t due = intake->header.size - intake->received;
    if (!due)
        return fs_receiver_complete(connection) ? GO_ON : NEEDS_DAEMON;
    if (input->start < input->end) {
        size_t bytes = FS_MIN(due, input->end - input->start);
        fs_receiver_append(connection, input->buffer + input->start, bytes);
        input->start += bytes;
        return GO_ON;
    }
    input->expects_pixels = intake->header.size > BUFFER_BYTES && !intake->refused;
    if (!input->ended)
        return receive(connection);

    struct fs_error error;
    fs_fail(&error, FS_TRUNCATED, "the input ended inside a frame: %" PRIu64 " of its %" PRIu64 " bytes came",
            intake->received, intake->header.size);
    fs_connection_end_input(connection, &error);
    return GO_ON;
}

/* False if the message must wait. */
static bool deal_with(struct fs_connection *connection, const struct fs_message *message)
{
    if (connection->watcher) {
        struct fs_error error;
        fs_fail(&error, FS_BAD_MESSAGE, "a connection sends nothing after \"watch\": open another");
        fs_connection_end_input(connection, &error);
        return true;
    }
    switch (message->kind) {
    case FS_MESSAGE_FRAME:
        return fs_receiver_begin(connection, message->header);
    case FS_MESSAGE_PIECE:
        return fs_receiver_append(connection, message->piece, message->piece_bytes);
    case FS_MESSAGE_FRAME_END:
        return fs_receiver_complete(connection);
    case FS_MESSAGE_BAD_FRAME:
        fs_receiver_reject(connection, message->header, message->error);
        return true;
    default:
        return fs_command_run(connection, message);
    }
}

static enum step parse(struct fs_connection *connection)
{
    struct fs_reader *input = &connection->input;
    if (input->finishing) {
        fs_parser_finish(input->parser, &input->message);
        if (input->message.kind != FS_MESSAGE_NONE)
            return GO_ON;
        if (!connection->watcher)
            fs_connection_end_input(connection, NULL);
        return NEEDS_DAEMON;
    }
    size_t used = fs_parser_feed(input->parser, input->buffer + input->start, input->end - input->start,
                                 &input->message);
    input->start += used;
    if (used)
        input->expects_pixels = false;
    if (input->message.kind != FS_MESSAGE_NONE)
        return GO_ON;
    input->finishing = input->ended;
    return input->ended ? GO_ON : receive(connection);
}

static enum step take_step(struct fs_connection *connection)
{
    struct fs_reader *input = &connection->input;
    const struct fs_receiver *intake = &connection->intake;
    if (connection->buffers.busy || connection->output.out_of_memory)
        return NEEDS_DAEMON;
    if (input->message.kind != FS_MESSAGE_NONE) {
        if (!deal_with(connection, &input->message))
            return NEEDS_DAEMON;
        /* One message stands for a whole run of attached frames, which are taken one at a time. */
        if (!intake->run_index)
            input->message.kind = FS_MESSAGE_NONE;
        return GO_ON;
    }
    if (intake->active && intake->header.payload == FS_PAYLOAD_FOLLOWS)
        return take_payload(connection);
    if (!intake->active && !connection->watcher && fs_writer_full(connection))
        return NEEDS_DAEMON;
    return parse(connection);
}

void fs_reader_advance(struct fs_connection *connection)
{
    struct fs_reader *input = &connection->input;
    bool was_held_up = input->wait == FS_WAIT_FOR_DAEMON;
    uint64_t turn_end = input->received + TURN_BYTES;
    enum step step = GO_ON;
    for (unsigned steps = 0; step == GO_ON && steps < TURN_STEPS && input->received < turn_end; steps++)
        step = connection->state == FS_READING ? take_step(connection) : NEEDS_DAEMON;
    fs_receiver_submit(connection);

    static const enum fs_wait waits[] = {
        [GO_ON] = FS_WAIT_FOR_TURN, [NEEDS_BYTES] = FS_WAIT_FOR_BYTES, [NEEDS_DAEMON] = FS_WAIT_FOR_DAEMON};
    input->wait = waits[step];
    if (was_held_up)
        input->progress_at = connection->intake.started_at = fs_now();
}

bool fs_reader_drain(struct fs_connection *connection)
{
    for (uint64_t drained = 0; drained < TURN_BYTES;) {
        ssize_t got = read(connection->socket, connection->input.buffer, BUFFER_BYTES);
        if (got <= 0)
            return got == 0 || errno != EAGAIN;
        drained += got;
    }
    return false;
}
