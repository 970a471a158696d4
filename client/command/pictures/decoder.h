/* Decodes one PNG, TIFF, FITS or .npy input in a child process. A library that crashes on a damaged file then
 * costs that file alone, and the next frame is decoded while the last is sent. */
#pragma once

#include "client/command/pictures/kinds.h"

struct fs_decoder {
    pid_t child;           /* 0 once it has been waited for */
    struct fs_source pipe; /* records from it */
    uint64_t position;     /* how far into the file it has come */
    char *fault;           /* why the rest can't be read, or NULL */
};

enum fs_decoder_state {
    FS_DECODER_FRAME, /* the next bytes in `pipe` are a message, for the caller to take */
    FS_DECODER_EMPTY, /* read more into `pipe` */
    FS_DECODER_ENDED, /* perhaps with a `fault` */
};

/* The child goes on with `source` from its waiting bytes; the caller must read no more of it. */
void fs_decoder_start(struct fs_decoder *decoder, const struct fs_picture_kind *kind,
                      const struct fs_source *source, struct fs_picture_options options);
void fs_decoder_stop(struct fs_decoder *decoder);

/* Never reads or waits. `pipe_ended` says that a read gave nothing. */
enum fs_decoder_state fs_decoder_next(struct fs_decoder *decoder, bool pipe_ended, uint64_t *message_bytes);
