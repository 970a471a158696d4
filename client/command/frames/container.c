#include "client/command/frames/container.h"

#include "client/command/command.h"
#include "protocol/parser/parser.h"

#include <stdlib.h>
#include <string.h>

struct fs_parser *fs_container_open(void)
{
    /* The daemon applies its own. */
    static const struct fs_limits limits = {.line_bytes = FS_MIB, .frame_bytes = 64 * FS_GIB};
    return fs_need(fs_parser_create(&limits));
}

void fs_container_close(struct fs_parser *parser)
{
    fs_parser_destroy(parser);
}

char *fs_reword_refusal(const char *message)
{
    static const char netcat[] = "nc -NU SOCKET";
    const char *at = strstr(message, netcat);
    if (at)
        return fs_print_text("%.*sframestat send%s", (int)(at - message), message, at + strlen(netcat));
    if ((at = strstr(message, "; send JSON")) && strstr(at, "Raw pixels"))
        return fs_print_text(
            "%.*s; it is none of JPEG, MJPEG, PNG, TIFF, FITS, .npy, Netpbm, PFM and Y4M. For raw "
            "frames, give the --size and --format that fit its length",
            (int)(at - message), message);
    return fs_need(strdup(message));
}

/* Copies the input that it uses to `out`, unless that is NULL. The message is none only at the end. */
static struct fs_message next_message(struct fs_parser *parser, struct fs_source *source, FILE *out)
{
    struct fs_message message;
    fs_parser_feed(parser, NULL, 0, &message);
    for (size_t waiting; !message.kind && (waiting = fs_source_fill(source, 1));) {
        size_t used = fs_parser_feed(parser, fs_source_peek(source), waiting, &message);
        const uint8_t *bytes = fs_source_take(source, used);
        if (out)
            fwrite(bytes, 1, used, out);
    }
    if (!message.kind)
        fs_parser_finish(parser, &message);
    if (message.kind == FS_MESSAGE_BAD_FRAME || message.kind == FS_MESSAGE_BAD_COMMAND)
        fs_die(FS_EXIT_FAILED, "%s: %s", source->name, fs_reword_refusal(message.error->message));
    return message;
}

/* It gets a header with its size, so that what lay around it can't turn the connection into MJPEG. */
static void copy_jpeg(struct fs_parser *parser, struct fs_source *source, FILE *out)
{
    char *jpeg;
    size_t size;
    FILE *pieces = fs_need(open_memstream(&jpeg, &size));
    for (struct fs_message message; (message = next_message(parser, source, NULL)).kind == FS_MESSAGE_PIECE;)
        fwrite(message.piece, 1, message.piece_bytes, pieces);
    fs_close_text(pieces);
    rewind(out);
    fprintf(out, FS_JPEG_HEADER_START "%zu}\n", size);
    fwrite(jpeg, 1, size, out);
    free(jpeg);
}

bool fs_container_next(struct fs_parser *parser, struct fs_source *source, FILE *out)
{
    struct fs_message message = next_message(parser, source, out);
    if (!message.kind)
        return false;
    const struct fs_header *header = message.header;
    if (message.kind != FS_MESSAGE_FRAME || header->indexed || header->payload == FS_PAYLOAD_ATTACHED)
        fs_die(FS_EXIT_FAILED, "%s: only single frames can be recorded, and it holds other messages",
               source->name);

    if (header->payload == FS_PAYLOAD_FOLLOWS) {
        fwrite(fs_source_take_whole(source, header->size), 1, header->size, out);
    } else if (header->jpeg) {
        copy_jpeg(parser, source, out);
    } else {
        while (next_message(parser, source, out).kind == FS_MESSAGE_PIECE)
            continue;
        fputc('\n', out); /* ends plain Netpbm's last sample */
    }
    return true;
}
