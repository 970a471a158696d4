#include "protocol/parser/state.h"

#include <stdlib.h>
#include <string.h>

void fs_parser_report(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message)
{
    message->kind = kind;
    if (parser->error.fatal)
        parser->state = STOPPED;
}

void fs_parser_report_fatal(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message)
{
    parser->error.fatal = true;
    fs_parser_report(parser, kind, message);
}

void fs_parser_give_piece(const uint8_t *piece, size_t bytes, struct fs_message *message)
{
    message->kind = FS_MESSAGE_PIECE;
    message->piece = piece;
    message->piece_bytes = bytes;
}

bool fs_parser_reserve(struct fs_parser *parser, size_t bytes, struct fs_message *message)
{
    if (bytes <= parser->capacity)
        return true;
    size_t capacity = FS_MAX(FS_MAX(bytes, 2 * parser->capacity), IDLE_BUFFER_BYTES);
    uint8_t *buffer = realloc(parser->buffer, capacity);
    if (!buffer) {
        fs_fail(&parser->error, FS_INTERNAL, "the daemon has no memory left to read this message");
        fs_parser_report_fatal(
            parser, parser->state == IN_JSON ? FS_MESSAGE_BAD_COMMAND : FS_MESSAGE_BAD_FRAME, message);
        return false;
    }
    parser->buffer = buffer;
    parser->capacity = capacity;
    return true;
}

bool fs_parser_append(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                      struct fs_message *message)
{
    if (!fs_parser_reserve(parser, parser->buffered + bytes, message))
        return false;
    memcpy(parser->buffer + parser->buffered, input, bytes);
    parser->buffered += bytes;
    return true;
}
