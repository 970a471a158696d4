#include "protocol/parser/parser.h"

#include "protocol/containers/y4m.h"
#include "protocol/parser/state.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define IDLE_BUFFER_BYTES 512
#define PLAIN_PIECE_BYTES 4096

struct fs_parser *fs_parser_create(const struct fs_limits *limits)
{
    struct fs_parser *parser = calloc(1, sizeof *parser);
    if (parser)
        parser->limits = *limits;
    return parser;
}

void fs_parser_destroy(struct fs_parser *parser)
{
    if (!parser)
        return;
    cJSON_Delete(parser->command.json);
    free(parser->buffer);
    free(parser);
}

/* Gives out the error that has just been filled. */
static void report(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message)
{
    message->kind = kind;
    if (parser->error.fatal)
        parser->state = STOPPED;
}

static void report_fatal(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message)
{
    parser->error.fatal = true;
    report(parser, kind, message);
}

static void give_piece(const uint8_t *piece, size_t bytes, struct fs_message *message)
{
    message->kind = FS_MESSAGE_PIECE;
    message->piece = piece;
    message->piece_bytes = bytes;
}

static bool reserve(struct fs_parser *parser, size_t bytes, struct fs_message *message)
{
    if (bytes <= parser->capacity)
        return true;
    size_t capacity = FS_MAX(FS_MAX(bytes, 2 * parser->capacity), IDLE_BUFFER_BYTES);
    uint8_t *buffer = realloc(parser->buffer, capacity);
    if (!buffer) {
        fs_fail(&parser->error, FS_INTERNAL, "the daemon has no memory left to read this message");
        report_fatal(parser, parser->state == IN_JSON ? FS_MESSAGE_BAD_COMMAND : FS_MESSAGE_BAD_FRAME,
                     message);
        return false;
    }
    parser->buffer = buffer;
    parser->capacity = capacity;
    return true;
}

static bool append(struct fs_parser *parser, const uint8_t *input, size_t bytes, struct fs_message *message)
{
    if (!reserve(parser, parser->buffered + bytes, message))
        return false;
    memcpy(parser->buffer + parser->buffered, input, bytes);
    parser->buffered += bytes;
    return true;
}

/* Lines */

static void refuse_json(struct fs_parser *parser, const struct fs_json_fault *fault, size_t bytes,
                        struct fs_message *message)
{
    fs_fail(&parser->error, FS_BAD_MESSAGE, "bad JSON at byte %zu of the line: %s%s", fault->offset + 1,
            fault->cause,
            fault->offset == bytes ? "; a message must be whole on one line, as jq -c writes it" : "");
    report(parser, FS_MESSAGE_BAD_COMMAND, message);
}

static void read_json(struct fs_parser *parser, const char *line, size_t bytes, struct fs_message *message)
{
    struct fs_request request;
    struct fs_json_fault fault;
    message->line_bytes = bytes;
    if (!fs_request_scan(&request, line, bytes, &fault)) {
        refuse_json(parser, &fault, bytes, message);
    } else if (request.written & 1U << FS_KEY_OP) {
        if (!fs_command_read(&parser->command, &request, line, bytes, message, &parser->error))
            report(parser, FS_MESSAGE_BAD_COMMAND, message);
    } else if (!fs_header_read(&parser->header, &request, &parser->last_format, parser->limits.frame_bytes,
                               &parser->error)) {
        report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (parser->header.indexed && parser->header.payload == FS_PAYLOAD_FOLLOWS) {
        parser->state = BETWEEN_FRAMES;
        parser->next_index = 0;
    } else {
        message->kind = FS_MESSAGE_FRAME;
    }
}

static void read_y4m_header(struct fs_parser *parser, const char *line, size_t bytes,
                            struct fs_message *message)
{
    if (fs_y4m_read(&parser->header, line, bytes, parser->limits.frame_bytes, &parser->error))
        parser->y4m_frame = parser->header.frame;
    else
        report(parser, FS_MESSAGE_BAD_FRAME, message);
}

static void read_y4m_frame_line(struct fs_parser *parser, const char *line, struct fs_message *message)
{
    if (!parser->y4m_frame.width || !fs_is_space(line[strlen("FRAME")])) {
        fs_fail(&parser->error, FS_BAD_MESSAGE,
                "a Y4M frame needs a YUV4MPEG2 header on this connection, then a line with the word FRAME");
        report(parser, FS_MESSAGE_BAD_FRAME, message);
        return;
    }
    parser->header.frame = parser->y4m_frame;
    parser->header.size = fs_frame_bytes(&parser->y4m_frame);
    message->kind = FS_MESSAGE_FRAME;
}

void fs_parser_read_line(struct fs_parser *parser, const uint8_t *line, size_t bytes,
                         struct fs_message *message)
{
    enum state state = parser->state;
    parser->state = BETWEEN_MESSAGES;
    parser->buffered = 0;
    if (state == IN_JSON)
        read_json(parser, (const char *)line, bytes, message);
    else if (state == IN_Y4M_HEADER)
        read_y4m_header(parser, (const char *)line, bytes, message);
    else
        read_y4m_frame_line(parser, (const char *)line, message);
}

static size_t gather_line(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                          struct fs_message *message)
{
    uint64_t limit = parser->limits.line_bytes;
    size_t room = limit - FS_MIN(limit, parser->buffered); /* the line end is not counted */
    const uint8_t *newline = memchr(input, '\n', FS_MIN(bytes, room + 1));
    if (!newline && bytes > room) {
        fs_fail(&parser->error, FS_TOO_LARGE,
                "a line is past the limit line_bytes, %" PRIu64
                ": raise that for so long a command, or end each header and command with a newline",
                limit);
        report_fatal(parser, parser->state == IN_JSON ? FS_MESSAGE_BAD_COMMAND : FS_MESSAGE_BAD_FRAME,
                     message);
        return room + 1;
    }
    size_t used = newline ? (size_t)(newline - input) + 1 : bytes;
    if (newline && !parser->buffered)
        fs_parser_read_line(parser, input, used, message);
    else if (append(parser, input, used, message) && newline)
        fs_parser_read_line(parser, parser->buffer, parser->buffered, message);
    return used;
}

static void announce_next_frame(struct fs_parser *parser, struct fs_message *message)
{
    parser->header.index = parser->next_index++;
    if (parser->next_index == parser->header.frames)
        parser->state = BETWEEN_MESSAGES;
    message->kind = FS_MESSAGE_FRAME;
}

/* Netpbm */

static size_t read_netpbm_header(struct fs_parser *parser, const uint8_t *input, struct fs_message *message)
{
    enum fs_netpbm_step step =
        fs_netpbm_header_byte(&parser->netpbm, *input, &parser->limits, &parser->header, &parser->error);
    if (step == FS_NETPBM_FAILED) {
        report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (step != FS_NETPBM_MORE) {
        parser->state = parser->header.payload == FS_PAYLOAD_PIECES ? IN_PLAIN_SAMPLES : BETWEEN_MESSAGES;
        message->kind = FS_MESSAGE_FRAME;
    }
    return step != FS_NETPBM_DONE_BEFORE;
}

static size_t read_plain_samples(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                                 struct fs_message *message)
{
    if (!reserve(parser, PLAIN_PIECE_BYTES, message))
        return 0;
    enum fs_netpbm_step step = FS_NETPBM_MORE;
    size_t used = 0, filled = 0;
    while (step == FS_NETPBM_MORE && used < bytes && filled + 2 <= PLAIN_PIECE_BYTES)
        step = fs_netpbm_plain_byte(&parser->netpbm, input[used++], parser->buffer, &filled, &parser->error);
    if (step == FS_NETPBM_FAILED)
        report(parser, FS_MESSAGE_BAD_FRAME, message);
    else if (filled)
        give_piece(parser->buffer, filled, message);
    if (step != FS_NETPBM_DONE_BEFORE)
        return used;
    parser->state = PIECES_ENDED;
    return used - 1;
}

/* JPEG */

static void announce_jpeg(struct fs_parser *parser, struct fs_message *message)
{
    fs_header_clear(&parser->header);
    parser->header.payload = FS_PAYLOAD_PIECES;
    parser->header.jpeg = true;
    if (parser->search.skipped > MAX_UNREPORTED_SKIP)
        parser->header.skipped_bytes = parser->search.skipped;
    parser->search = (struct fs_jpeg_search){0};
    parser->walk = (struct fs_jpeg_walk){0};
    parser->jpeg_bytes = 0;
    parser->after_jpeg = true;
    parser->state = JPEG_ANNOUNCED;
    message->kind = FS_MESSAGE_FRAME;
}

static void give_jpeg_piece(struct fs_parser *parser, const uint8_t *piece, size_t bytes,
                            struct fs_message *message)
{
    parser->jpeg_bytes += bytes;
    if (parser->jpeg_bytes > parser->limits.frame_bytes) {
        fs_fail(&parser->error, FS_TOO_LARGE, "a JPEG has not ended within the limit frame_bytes, %" PRIu64,
                parser->limits.frame_bytes);
        report_fatal(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (parser->walk.end == FS_JPEG_CUT) {
        fs_fail(&parser->error, FS_BAD_FRAME,
                "the JPEG is cut short: the next one starts after %" PRIu64 " bytes", parser->jpeg_bytes - 2);
        parser->state = JPEG_FOUND;
        report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else {
        parser->state = parser->walk.end == FS_JPEG_ENDED ? PIECES_ENDED : IN_JPEG;
        give_piece(piece, bytes, message);
    }
}

static size_t search_for_jpeg(struct fs_parser *parser, const uint8_t *input, size_t bytes)
{
    size_t used = fs_jpeg_search(&parser->search, input, bytes);
    parser->mjpeg = true;
    parser->state = parser->search.found ? JPEG_FOUND : BETWEEN_JPEGS;
    return used;
}

/* The start of a message */

static void begin_line(struct fs_parser *parser, enum state state, size_t bytes, struct fs_message *message)
{
    parser->state = state;
    append(parser, parser->signature, bytes, message);
}

static void begin_message(struct fs_parser *parser, enum fs_start start, struct fs_message *message)
{
    size_t bytes = parser->signature_bytes;
    parser->signature_bytes = 0;
    if (start == FS_START_BYTE_ORDER_MARK)
        return;
    bool after_jpeg = parser->after_jpeg;
    parser->after_jpeg = false;
    fs_header_clear(&parser->header);
    if (start == FS_START_JPEG) {
        parser->state = JPEG_FOUND;
    } else if (start == FS_START_NETPBM) {
        fs_netpbm_start(&parser->netpbm, (char)parser->signature[1]);
        parser->state = IN_NETPBM_HEADER;
    } else if (start == FS_START_JSON) {
        begin_line(parser, IN_JSON, bytes, message);
    } else if (start == FS_START_Y4M) {
        begin_line(parser, IN_Y4M_HEADER, bytes, message);
    } else if (start == FS_START_Y4M_FRAME && (parser->y4m_frame.width || !after_jpeg)) {
        begin_line(parser, IN_Y4M_FRAME_LINE, bytes, message);
    } else if (start == FS_START_MULTIPART || after_jpeg) {
        search_for_jpeg(parser, parser->signature, bytes);
    } else {
        fs_signature_refuse(parser->signature, bytes, &parser->error);
        report(parser, FS_MESSAGE_BAD_COMMAND, message);
    }
}

static size_t read_signature(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                             struct fs_message *message)
{
    if (!parser->signature_bytes) {
        size_t blank = 0;
        while (blank < bytes && (fs_is_space(input[blank]) || (parser->after_jpeg && !input[blank])))
            blank++;
        if (blank)
            return blank;
        if (*input == '{' && !parser->after_jpeg) {
            fs_header_clear(&parser->header);
            parser->state = IN_JSON;
            return gather_line(parser, input, bytes, message);
        }
    }
    parser->signature[parser->signature_bytes++] = *input;
    enum fs_start start = fs_signature_find(parser->signature, parser->signature_bytes);
    if (start != FS_START_UNDECIDED)
        begin_message(parser, start, message);
    return 1;
}

/* Takes one step with input, of which there is some, and returns how much it used. */
static size_t read_input(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                         struct fs_message *message)
{
    switch (parser->state) {
    case BETWEEN_MESSAGES:
        return read_signature(parser, input, bytes, message);
    case BETWEEN_JPEGS:
        return search_for_jpeg(parser, input, bytes);
    case BETWEEN_FRAMES:
        announce_next_frame(parser, message);
        return 0;
    case IN_JSON:
    case IN_Y4M_HEADER:
    case IN_Y4M_FRAME_LINE:
        return gather_line(parser, input, bytes, message);
    case IN_NETPBM_HEADER:
        return read_netpbm_header(parser, input, message);
    case IN_PLAIN_SAMPLES:
        return read_plain_samples(parser, input, bytes, message);
    case IN_JPEG:
        bytes = fs_jpeg_walk(&parser->walk, input, bytes);
        give_jpeg_piece(parser, input, bytes, message);
        return bytes;
    default:
        return bytes;
    }
}

static bool give_waiting_message(struct fs_parser *parser, struct fs_message *message)
{
    static const uint8_t start_marker[] = {0xFF, 0xD8};
    if (parser->state == JPEG_FOUND) {
        announce_jpeg(parser, message);
    } else if (parser->state == JPEG_ANNOUNCED) {
        give_jpeg_piece(parser, start_marker, sizeof start_marker, message);
    } else if (parser->state == PIECES_ENDED) {
        parser->state = parser->mjpeg ? BETWEEN_JPEGS : BETWEEN_MESSAGES;
        message->kind = FS_MESSAGE_FRAME_END;
    }
    return message->kind != FS_MESSAGE_NONE;
}

static void release_last_message(struct fs_parser *parser)
{
    if (parser->command.json) {
        cJSON_Delete(parser->command.json);
        parser->command.json = NULL;
    }
    if (parser->state == BETWEEN_MESSAGES && parser->capacity > IDLE_BUFFER_BYTES) {
        free(parser->buffer);
        parser->buffer = NULL;
        parser->capacity = 0;
    }
}

size_t fs_parser_feed(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                      struct fs_message *message)
{
    release_last_message(parser);
    *message = (struct fs_message){.header = &parser->header, .error = &parser->error};
    size_t used = 0;
    while (!message->kind && !give_waiting_message(parser, message) && used < bytes)
        used += read_input(parser, input + used, bytes - used, message);
    return used;
}

bool fs_parser_inside_message(const struct fs_parser *parser)
{
    return parser->state > STOPPED || parser->signature_bytes;
}

size_t fs_parser_line_bytes(const struct fs_parser *parser)
{
    if (parser->state == IN_JSON)
        return parser->buffered;
    return parser->signature_bytes == 1 && parser->signature[0] == '{';
}
