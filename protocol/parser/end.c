#include "protocol/parser/parser.h"
#include "protocol/parser/state.h"

#include <inttypes.h>

static void stop(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message)
{
    parser->state = STOPPED;
    parser->signature_bytes = 0;
    message->kind = kind;
}

#define TRUNCATE(parser, message, ...)                                                                       \
    (fs_fail(&(parser)->error, FS_TRUNCATED, "the input ended " __VA_ARGS__),                                \
     stop(parser, FS_MESSAGE_BAD_FRAME, message))

/* A few stray bytes after a JPEG are skipped, as they are before one. */
static void finish_signature(struct fs_parser *parser, struct fs_message *message)
{
    if (parser->signature_bytes && !parser->after_jpeg) {
        fs_signature_refuse(parser->signature, parser->signature_bytes, &parser->error);
        stop(parser, FS_MESSAGE_BAD_COMMAND, message);
    }
}

static void finish_json(struct fs_parser *parser, struct fs_message *message)
{
    size_t bytes = parser->buffered;
    struct fs_request request;
    struct fs_json_fault fault;
    bool whole = fs_request_scan(&request, (const char *)parser->buffer, bytes, &fault);
    if (request.written & 1U << FS_KEY_OP || fault.offset < bytes) {
        fs_parser_read_line(parser, parser->buffer, bytes, message);
    } else if (!whole) {
        TRUNCATE(parser, message, "inside a JSON line, after %zu bytes", bytes);
    } else {
        fs_parser_read_line(parser, parser->buffer, bytes, message);
        if (message->kind != FS_MESSAGE_BAD_FRAME)
            TRUNCATE(parser, message, "before the newline that must end a frame header");
    }
}

static void finish_run(struct fs_parser *parser, struct fs_message *message)
{
    struct fs_header *header = &parser->header;
    if (header->frames == FS_ALL_FRAMES)
        return;
    header->index = parser->next_index;
    TRUNCATE(parser, message,
             "after %" PRIu64 " of %" PRIu64 " frames: 0 of the next one's %" PRIu64 " bytes came",
             header->index, header->frames, header->size);
}

static void finish_plain_samples(struct fs_parser *parser, struct fs_message *message)
{
    const struct fs_netpbm *netpbm = &parser->netpbm;
    uint64_t samples = netpbm->samples + netpbm->in_sample;
    if (samples == netpbm->samples_due)
        fs_parser_feed(parser, (const uint8_t *)"\n", 1, message);
    else
        TRUNCATE(parser, message, "inside a plain Netpbm frame: %" PRIu64 " of %" PRIu64 " samples came",
                 samples, netpbm->samples_due);
}

static void finish_mjpeg(struct fs_parser *parser, struct fs_message *message)
{
    if (fs_jpeg_search_at_start_marker(&parser->search)) {
        fs_header_clear(&parser->header);
        TRUNCATE(parser, message, "inside a JPEG: 2 bytes came, but no end marker");
    } else if (parser->search.skipped > MAX_UNREPORTED_SKIP) {
        fs_fail(&parser->error, FS_BAD_FRAME,
                "the MJPEG stream ended with %" PRIu64
                " bytes that hold no JPEG; nothing else is recognised once it has begun",
                parser->search.skipped);
        stop(parser, FS_MESSAGE_BAD_FRAME, message);
    }
}

void fs_parser_finish(struct fs_parser *parser, struct fs_message *message)
{
    fs_parser_feed(parser, NULL, 0, message);
    if (message->kind)
        return;
    switch (parser->state) {
    case BETWEEN_MESSAGES:
        finish_signature(parser, message);
        break;
    case BETWEEN_JPEGS:
        finish_mjpeg(parser, message);
        break;
    case BETWEEN_FRAMES:
        finish_run(parser, message);
        break;
    case IN_JSON:
        finish_json(parser, message);
        break;
    case IN_Y4M_HEADER:
    case IN_Y4M_FRAME_LINE:
        TRUNCATE(parser, message, "inside a Y4M header line, after %zu bytes", parser->buffered);
        break;
    case IN_NETPBM_HEADER:
        TRUNCATE(parser, message, "inside a Netpbm header, after %" PRIu64 " bytes",
                 parser->netpbm.header_bytes);
        break;
    case IN_PLAIN_SAMPLES:
        finish_plain_samples(parser, message);
        break;
    case IN_JPEG:
        TRUNCATE(parser, message, "inside a JPEG: %" PRIu64 " bytes came, but no end marker",
                 parser->jpeg_bytes);
        break;
    default:
        break;
    }
}
