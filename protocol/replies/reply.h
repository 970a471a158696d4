/* The lines that answer frames. The caller makes room first: a bound, plus FS_WRITE_SLACK. */
#pragma once

#include "protocol/message.h"
#include "protocol/replies/arrays.h"
#include "protocol/replies/digits.h"

/* What names a frame in its reply or its error. */
struct fs_label {
    const char *stream;
    const char *id; /* as JSON, or empty */
    uint64_t seq, index;
    struct fs_stamp stamp;
    uint64_t missed;   /* numbers, since the frame before */
    uint64_t revision; /* of its stream's tuning, or 0 while nothing is tuned */
    bool checked;      /* its settings have checks */
    bool indexed;
    bool upload; /* it is only recorded, and its stream never sees it */
};

/* A measured frame. */
struct fs_report {
    struct fs_label label;
    uint64_t time_us;
    uint64_t skipped_bytes;
    const char *warning; /* NULL for none */
    const struct fs_plan *plan;
    const uint8_t *totals;
    const struct fs_plan *plan_before; /* of the last measured frame, for motion, or NULL */
    const uint8_t *totals_before;
    const uint8_t *image;
    struct fs_place out; /* where the image went instead */
    struct fs_arrays arrays;
};

struct fs_reply {
    char *line;
    size_t bytes;
    char *brief; /* an object with the figures that `status` keeps */
    size_t brief_bytes;
    const struct fs_report *with_arrays; /* its report if the line has `arrays`, whose numbers watchers get */
    uint32_t image_count;                /* the parts of the line that watchers don't get */
    struct {
        size_t start, end;
    } images[FS_MAX_CHANNELS];
};

struct fs_reply_bounds {
    uint64_t line;  /* without the label, the report's warning and the image's data */
    uint64_t image; /* the image's data */
    uint64_t brief;
    struct fs_array_sizes arrays;
};

/* In place of `line`, if the long figures are arrays. */
static inline uint64_t fs_line_bound_with_arrays(const struct fs_reply_bounds *bounds)
{
    return bounds->line - bounds->arrays.text + bounds->arrays.count * FS_MAX_ARRAY_TEXT;
}

struct fs_reply_bounds fs_reply_bounds(const struct fs_plan *plan);

/* For an error line, less its message, and for the label of a reply. */
size_t fs_label_bound(const struct fs_label *label);

/* Writes to `reply->line` and `reply->brief`, and fills in the rest. */
void fs_reply_write(struct fs_reply *reply, const struct fs_report *report);

/* `label` is NULL for an error that isn't a frame's. */
void fs_reply_write_error(struct fs_reply *reply, const struct fs_label *label, const struct fs_error *error);

/* The line as watchers get it: a bound, which is exact without `arrays`, and the copy, which returns its
 * length and needs FS_WRITE_SLACK. With `arrays`, the report's plan and totals must still be there. */
size_t fs_reply_watched_bytes(const struct fs_reply *reply);
size_t fs_reply_copy_watched(const struct fs_reply *reply, char *to);
