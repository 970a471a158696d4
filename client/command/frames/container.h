/* Splits Netpbm, Y4M, JPEG and MJPEG into frames with the daemon's own parser. */
#pragma once

#include "client/command/frames/source.h"

#include <stdio.h>

#define FS_JPEG_HEADER_START "{\"format\":\"jpeg\",\"size\":"

struct fs_parser;

struct fs_parser *fs_container_open(void);
void fs_container_close(struct fs_parser *parser);

/* The parser's message, with the command's remedy in place of a socket user's. Release it with free(). */
char *fs_reword_refusal(const char *message);

/* Writes the next frame as a whole message. False at the end of the input. */
bool fs_container_next(struct fs_parser *parser, struct fs_source *source, FILE *out);
