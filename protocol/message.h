/* What the parser makes of a client's bytes. */
#pragma once

#include "stats/error.h"
#include "stats/frame.h"
#include "stats/settings.h"

#include <inttypes.h>

#define FS_MAX_BUFFERS 64
#define FS_MAX_ID_TEXT (6 * FS_MAX_NAME + 2)
/* How a `truncated` message goes on after "the input ended ". */
#define FS_UNENDED_JPEG "inside a JPEG: %" PRIu64 " bytes came, but no end marker"

struct cJSON;

/* A place in an attached buffer. The parser checks the number; the daemon checks that the bytes fit. */
struct fs_place {
    int buffer; /* -1 for none */
    uint64_t offset;
};

enum fs_payload {
    FS_PAYLOAD_FOLLOWS,  /* the caller takes the next `size` bytes of input itself, past the parser */
    FS_PAYLOAD_PIECES,   /* FS_MESSAGE_PIECEs follow, then FS_MESSAGE_FRAME_END: bare JPEG, plain Netpbm */
    FS_PAYLOAD_ATTACHED, /* `frames` of them lie `size` apart from `place`; one message stands for all */
};

/* What the camera says of a frame. */
struct fs_stamp {
    bool has_number, has_captured;
    uint64_t number;
    int64_t captured_us;
};

struct fs_header {
    enum fs_payload payload;
    bool jpeg;             /* `frame` then holds only the sides and full scale that a header gave, or 0 */
    bool bslz4;            /* the bytes are one chunk, which holds the frame in tight rows */
    struct fs_frame frame; /* checked, as is `size`, against the geometry and `frame_bytes` */
    uint64_t size;         /* at least 1, but 0 for a bare JPEG, whose size is not known yet */
    bool indexed;          /* the header had `frames`, so replies carry `index` */
    uint64_t index;
    uint64_t frames; /* for FS_PAYLOAD_ATTACHED, at least 1 */
    struct fs_place place, out, arrays;
    uint64_t arrays_size;
    bool arrays_spill;           /* into the line, if that is too little */
    struct fs_stamp stamp;       /* of a run's first frame */
    uint64_t skipped_bytes;      /* MJPEG: to be reported with this frame, or 0 */
    bool cut_off;                /* at FRAME_END: the input ended before the JPEG's end marker */
    char id[FS_MAX_ID_TEXT + 1]; /* as valid JSON, or empty */
};

static inline bool fs_header_compressed(const struct fs_header *header)
{
    return header->jpeg || header->bslz4;
}

/* The keys of `record`. */
struct fs_record_request {
    char name[FS_MAX_REFERENCE_NAME + 1];
    uint32_t frames;
    enum fs_keep keep;
    bool filtered, measure, shared, has_stream;
    char stream[FS_MAX_NAME + 1];
    double timeout;
};

enum fs_line_type { FS_FRAME_LINE, FS_ERROR_LINE, FS_END_LINE, FS_ALARM_LINE, FS_LINE_TYPES };

#define FS_ALL_LINE_TYPES ((1U << FS_LINE_TYPES) - 1)

/* Which of a stream's lines a watcher gets. */
struct fs_watch_filter {
    uint32_t types; /* a bit for each enum fs_line_type */
    uint64_t every_us;
    uint64_t fields; /* a bit for each enum fs_line_key, or 0 for all */
};

/* The keys of the commands that name other clients' streams. */
struct fs_operator_request {
    const char *stream;            /* for `status` and `watch`, a pattern */
    struct fs_watch_filter filter; /* watch */
    bool with_settings;            /* status */
    const struct cJSON *settings;  /* tune: for fs_settings_read_tuned(), or NULL to only read */
};

enum fs_message_kind {
    FS_MESSAGE_NONE, /* all the input was used, and more is needed */
    FS_MESSAGE_FRAME,
    FS_MESSAGE_PIECE,
    FS_MESSAGE_FRAME_END,
    FS_MESSAGE_SET,
    FS_MESSAGE_STATUS,
    FS_MESSAGE_ATTACH,
    FS_MESSAGE_DETACH,
    FS_MESSAGE_WATCH,
    FS_MESSAGE_RECORD,
    FS_MESSAGE_FETCH,
    FS_MESSAGE_FORGET,
    FS_MESSAGE_TUNE,
    FS_MESSAGE_LEARN,
    FS_MESSAGE_FORGET_STREAM,
    FS_MESSAGE_BAD_COMMAND, /* an error that uses up no `seq`: a command's, or bytes that are no message */
    FS_MESSAGE_BAD_FRAME,   /* an error that uses up a `seq`; among pieces, it ends that frame instead */
};

/* Pointers lead into the parser or the input, and last until the parser is next called. */
struct fs_message {
    enum fs_message_kind kind;
    const struct fs_header *header; /* FRAME; for BAD_FRAME only `id`, `stamp` and the index count */
    const uint8_t *piece; /* PIECE; together they never pass `frame_bytes`, or a `size` that is known */
    size_t piece_bytes;
    const struct cJSON *settings;                /* SET: the whole command, for fs_settings_apply() */
    int buffer;                                  /* ATTACH, DETACH */
    size_t line_bytes;                           /* ATTACH: input used since the line's `{`, that included */
    const struct fs_operator_request *operation; /* STATUS, WATCH, TUNE, LEARN, FORGET_STREAM */
    const struct fs_record_request *record;      /* RECORD */
    const char *name;                            /* FETCH, FORGET */
    const struct fs_error *error; /* BAD_COMMAND, BAD_FRAME; after a fatal one, feed the parser no more */
};
