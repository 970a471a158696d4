/* A plan says what an engine does with a frame: steps that make one plane for each channel, then windows of
 * that plane to total. It is checked when it is made, and never changes. */
#pragma once

#include "stats/error.h"
#include "stats/frame.h"
#include "stats/totals.h"

#define FS_MAX_CHANNELS 4
#define FS_MAX_STEPS (FS_MAX_FILTERS + 1)

enum fs_step_kind {
    FS_STEP_GATHER, /* unpacks, splits channels and subsamples, all at once */
    FS_STEP_MEDIAN3,
    FS_STEP_SUBTRACT_ROW_MEAN, /* (float)(v - gain * (sum / n)) in doubles, over the row's finite samples */
    FS_STEP_KINDS,
};

struct fs_step {
    enum fs_step_kind kind;
    struct fs_source source; /* what a gather reads */
    struct fs_plane from;    /* what the others read */
    struct fs_plane to;      /* in scratch, apart from what is read; later steps may reuse the memory */
    double gain;
};

/* A channel's plane, or the part of it in one region. It may be empty; its totals are then zeros. */
struct fs_window {
    struct fs_plane plane;
    uint32_t origin_x, origin_y; /* the position of its first sample in the frame */
    uint32_t blocks_x, blocks_y;
    /* Keys: a sample is above a threshold exactly if its own key is greater. -1 is below every integer. */
    uint32_t threshold_count;
    int64_t thresholds[FS_MAX_THRESHOLDS];
    uint64_t totals; /* offsets into the frame's totals, multiples of 16: its `struct fs_totals`... */
    uint64_t arrays[FS_ARRAYS]; /* ...and its arrays, or 0 for those that aren't needed */
};

struct fs_channel {
    const char *name;
    uint32_t step_count; /* 0 if the frame holds the plane as it is, or the plane is empty */
    struct fs_step steps[FS_MAX_STEPS];
    uint32_t step_x, step_y;   /* frame pixels from one sample to the next */
    uint64_t image;            /* offset of its tight rows in the frame's image */
    struct fs_window *windows; /* the whole plane, then one for each region */
};

struct fs_plan {
    struct fs_frame frame;
    const struct fs_settings *settings; /* borrowed: must outlive the plan */

    uint32_t needs;        /* enum fs_need */
    bool needs_history;    /* a statistic compares the frame with the last measured one */
    bool may_leave_out;    /* some samples may be in no total but `invalid` */
    enum fs_sample sample; /* of every window */
    enum fs_cell block_cell;
    uint32_t block_width, block_height;
    struct fs_binning binning;
    double motion_threshold;

    uint32_t channel_count;
    uint32_t window_count; /* in each channel */
    struct fs_channel channels[FS_MAX_CHANNELS];

    uint64_t input_bytes; /* nothing past this many bytes of the frame may be read */
    uint64_t scratch_bytes, totals_bytes, image_bytes;
    /* Block sums come last in the totals, so that an engine can leave them uncleared. */
    uint64_t blocks_start;
    uint64_t work; /* the cost of measuring it, in bytes of a plain frame, to bound a batch */
};

/* Fails with FS_BAD_FRAME if the settings don't suit the frame, or FS_INTERNAL. Release it with free(). */
struct fs_plan *fs_plan_create(const struct fs_frame *frame, const struct fs_settings *settings,
                               struct fs_error *error);

/* One of a window's arrays, whether or not the plan needs it. */
struct fs_cells {
    uint32_t need; /* the enum fs_need that asks for it, or 0 if this plan can't have it */
    enum fs_cell cell;
    uint32_t count, rows; /* `rows` of `count` cells */
    uint64_t samples;     /* the most that go into one cell... */
    bool summed;          /* ...which holds their sum, or else their number */
};

struct fs_cells fs_window_cells(const struct fs_plan *plan, const struct fs_window *window,
                                enum fs_array array);

static inline bool fs_plane_empty(const struct fs_plane *plane)
{
    return plane->width == 0 || plane->height == 0;
}

static inline uint64_t fs_plane_tight_bytes(const struct fs_plane *plane)
{
    return (uint64_t)plane->width * plane->height * fs_sample_bytes(plane->sample);
}
