#include "daemon/net/reader.h"

#include "stats/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define BUFFER_BYTES (64 * FS_KIB)
/* What is read ahead at first, and after a large frame: pixels that land in the buffer are copied twice, and
 * make its pages resident. */
#define HEADER_BYTES 256
/* The most in one read, so that a fast sender of large frames doesn't keep the loop. */
#define DIRECT_BYTES FS_MIB

bool fs_reader_init(struct fs_reader *reader, int socket, const struct fs_limits *limits)
{
    *reader = (struct fs_reader){.socket = socket,
                                 .parser = fs_parser_create(limits),
                                 .buffer = malloc(BUFFER_BYTES),
                                 .read_ahead = HEADER_BYTES,
                                 .readable = true};
    return reader->parser && reader->buffer;
}

void fs_reader_destroy(struct fs_reader *reader)
{
    fs_descriptors_keep_only(&reader->descriptors, UINT64_MAX);
    if (reader->parser)
        fs_parser_destroy(reader->parser);
    free(reader->buffer);
}

int fs_reader_claim_descriptor(struct fs_reader *reader)
{
    uint64_t position = reader->received - (reader->end - reader->start);
    return fs_descriptors_claim(&reader->descriptors, position - reader->message.line_bytes);
}

bool fs_reader_fill(struct fs_reader *reader, struct iovec room, size_t *direct)
{
    *direct = 0;
    if (reader->descriptors.count)
        fs_descriptors_keep_only(&reader->descriptors,
                                 reader->received - fs_parser_line_bytes(reader->parser));
    if (!reader->readable)
        return false;

    struct iovec parts[] = {{room.iov_base, FS_MIN(room.iov_len, DIRECT_BYTES)},
                            {reader->buffer, reader->read_ahead}};
    if (room.iov_len > DIRECT_BYTES)
        parts[1].iov_len = 0;
    union fs_descriptor_room control;
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = FS_COUNT(parts),
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(reader->socket, &message, MSG_CMSG_CLOEXEC);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
        reader->readable = false;
        return false;
    }
    if (got <= 0) {
        /* A sender that closes with replies unread causes a reset, after all that it sent. */
        reader->failure = got < 0 && errno != ECONNRESET ? errno : 0;
        reader->ended = true;
        return true;
    }

    fs_descriptors_add(&reader->descriptors, &message, reader->received, reader->received + got);
    *direct = FS_MIN((size_t)got, parts[0].iov_len);
    reader->received += got;
    reader->received_at = fs_now();
    reader->start = 0;
    reader->end = got - *direct;
    reader->readable = (size_t)got == parts[0].iov_len + parts[1].iov_len;
    if (reader->end == reader->read_ahead)
        reader->read_ahead = FS_MIN(16 * reader->read_ahead, BUFFER_BYTES);
    return true;
}

enum fs_parsed fs_reader_parse(struct fs_reader *reader)
{
    if (!reader->finishing) {
        size_t used = fs_parser_feed(reader->parser, reader->buffer + reader->start,
                                     reader->end - reader->start, &reader->message);
        reader->start += used;
        if (reader->message.kind != FS_MESSAGE_NONE)
            return FS_PARSED_MESSAGE;
        if (!reader->ended)
            return FS_PARSED_ALL;
        reader->finishing = true;
    }
    fs_parser_finish(reader->parser, &reader->message);
    return reader->message.kind == FS_MESSAGE_NONE ? FS_PARSED_END : FS_PARSED_MESSAGE;
}

struct iovec fs_reader_take(struct fs_reader *reader, uint64_t due, uint64_t frame_bytes)
{
    struct iovec taken = {reader->buffer + reader->start, FS_MIN(due, reader->end - reader->start)};
    reader->start += taken.iov_len;
    if (frame_bytes > BUFFER_BYTES)
        reader->read_ahead = HEADER_BYTES;
    return taken;
}

bool fs_reader_drain(struct fs_reader *reader)
{
    for (uint64_t drained = 0; drained < DIRECT_BYTES;) {
        ssize_t got = read(reader->socket, reader->buffer, BUFFER_BYTES);
        if (got <= 0)
            return got == 0 || (errno != EAGAIN && errno != EINTR);
        drained += got;
    }
    return false;
}
