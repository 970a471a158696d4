/* What a decoding process writes to its parent: frames as messages for the daemon, then how it ended. */
#pragma once

#include "client/command/frames/source.h"
#include "client/command/pictures/picture.h"

struct fs_picture_options {
    const char *bayer;   /* in place of the file's own, or NULL */
    uint64_t full_scale; /* likewise, or 0 */
    struct fs_whole number;
    bool for_reference; /* its frames will be merged into one plane */
};

/* With --size, the options describe raw frames alone. */
static inline struct fs_picture_options fs_picture_options_of(const struct fs_raw *raw)
{
    return raw->frame_bytes ? (struct fs_picture_options){0}
                            : (struct fs_picture_options){.bayer = raw->bayer, .full_scale = raw->full_scale};
}

/* `size` bytes follow it: a message, or at the end why the rest can't be read. */
struct fs_picture_record {
    uint64_t size;
    uint64_t position; /* in the file, for the progress bar */
    uint64_t is_end;
};

struct fs_picture_output {
    FILE *pipe;
    const struct fs_source *source;
    struct fs_picture_options options;
    uint64_t frames;
};

/* Releases its samples. */
void fs_picture_write(struct fs_picture_output *output, struct fs_picture picture);

/* `fault` is "" if the whole file was read. */
_Noreturn void fs_picture_end(struct fs_picture_output *output, const char *fault);
