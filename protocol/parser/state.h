/* The inside of a parser: parser.c and jpegs.c read the input, and end.c judges its end. */
#pragma once

#include "decode/markers/previews.h"
#include "decode/markers/video.h"
#include "protocol/containers/netpbm.h"
#include "protocol/containers/signature.h"
#include "protocol/limits.h"
#include "protocol/requests/command.h"
#include "protocol/requests/header.h"

#define IDLE_BUFFER_BYTES 512

enum state {
    BETWEEN_MESSAGES,
    BETWEEN_JPEGS,  /* MJPEG, or a JPEG's trailer */
    BETWEEN_BOXES,  /* of a video, or after its last */
    BETWEEN_FRAMES, /* of a header with `frames` */
    STOPPED,
    IN_JSON,
    IN_Y4M_HEADER,
    IN_Y4M_FRAME_LINE,
    IN_NETPBM_HEADER,
    IN_PLAIN_SAMPLES,
    IN_JPEG,
    IN_HELD_JPEG, /* which may prove to be a preview */
    IN_PREVIEW,
    IN_BOX,
    /* These go on without more input. */
    JPEG_FOUND,
    JPEG_ANNOUNCED,
    JPEG_ENDED,
    VIDEO_ENDED,
    SAMPLES_ENDED,
};

struct jpegs {
    bool only;              /* the rest of the input is MJPEG */
    bool declared;          /* by a header, which holds for each frame */
    uint64_t start;         /* the position of the one that is being walked */
    uint64_t skipped_bytes; /* before it */
    bool strayed;           /* bytes before it were no message */
    struct fs_jpeg_search search;
    struct fs_previews previews;
    struct fs_video video;
    struct fs_jpeg_walk walk;
};

struct fs_parser {
    struct fs_limits limits;
    enum state state;
    bool after_jpeg;
    uint8_t signature[FS_MAX_SIGNATURE];
    size_t signature_bytes;
    uint8_t *buffer; /* a line that came in parts, plain samples made binary, or a held JPEG */
    size_t buffered, capacity;
    uint8_t unread[FS_MAX_BOX_HEADER]; /* to be read again, before any input */
    size_t unread_start, unread_end;
    uint64_t position; /* the bytes that have passed through the parser */
    uint64_t next_index;
    struct fs_frame y4m_frame; /* no width until a Y4M header has come */
    struct fs_netpbm netpbm;
    struct fs_named_format last_format;
    struct fs_command command;
    struct fs_header header;
    struct fs_error error;
    struct jpegs jpegs;
};

/* Give out the error that has just been filled. */
void fs_parser_report(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message);
void fs_parser_report_fatal(struct fs_parser *parser, enum fs_message_kind kind, struct fs_message *message);

void fs_parser_give_piece(const uint8_t *piece, size_t bytes, struct fs_message *message);

/* For `buffer`. They report it if memory runs out. */
bool fs_parser_reserve(struct fs_parser *parser, size_t bytes, struct fs_message *message);
bool fs_parser_append(struct fs_parser *parser, const uint8_t *input, size_t bytes,
                      struct fs_message *message);

/* Reads a whole line of the kind that the state names. */
void fs_parser_read_line(struct fs_parser *parser, const uint8_t *line, size_t bytes,
                         struct fs_message *message);
