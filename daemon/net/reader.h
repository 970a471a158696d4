/* Reads a connection's socket: pixels straight into their frame's memory, all else through the parser. */
#pragma once

#include "daemon/net/descriptors.h"
#include "protocol/parser/parser.h"

struct fs_connection;

enum fs_wait {
    FS_WAIT_FOR_BYTES,
    FS_WAIT_FOR_DAEMON, /* for room, for earlier frames, or for the client to read its replies */
    FS_WAIT_FOR_TURN,   /* it could go on, but others share the loop */
};

struct fs_reader {
    struct fs_parser *parser;
    struct fs_message message; /* parsed, but not dealt with yet */
    uint8_t *buffer;
    size_t start, end; /* the part of it that is still to be used */
    uint64_t received; /* all bytes so far */
    bool readable, ended, finishing;
    bool expects_pixels; /* the last message was a large frame, so probably the next is too */
    enum fs_wait wait;
    uint64_t progress_at;
    struct fs_descriptors descriptors;
};

bool fs_reader_init(struct fs_reader *input, const struct fs_limits *limits);
void fs_reader_destroy(struct fs_reader *input);

/* Goes as far as it can in one turn, and sets `wait`. */
void fs_reader_advance(struct fs_connection *connection);

/* The descriptor that came with the `attach` in hand; see fs_descriptors_claim(). */
int fs_reader_claim_descriptor(struct fs_reader *input);

/* Throws input away. True once it has ended. */
bool fs_reader_drain(struct fs_connection *connection);
