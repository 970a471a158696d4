#include "protocol/parser/jpegs.h"

#include <inttypes.h>
#include <string.h>

/* No budget is charged for a held JPEG. A longer one is judged by its headers. */
#define MOST_HELD (64 * FS_KIB)

static const uint8_t start_marker[] = {0xFF, 0xD8};

void fs_jpegs_begin_stream(struct fs_parser *parser, bool declared)
{
    parser->jpegs.only = true;
    parser->jpegs.declared = declared;
    parser->jpegs.search = (struct fs_jpeg_search){0};
    parser->next_index = 0;
    parser->state = BETWEEN_JPEGS;
}

void fs_jpegs_leave(struct fs_parser *parser)
{
    parser->jpegs.previews.photograph.preview_count = 0;
    parser->jpegs.search = (struct fs_jpeg_search){0};
}

void fs_jpegs_next_header(struct fs_parser *parser)
{
    if (parser->jpegs.declared)
        parser->header.index = parser->next_index++;
    else
        fs_header_clear(&parser->header);
}

static void await_next(struct fs_parser *parser, struct fs_jpeg_search search)
{
    parser->jpegs.search = search;
    parser->state = parser->jpegs.only || search.in_video ? BETWEEN_JPEGS : BETWEEN_MESSAGES;
    parser->after_jpeg = true;
}

size_t fs_jpegs_search(struct fs_parser *parser, const uint8_t *input, size_t bytes)
{
    struct jpegs *jpegs = &parser->jpegs;
    size_t used = fs_jpeg_search(&jpegs->search, input, bytes);
    switch (jpegs->search.found) {
    case FS_FOUND_NOTHING:
        parser->state = BETWEEN_JPEGS;
        break;
    case FS_FOUND_JPEG:
        parser->state = JPEG_FOUND;
        break;
    case FS_FOUND_VIDEO:
        fs_video_begin(&jpegs->video, &jpegs->search);
        parser->state = IN_BOX;
        break;
    case FS_FOUND_FILE_END:
        await_next(parser, (struct fs_jpeg_search){.in_file = true});
    }
    return used;
}

/* Frames */

void fs_jpegs_announce(struct fs_parser *parser, struct fs_message *message)
{
    fs_jpegs_next_header(parser);
    parser->header.payload = FS_PAYLOAD_PIECES;
    parser->header.jpeg = true;
    parser->header.skipped_bytes = parser->jpegs.skipped_bytes;
    parser->jpegs.only |= parser->jpegs.strayed;
    parser->state = JPEG_ANNOUNCED;
    message->kind = FS_MESSAGE_FRAME;
}

static void begin_jpeg(struct fs_parser *parser, struct fs_message *message)
{
    struct jpegs *jpegs = &parser->jpegs;
    jpegs->start = parser->position - sizeof start_marker;
    jpegs->skipped_bytes = fs_jpeg_search_loss(&jpegs->search);
    jpegs->strayed = jpegs->search.found == FS_FOUND_JPEG;
    fs_jpeg_walk_begin(&jpegs->walk);
    if (!fs_previews_due(&jpegs->previews))
        fs_jpegs_announce(parser, message);
    else if (fs_parser_append(parser, start_marker, sizeof start_marker, message))
        parser->state = IN_HELD_JPEG;
}

static void end_jpeg(struct fs_parser *parser)
{
    struct jpegs *jpegs = &parser->jpegs;
    fs_previews_pass(&jpegs->previews, &jpegs->walk, jpegs->start);
    await_next(parser, (struct fs_jpeg_search){.in_file = true});
    if (jpegs->walk.end == FS_JPEG_CUT)
        parser->state = JPEG_FOUND;
}

/* Only the decoder can tell whether a frame that is cut in its pixel data lacks more than its end marker. */
static void give_piece(struct fs_parser *parser, const uint8_t *piece, size_t bytes,
                       struct fs_message *message)
{
    const struct fs_jpeg_walk *walk = &parser->jpegs.walk;
    if (walk->bytes > parser->limits.frame_bytes) {
        fs_fail(&parser->error, FS_TOO_LARGE, "a JPEG has not ended within the limit frame_bytes, %" PRIu64,
                parser->limits.frame_bytes);
        fs_parser_report_fatal(parser, FS_MESSAGE_BAD_FRAME, message);
    } else if (walk->end == FS_JPEG_CUT && !walk->scanned) {
        fs_fail(&parser->error, FS_BAD_FRAME,
                "the JPEG is cut short: the next one starts after %" PRIu64 " bytes",
                walk->bytes - sizeof start_marker);
        end_jpeg(parser);
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
    } else {
        parser->state = walk->end == FS_JPEG_OPEN ? IN_JPEG : JPEG_ENDED;
        fs_parser_give_piece(piece, bytes, message);
    }
}

size_t fs_jpegs_read(struct fs_parser *parser, const uint8_t *input, size_t bytes, struct fs_message *message)
{
    bytes = fs_jpeg_walk(&parser->jpegs.walk, input, bytes);
    give_piece(parser, input, bytes, message);
    return bytes;
}

/* What is no frame */

size_t fs_jpegs_hold(struct fs_parser *parser, const uint8_t *input, size_t bytes, struct fs_message *message)
{
    struct jpegs *jpegs = &parser->jpegs;
    bytes = fs_jpeg_walk(&jpegs->walk, input, FS_MIN(bytes, MOST_HELD - parser->buffered));
    bool ended = jpegs->walk.end != FS_JPEG_OPEN;
    if (!fs_parser_append(parser, input, bytes, message) || (!ended && parser->buffered < MOST_HELD))
        return bytes;
    if (!fs_previews_include(&jpegs->previews, &jpegs->walk, jpegs->start)) {
        fs_jpegs_announce(parser, message);
        return bytes;
    }
    parser->buffered = 0;
    parser->state = IN_PREVIEW;
    if (ended)
        end_jpeg(parser);
    return bytes;
}

size_t fs_jpegs_skip_preview(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                             struct fs_message *message)
{
    struct jpegs *jpegs = &parser->jpegs;
    bytes = fs_jpeg_walk(&jpegs->walk, input, bytes);
    if (jpegs->walk.end == FS_JPEG_OPEN)
        return bytes;
    if (!fs_previews_include(&jpegs->previews, &jpegs->walk, jpegs->start)) {
        fs_jpegs_next_header(parser);
        fs_fail(&parser->error, FS_BAD_FRAME,
                "a JPEG of %" PRIu64
                " bytes was skipped as the preview of the one before, but that one's MPF "
                "index gives another length; if it is a frame, send it after a header with \"size\"",
                jpegs->walk.bytes);
        fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
    }
    end_jpeg(parser);
    return bytes;
}

static void end_video(struct fs_parser *parser, struct fs_message *message)
{
    const struct fs_video *video = &parser->jpegs.video;
    memcpy(parser->unread, video->header, video->header_bytes);
    parser->unread_start = 0;
    parser->unread_end = video->header_bytes;
    parser->position -= video->header_bytes;
    await_next(parser, fs_video_search_after(video));
    if (!video->after_jpeg)
        return;
    fs_jpegs_next_header(parser);
    fs_fail(&parser->error, FS_BAD_FRAME,
            "the video that follows a JPEG ends with a JPEG: if it was cut short, frames were skipped among "
            "its %" PRIu64 " bytes; send each photograph after a header with \"size\"",
            video->bytes - video->header_bytes);
    fs_parser_report(parser, FS_MESSAGE_BAD_FRAME, message);
}

size_t fs_jpegs_skip_video(struct fs_parser *parser, const uint8_t *input, size_t bytes)
{
    struct fs_video *video = &parser->jpegs.video;
    bytes = fs_video_skip(video, input, bytes);
    parser->state = video->ended ? VIDEO_ENDED : video->box_left ? IN_BOX : BETWEEN_BOXES;
    return bytes;
}

/* Without input */

void fs_jpegs_go_on(struct fs_parser *parser, struct fs_message *message)
{
    if (parser->state == JPEG_FOUND) {
        begin_jpeg(parser, message);
    } else if (parser->state == JPEG_ANNOUNCED) {
        give_piece(parser, parser->buffered ? parser->buffer : start_marker, parser->jpegs.walk.bytes,
                   message);
        parser->buffered = 0;
    } else if (parser->state == JPEG_ENDED) {
        end_jpeg(parser);
        message->kind = FS_MESSAGE_FRAME_END;
    } else if (parser->state == VIDEO_ENDED) {
        end_video(parser, message);
    }
}
