/* Reads a connection's socket: pixels straight into their frame's memory, all else through the parser. */
#pragma once

#include "daemon/net/descriptors.h"
#include "protocol/parser/parser.h"

struct fs_reader {
    int socket;
    struct fs_parser *parser;
    struct fs_message message; /* the last one parsed */
    uint8_t *buffer;
    size_t start, end; /* the part of it that is still to be used */
    uint64_t received; /* all bytes so far */
    uint64_t received_at;
    bool readable; /* the caller sets it when the socket is */
    bool ended, finishing;
    int failure;       /* the errno that ended the input, or 0 if the client did */
    size_t read_ahead; /* how much of the buffer a read may fill; it grows while messages are small */
    struct fs_descriptors descriptors;
};

enum fs_parsed {
    FS_PARSED_MESSAGE,
    FS_PARSED_ALL, /* call fs_reader_fill() */
    FS_PARSED_END,
};

/* False if memory ran out; destroy it all the same. */
bool fs_reader_init(struct fs_reader *reader, int socket, const struct fs_limits *limits);
void fs_reader_destroy(struct fs_reader *reader);

/* Reads once, with the buffer used up: first into `room`, which may be empty, then into the buffer. `*direct`
 * is how much went into `room`. False if the socket has nothing for now; true also when the input ends. */
bool fs_reader_fill(struct fs_reader *reader, struct iovec room, size_t *direct);

enum fs_parsed fs_reader_parse(struct fs_reader *reader);

/* Takes buffered bytes past the parser, up to `due`, for a frame of `frame_bytes`. It may be none. */
struct iovec fs_reader_take(struct fs_reader *reader, uint64_t due, uint64_t frame_bytes);

/* The descriptor that came with the `attach` just parsed; see fs_descriptors_claim(). */
int fs_reader_claim_descriptor(struct fs_reader *reader);

/* Throws some input away. True once it has ended. */
bool fs_reader_drain(struct fs_reader *reader);
