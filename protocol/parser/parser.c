#include "protocol/parser/parser.h"

#include "protocol/containers/y4m.h"
#include "protocol/parser/jpegs.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

/* Lines */

static const char *json_remedy(const char *line, size_t bytes, size_t offset)
{
    if (offset == bytes)
        return "; a message must be whole on one line, as jq -c writes it";
    if (line[offset] == '#' || line[offset] == '/')
        return "; JSON has no comments, and text goes in double quotes";
    if (line[offset] == 'T' || line[offset] == 'F' || line[offset] == 'N')
        return "; write true, false and null in lower case, and text in double quotes";
    return "";
}

static void refuse_json(struct fs_parser *parser, const struct fs_json_fault *fault, const char *line,
                        size_t bytes, struct fs_message *message)
{
    fs_fail(&parser->error, FS_BAD_MESSAGE, "bad JSON at byte %zu of the line: %s%s", fault->offset + 1,
            fault->cause, json_remedy(line, bytes, fault->offset));
    fs_parser_report(parser, FS_MESSAGE_BAD_COMMAND, message);
}

static void read_json(struct fs_parser *parser, const char *line, size_t bytes, struct fs_message *message)
{
    struct fs_request request;
    struct fs_json_fault fault;
    message->line_bytes = bytes;
    if (!fs_request_scan(&request, line, bytes, &fault)) {
        refuse_json(parser, &fault, line, bytes, message);
    } else if (request.written & 1U << FS_KEY_OP) {
        if (!fs_command_read(&parser->command, &request, line, bytes, message, &parser->error))
            fs_parser_report(parser, FS_MESSAGE_BAD_COMMAND, message);
    } else if (!fs_header_read(&parser->header, &request, &parser->last_format, parser->limits.frame_bytes,
                               &parser->error)) {
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (!parser->header.size) {
        fs_jpegs_begin_stream(parser, true);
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
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
}

static void read_y4m_frame_line(struct fs_parser *parser, const char *line, struct fs_message *message)
{
    if (!parser->y4m_frame.width || !fs_is_space(line[strlen("FRAME")])) {
        fs_fail(&parser->error, FS_BAD_MESSAGE,
                "a Y4M frame needs a YUV4MPEG2 header on this connection, then a line with the word FRAME");
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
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
        fs_parser_report_fatal(
            parser, parser->state == IN_JSON ? FS_MESSAGE_BAD_COMMAND : FS_MESSAGE_BAD_FRAME, message);
        return room + 1;
    }
    size_t used = newline ? (size_t)(newline - input) + 1 : bytes;
    if (newline && !parser->buffered)
        fs_parser_read_line(parser, input, used, message);
    else if (fs_parser_append(parser, input, used, message) && newline)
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
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (step != FS_NETPBM_MORE) {
        parser->state = parser->header.payload == FS_PAYLOAD_PIECES ? IN_PLAIN_SAMPLES : BETWEEN_MESSAGES;
        message->kind = FS_MESSAGE_FRAME;
    }
    return step != FS_NETPBM_DONE_BEFORE;
}

static size_t read_plain_samples(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                                 struct fs_message *message)
{
    if (!fs_parser_reserve(parser, PLAIN_PIECE_BYTES, message))
        return 0;
    enum fs_netpbm_step step = FS_NETPBM_MORE;
    size_t used = 0, filled = 0;
    while (step == FS_NETPBM_MORE && used < bytes && filled + 2 <= PLAIN_PIECE_BYTES)
        step = fs_netpbm_plain_byte(&parser->netpbm, input[used++], parser->buffer, &filled, &parser->error);
    if (step == FS_NETPBM_FAILED)
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
    else if (filled)
        fs_parser_give_piece(parser->buffer, filled, message);
    if (step != FS_NETPBM_DONE_BEFORE)
        return used;
    parser->state = SAMPLES_ENDED;
    return used - 1;
}

/* The start of a message */

static void begin_line(struct fs_parser *parser, enum state state, size_t bytes, struct fs_message *message)
{
    parser->state = state;
    fs_parser_append(parser, parser->signature, bytes, message);
}

static void begin_message(struct fs_parser *parser, enum fs_start start, struct fs_message *message)
{
    size_t bytes = parser->signature_bytes;
    parser->signature_bytes = 0;
    if (start == FS_START_BYTE_ORDER_MARK)
        return;
    if (start == FS_START_JPEG) {
        parser->state = JPEG_FOUND;
        return;
    }
    if (start == FS_START_MULTIPART)
        fs_jpegs_begin_stream(parser, false);
    bool stray = start == FS_START_FOREIGN || (start == FS_START_Y4M_FRAME && !parser->y4m_frame.width);
    if (start == FS_START_MULTIPART || (stray && parser->after_jpeg)) {
        fs_jpegs_search(parser, parser->signature, bytes);
        return;
    }
    parser->after_jpeg = false;
    fs_jpegs_leave(parser);
    fs_header_clear(&parser->header);
    if (start == FS_START_NETPBM) {
        fs_netpbm_start(&parser->netpbm, (char)parser->signature[1]);
        parser->state = IN_NETPBM_HEADER;
    } else if (start == FS_START_JSON) {
        begin_line(parser, IN_JSON, bytes, message);
    } else if (start == FS_START_Y4M) {
        begin_line(parser, IN_Y4M_HEADER, bytes, message);
    } else if (start == FS_START_Y4M_FRAME) {
        begin_line(parser, IN_Y4M_FRAME_LINE, bytes, message);
    } else {
        fs_signature_refuse(parser->signature, bytes, &parser->error);
        fs_parser_report(parser, FS_MESSAGE_BAD_COMMAND, message);
    }
}

static size_t read_signature(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                             struct fs_message *message)
{
    if (!parser->signature_bytes) {
        size_t blank = 0;
        while (blank < bytes && (fs_is_space(input[blank]) || (parser->after_jpeg && !input[blank])))
            blank++;
        if (blank) {
            fs_jpeg_search_pass_blanks(&parser->jpegs.search, input, blank);
            return blank;
        }
        if (*input == '{' && !parser->after_jpeg) {
            fs_header_clear(&parser->header);
            parser->state = IN_JSON;
            return gather_line(parser, input, bytes, message);
        }
    }
    parser->signature[parser->signature_bytes++] = *input;
    enum fs_start start = fs_signature_find(parser->signature, parser->signature_bytes, !parser->after_jpeg);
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
        return fs_jpegs_search(parser, input, bytes);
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
        return fs_jpegs_read(parser, input, bytes, message);
    case IN_HELD_JPEG:
        return fs_jpegs_hold(parser, input, bytes, message);
    case IN_PREVIEW:
        return fs_jpegs_skip_preview(parser, input, bytes, message);
    case IN_BOX:
    case BETWEEN_BOXES:
        return fs_jpegs_skip_video(parser, input, bytes);
    default:
        return bytes;
    }
}

static bool give_waiting_message(struct fs_parser *parser, struct fs_message *message)
{
    if (parser->state == SAMPLES_ENDED) {
        parser->state = BETWEEN_MESSAGES;
        message->kind = FS_MESSAGE_FRAME_END;
    } else if (parser->state >= JPEG_FOUND) {
        fs_jpegs_go_on(parser, message);
    }
    return message->kind != FS_MESSAGE_NONE;
}

static void release_last_message(struct fs_parser *parser)
{
    if (parser->command.json) {
        cJSON_Delete(parser->command.json);
        parser->command.json = NULL;
    }
    if (parser->state < STOPPED && parser->capacity > IDLE_BUFFER_BYTES) {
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
    while (!message->kind && !give_waiting_message(parser, message)) {
        size_t unread = parser->unread_end - parser->unread_start;
        if (!unread && used == bytes)
            break;
        size_t step = unread ? read_input(parser, parser->unread + parser->unread_start, unread, message)
                             : read_input(parser, input + used, bytes - used, message);
        *(unread ? &parser->unread_start : &used) += step;
        parser->position += step;
    }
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
