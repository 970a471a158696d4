/* Turns a connection's bytes into messages, in linear time and however the bytes are split. */
#pragma once

#include "protocol/limits.h"
#include "protocol/message.h"

struct fs_parser;

/* NULL if memory ran out. */
struct fs_parser *fs_parser_create(const struct fs_limits *limits);
void fs_parser_destroy(struct fs_parser *parser);

/* Uses input up to the next message and returns how many bytes that was, perhaps 0. Call it again, with no
 * input if none is left, until the message is FS_MESSAGE_NONE. A frame of a `frames` run is announced once
 * its first byte is there, so waiting between frames holds no memory. */
size_t fs_parser_feed(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                      struct fs_message *message);

/* The input has ended, outside any FS_PAYLOAD_FOLLOWS. Call it until the message is FS_MESSAGE_NONE. */
void fs_parser_finish(struct fs_parser *parser, struct fs_message *message);

/* Whether part of a message has come. Waiting between frames, of a run or a container too, is not that. */
bool fs_parser_inside_message(const struct fs_parser *parser);

/* Input used since the `{` of an unfinished JSON line, or 0. */
size_t fs_parser_line_bytes(const struct fs_parser *parser);
