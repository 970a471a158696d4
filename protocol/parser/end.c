#include "protocol/parser/jpegs.h"
#include "protocol/parser/parser.h"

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
    const struct fs_jpeg_search *search = &parser->jpegs.search;
    if (fs_jpeg_search_at_start_marker(search)) {
        fs_jpegs_next_header(parser);
        TRUNCATE(parser, message, FS_UNENDED_JPEG, (uint64_t)2);
    } else if (fs_jpeg_search_loss(search)) {
        fs_jpegs_next_header(parser);
        fs_fail(&parser->error, FS_BAD_FRAME, "the MJPEG stream ended with %" PRIu64 " bytes that %s",
                search->skipped,
                search->lost_frame
                    ? "were skipped, with the frames in them, because a JPEG's video was cut short"
                    : "hold no JPEG; nothing else is recognised once it has begun");
        stop(parser, FS_MESSAGE_BAD_FRAME, message);
    }
}

static void finish_jpeg(struct fs_parser *parser, struct fs_message *message)
{
    const struct fs_jpeg_walk *walk = &parser->jpegs.walk;
    parser->header.cut_off = walk->scanned && (walk->part == FS_JPEG_DATA || walk->part == FS_JPEG_MARKER);
    if (parser->header.cut_off)
        stop(parser, FS_MESSAGE_FRAME_END, message);
    else
        TRUNCATE(parser, message, FS_UNENDED_JPEG, walk->bytes);
}

static void finish_trailer(struct fs_parser *parser, struct fs_message *message)
{
    bool video = parser->state == IN_BOX;
    fs_jpegs_next_header(parser);
    TRUNCATE(parser, message, "inside the %s that follows a JPEG, after %" PRIu64 " bytes of it",
             video ? "video" : "preview", video ? parser->jpegs.video.bytes : parser->jpegs.walk.bytes);
}

void fs_parser_finish(struct fs_parser *parser, struct fs_message *message)
{
    if (parser->state == BETWEEN_BOXES)
        parser->state = VIDEO_ENDED;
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
        finish_jpeg(parser, message);
        break;
    case IN_HELD_JPEG:
        fs_jpegs_announce(parser, message);
        break;
    case IN_PREVIEW:
    case IN_BOX:
        finish_trailer(parser, message);
        break;
    default:
        break;
    }
}
