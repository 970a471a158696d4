/* The inside of a parser, for parser.c, which reads the input, and end.c, which judges its end. */
#pragma once

#include "protocol/containers/jpeg_framing.h"
#include "protocol/containers/netpbm.h"
#include "protocol/containers/signature.h"
#include "protocol/limits.h"
#include "protocol/requests/command.h"
#include "protocol/requests/header.h"

#define MAX_UNREPORTED_SKIP 4096

enum state {
    BETWEEN_MESSAGES,
    BETWEEN_JPEGS,  /* MJPEG */
    BETWEEN_FRAMES, /* of a header with `frames` */
    STOPPED,
    IN_JSON,
    IN_Y4M_HEADER,
    IN_Y4M_FRAME_LINE,
    IN_NETPBM_HEADER,
    IN_PLAIN_SAMPLES,
    IN_JPEG,
    /* These have a message to give without more input. */
    JPEG_FOUND,
    JPEG_ANNOUNCED,
    PIECES_ENDED,
};

struct fs_parser {
    struct fs_limits limits;
    enum state state;
    bool after_jpeg, mjpeg;
    uint8_t signature[FS_MAX_SIGNATURE];
    size_t signature_bytes;
    uint8_t *buffer; /* a line that came in parts, or plain samples made binary */
    size_t buffered, capacity;
    uint64_t next_index, jpeg_bytes;
    struct fs_frame y4m_frame; /* no width until a Y4M header has come */
    struct fs_jpeg_walk walk;
    struct fs_jpeg_search search;
    struct fs_netpbm netpbm;
    struct fs_named_format last_format;
    struct fs_command command;
    struct fs_header header;
    struct fs_error error;
};

/* Reads a whole line of the kind that the state names. */
void fs_parser_read_line(struct fs_parser *parser, const uint8_t *line, size_t bytes,
                         struct fs_message *message);
