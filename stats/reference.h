/* A reference is a plane of floats that frames are measured with: a dark frame, a flat field, a mask, a map
 * of labels. Whoever makes one owns it. It never changes once an engine holds it, so any thread may read it.
 */
#pragma once

#include "stats/util.h"

#define FS_MAX_REFERENCE_NAME 64
#define FS_MAX_LABEL 65535

/* Vector code may read this many bytes past the last value. */
#define FS_REFERENCE_SLACK 512

struct fs_reference {
    uint32_t width, height;
    float *values;        /* tight rows, then FS_REFERENCE_SLACK */
    uint32_t label_count; /* one more than the largest label, or 0 */
    double positive_mean; /* of the positive finite values, or 1 if there are none */
    void *resident;       /* the engine's own form of it */
};

bool fs_is_reference_name(const char *text);

/* Fills in `label_count` and `positive_mean`, in one pass over the values. */
void fs_reference_summarize(struct fs_reference *reference);

/* The label that a value stands for, or -1 for none. */
FS_INLINE int32_t fs_label_of(float value)
{
    return value >= 0 && value <= FS_MAX_LABEL && value == (float)(int32_t)value ? (int32_t)value : -1;
}

/* Where a plan finds the references that its settings name. `find` gives NULL for an unknown name. */
struct fs_reference_finder {
    const struct fs_reference *(*find)(void *context, const char *name);
    void *context;
};

enum fs_keep { FS_KEEP_MEAN, FS_KEEP_VARIANCE, FS_KEEP_SUM, FS_KEEP_MIN, FS_KEEP_MAX, FS_KEEPS };

/* Frames of one size, of any formats, on their way to becoming a reference. Several lanes may add to it at
 * once. */
struct fs_recording {
    enum fs_keep keep;
    uint32_t width, height;
    void *totals; /* the engine's own */
};

/* The most memory that an engine takes for each pixel of a recording. */
static inline uint32_t fs_keep_bytes(enum fs_keep keep)
{
    return keep == FS_KEEP_VARIANCE ? 24 : keep == FS_KEEP_MIN || keep == FS_KEEP_MAX ? 4 : 12;
}
