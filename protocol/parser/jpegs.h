/* The parser's part for bare JPEGs and MJPEG, with the previews and videos that may follow a photograph. */
#pragma once

#include "protocol/parser/state.h"

/* Makes the rest of the input MJPEG. With `declared`, the parser's header holds for each frame. */
void fs_jpegs_begin_stream(struct fs_parser *parser, bool declared);

/* Another kind of message has begun. */
void fs_jpegs_leave(struct fs_parser *parser);

/* These take one step with input, of which there is some, and return how much they used. */
size_t fs_jpegs_search(struct fs_parser *parser, const uint8_t *input, size_t bytes);
size_t fs_jpegs_read(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                     struct fs_message *message);
size_t fs_jpegs_hold(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                     struct fs_message *message);
size_t fs_jpegs_skip_preview(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                             struct fs_message *message);
size_t fs_jpegs_skip_video(struct fs_parser *parser, const uint8_t *input, size_t bytes);

/* Takes the step that needs no input, if the state has one. */
void fs_jpegs_go_on(struct fs_parser *parser, struct fs_message *message);

/* For the end of the input: the held JPEG is a frame. */
void fs_jpegs_announce(struct fs_parser *parser, struct fs_message *message);

/* Makes the parser's header that of the next frame, or of an error in its place. */
void fs_jpegs_next_header(struct fs_parser *parser);
