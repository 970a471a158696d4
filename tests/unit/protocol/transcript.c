#include "tests/unit/protocol/transcript.h"

#include "protocol/replies/settings_print.h"
#include "protocol/requests/settings_json.h"

#include <cJSON.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : broken(#condition))

struct reader {
    const struct fs_limits *limits;
    FILE *out;
    bool stopped, in_pieces;
    uint64_t size, due, taken, checksum; /* of the frame that is coming */
};

static void broken(const char *promise)
{
    fprintf(stderr, "the parser broke a promise: %s\n", promise);
    abort();
}

static void write_label(FILE *out, const struct fs_header *header)
{
    if (header->id[0]) {
        cJSON *id = cJSON_Parse(header->id);
        REQUIRE(cJSON_IsString(id) || cJSON_IsNumber(id));
        cJSON_Delete(id);
        fprintf(out, " id=%s", header->id);
    }
    if (header->stamp.has_number)
        fprintf(out, " number=%" PRIu64, header->stamp.number);
    if (header->stamp.has_captured)
        fprintf(out, " captured=%" PRId64, header->stamp.captured_us);
    if (header->indexed)
        fprintf(out, " index=%" PRIu64, header->index);
}

static void write_raw_frame(FILE *out, const struct fs_header *header)
{
    const struct fs_frame *frame = &header->frame;
    REQUIRE(frame->width && frame->height && header->size >= fs_frame_least_bytes(frame));
    if (frame->full_scale != 255)
        fprintf(out, " scale=%g", frame->full_scale);
    if (frame->format.coding == FS_CODING_U16_BE || frame->format.coding == FS_CODING_F32_BE)
        fputs(" big-endian", out);
    if (frame->bottom_up)
        fputs(" bottom-up", out);
    if (frame->bayer)
        fprintf(out, " bayer=%d", frame->bayer);
}

static void begin_frame(struct reader *reader, const struct fs_header *header)
{
    FILE *out = reader->out;
    REQUIRE(!reader->in_pieces && header->size <= reader->limits->frame_bytes);
    REQUIRE(header->frame.width <= FS_MAX_SIDE && header->frame.height <= FS_MAX_SIDE);
    fprintf(out, "%s %ux%u", header->jpeg ? "jpeg" : "raw", header->frame.width, header->frame.height);
    if (!header->jpeg)
        write_raw_frame(out, header);
    write_label(out, header);
    if (header->skipped_bytes)
        fprintf(out, " skipped=%" PRIu64, header->skipped_bytes);
    if (header->out.buffer >= 0)
        fprintf(out, " out=%d+%" PRIu64, header->out.buffer, header->out.offset);
    if (header->bslz4)
        fputs(" bslz4", out);
    if (header->arrays.buffer >= 0)
        fprintf(out, " arrays=%d+%" PRIu64 "+%" PRIu64 "%s", header->arrays.buffer, header->arrays.offset,
                header->arrays_size, header->arrays_spill ? " spill" : "");
    if (header->payload == FS_PAYLOAD_ATTACHED)
        fprintf(out, " %" PRIu64 " of %" PRIu64 " bytes at %d+%" PRIu64 "\n", header->frames, header->size,
                header->place.buffer, header->place.offset);
    reader->size = header->size;
    reader->due = header->payload == FS_PAYLOAD_FOLLOWS ? header->size : 0;
    reader->in_pieces = header->payload == FS_PAYLOAD_PIECES;
    reader->taken = reader->checksum = 0;
}

/* The checksum of up to eight bytes is those bytes. */
static void take_bytes(struct reader *reader, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        reader->checksum = (reader->checksum << 8 | reader->checksum >> 56) ^ bytes[i];
    reader->taken += count;
    REQUIRE(reader->taken <= (reader->size ? reader->size : reader->limits->frame_bytes));
}

static void end_frame(struct reader *reader)
{
    REQUIRE(!reader->size || reader->taken == reader->size);
    fprintf(reader->out, " %" PRIu64 " bytes %" PRIx64 "\n", reader->taken, reader->checksum);
    reader->in_pieces = false;
}

static void write_error(struct reader *reader, const struct fs_message *message)
{
    fprintf(reader->out, "%s%s%s %s", reader->in_pieces ? " " : "", message->error->fatal ? "fatal " : "",
            fs_code_name(message->error->code), message->kind == FS_MESSAGE_BAD_FRAME ? "frame" : "command");
    if (message->kind == FS_MESSAGE_BAD_FRAME)
        write_label(reader->out, message->header);
    fprintf(reader->out, ": %s\n", message->error->message);
    reader->in_pieces = false;
    reader->stopped = message->error->fatal;
}

static void write_set(FILE *out, const cJSON *command)
{
    struct fs_settings base, settings;
    struct fs_error error;
    fs_settings_init(&base);
    settings = base;
    char *text = fs_settings_apply(&settings, &base, command, &error)
                     ? fs_settings_print(&settings, FS_ALL_SETTINGS)
                     : NULL;
    fprintf(out, "set %s\n", text ? text : error.message);
    free(text);
}

static void write_record(FILE *out, const struct fs_record_request *record)
{
    REQUIRE(fs_is_reference_name(record->name) && record->frames && record->keep < FS_KEEPS);
    fprintf(out, "record %s frames=%" PRIu32 " keep=%d%s%s%s", record->name, record->frames, record->keep,
            record->filtered ? " filtered" : "", record->measure ? "" : " upload",
            record->shared ? " shared" : "");
    if (record->has_stream)
        fprintf(out, " from %s within %g", record->stream, record->timeout);
    fputc('\n', out);
}

static void write_change(FILE *out, const struct fs_message *message)
{
    static struct fs_settings settings;
    struct fs_error error;
    const struct fs_operator_request *request = message->operation;
    REQUIRE(strlen(request->stream) <= FS_MAX_NAME);
    bool refused = request->settings && !fs_settings_read_tuned(&settings, request->settings, &error);
    fprintf(out, "change %d %s %s\n", message->kind, request->stream, refused ? error.message : "");
}

static void write_message(struct reader *reader, const struct fs_message *message)
{
    switch (message->kind) {
    case FS_MESSAGE_NONE:
        break;
    case FS_MESSAGE_FRAME:
        begin_frame(reader, message->header);
        break;
    case FS_MESSAGE_PIECE:
        REQUIRE(reader->in_pieces);
        take_bytes(reader, message->piece, message->piece_bytes);
        break;
    case FS_MESSAGE_FRAME_END:
        REQUIRE(reader->in_pieces);
        end_frame(reader);
        break;
    case FS_MESSAGE_SET:
        write_set(reader->out, message->settings);
        break;
    case FS_MESSAGE_STATUS:
        fputs("status\n", reader->out);
        break;
    case FS_MESSAGE_ATTACH:
        fprintf(reader->out, "attach %d line=%zu\n", message->buffer, message->line_bytes);
        break;
    case FS_MESSAGE_DETACH:
        fprintf(reader->out, "detach %d\n", message->buffer);
        break;
    case FS_MESSAGE_WATCH:
        fprintf(reader->out, "watch %s\n", message->operation->stream);
        break;
    case FS_MESSAGE_TUNE:
    case FS_MESSAGE_LEARN:
    case FS_MESSAGE_FORGET_STREAM:
        write_change(reader->out, message);
        break;
    case FS_MESSAGE_RECORD:
        write_record(reader->out, message->record);
        break;
    case FS_MESSAGE_FETCH:
    case FS_MESSAGE_FORGET:
        REQUIRE(fs_is_reference_name(message->name));
        fprintf(reader->out, "%s %s\n", message->kind == FS_MESSAGE_FETCH ? "fetch" : "forget",
                message->name);
        break;
    default:
        write_error(reader, message);
    }
}

static void read_bytes(struct reader *reader, struct fs_parser *parser, const uint8_t *input, size_t bytes)
{
    for (bool hungry = false; !hungry && !reader->stopped;) {
        size_t used = FS_MIN(bytes, reader->due);
        if (reader->due) {
            take_bytes(reader, input, used);
            reader->due -= used;
            hungry = reader->due;
            if (!hungry)
                end_frame(reader);
        } else {
            struct fs_message message;
            used = fs_parser_feed(parser, input, bytes, &message);
            hungry = message.kind == FS_MESSAGE_NONE;
            REQUIRE(hungry ? used == bytes : used <= bytes);
            write_message(reader, &message);
        }
        input += used;
        bytes -= used;
    }
}

static void read_end(struct reader *reader, struct fs_parser *parser)
{
    struct fs_message message;
    while (!reader->due && !reader->stopped && (fs_parser_finish(parser, &message), message.kind))
        write_message(reader, &message);
    if (reader->due)
        fprintf(reader->out, " lacks %" PRIu64 " bytes\n", reader->due);
    REQUIRE(!reader->in_pieces);
}

char *transcribe(const struct fs_limits *limits, const void *input, size_t bytes, size_t longest_read,
                 unsigned seed)
{
    char *text = NULL;
    size_t text_bytes;
    struct reader reader = {.limits = limits, .out = open_memstream(&text, &text_bytes)};
    struct fs_parser *parser = fs_parser_create(limits);
    REQUIRE(reader.out && parser);
    for (size_t at = 0; at < bytes && !reader.stopped;) {
        size_t count = 1 + (size_t)rand_r(&seed) % longest_read;
        count = FS_MIN(count, bytes - at);
        /* A copy of its own lets a sanitizer see any use of the bytes around a read, or after it. */
        uint8_t *copy = malloc(count);
        REQUIRE(copy);
        read_bytes(&reader, parser, memcpy(copy, (const uint8_t *)input + at, count), count);
        free(copy);
        at += count;
    }
    read_end(&reader, parser);
    fs_parser_destroy(parser);
    fclose(reader.out);
    return text;
}
