/* A plan says what an engine does with a frame: steps that make one plane for each channel, then windows of
 * that plane to total. It is checked when it is made, and never changes. */
#pragma once

#include "stats/error.h"
#include "stats/exclusion.h"
#include "stats/frame.h"
#include "stats/totals.h"

#define FS_MAX_CHANNELS 4
#define FS_INPUT_ALIGN 256
#define FS_MAX_STEPS (FS_MAX_FILTERS + 2)
#define FS_MAX_PLAN_REFERENCES (2 * FS_MAX_FILTERS + 2)

/* An excluded sample stays so, and is written as 0 or NaN. */
enum fs_step_kind {
    FS_STEP_GATHER, /* unpacks, splits channels and subsamples, all at once; it excludes nothing */
    /* An excluded sample ranks as +infinity. Where the step has an exclusion, an infinite median is excluded.
     */
    FS_STEP_MEDIAN3,
    FS_STEP_SUBTRACT_ROW_MEAN, /* (float)(v - gain * (sum / n)) in doubles, over the row's samples that count
                                */
    /* (float)((v - dark) * gain / flat) in doubles. It excludes a sample whose dark or flat isn't finite, or
     * whose flat isn't positive. */
    FS_STEP_CORRECT,
    FS_STEP_EXCLUDE, /* copies the plane, for its image */
    FS_STEP_KINDS,
};

struct fs_step {
    enum fs_step_kind kind;
    struct fs_source source;       /* what a gather reads */
    struct fs_plane from;          /* what the others read... */
    struct fs_exclusion exclusion; /* ...and which of its samples they leave out */
    struct fs_positions positions;
    struct fs_plane to;    /* in scratch, apart from what is read; later steps may reuse the memory */
    struct fs_marks marks; /* to write beside it, if they are needed later */
    double gain, dark_level;
    const struct fs_reference *dark, *flat; /* NULL for `dark_level`, and for 1 */
    bool checks_scale;                      /* of what a gather writes, or of all that another step reads */
};

/* A channel's plane, or the part of it in one region. It may be empty; its totals are then zeros. */
struct fs_window {
    struct fs_plane plane;
    struct fs_exclusion exclusion;
    struct fs_positions positions;
    const struct fs_outline *outline; /* NULL unless it is an ellipse or a polygon */
    bool may_leave_out;
    bool checks_scale; /* of its whole plane, samples that are left out included */
    uint32_t stats;    /* as in the settings */
    uint32_t needs;    /* enum fs_need */
    uint32_t blocks_x, blocks_y;
    /* Keys: a sample is above a threshold exactly if its own key is greater. -1 is below every integer. */
    uint32_t threshold_count;
    bool threshold_is_list;
    int64_t thresholds[FS_MAX_THRESHOLDS];
    double spot_base; /* the first threshold as it was given, but no further from 0 than 10^39 */
    uint32_t spot_capacity;
    uint64_t totals; /* offsets into the frame's totals, multiples of 16: its `struct fs_totals`... */
    uint64_t arrays[FS_ARRAYS]; /* ...and its arrays, or 0 for those that aren't needed */
};

struct fs_channel {
    const char *name;
    uint32_t step_count; /* 0 if the frame holds the plane as it is, or the plane is empty */
    struct fs_step steps[FS_MAX_STEPS];
    uint64_t image;            /* offset of its tight rows in the frame's image */
    struct fs_window *windows; /* the whole plane, then one for each region */
};

struct fs_plan {
    struct fs_frame frame;
    /* Borrowed, like the references: all must outlive the plan's frames. A plan that serves only as history
     * needs its settings, but never reads its references. */
    const struct fs_settings *settings;
    uint32_t reference_count;
    const struct fs_reference *references[FS_MAX_PLAN_REFERENCES]; /* each that it uses, once */
    const struct fs_reference *labels;
    uint32_t label_count;

    /* It has one window, of the frame's size, whose samples go to a recording. There is nothing to total. */
    bool records;
    uint32_t needs;        /* of any window */
    bool needs_history;    /* a statistic compares the frame with the last measured one */
    bool reports_invalid;  /* it has floats, or `valid` or `mask` is in force */
    enum fs_sample sample; /* of every window */
    enum fs_cell block_cell;
    uint32_t block_width, block_height;
    struct fs_binning binning;
    double motion_threshold;
    /* The bits of a word that lie above its format's depth, or 0 if the scale isn't checked. Each channel's
     * samples are checked once, where they are first read. */
    uint32_t excess_bits;

    uint32_t channel_count;
    uint32_t window_count; /* in each channel */
    struct fs_channel channels[FS_MAX_CHANNELS];

    uint64_t input_start; /* a multiple of FS_INPUT_ALIGN, before which no sample that it needs lies */
    uint64_t input_bytes; /* nothing past this many bytes of the frame may be read */
    uint64_t scratch_bytes, totals_bytes, image_bytes;
    /* Block sums come last in the totals, so that an engine can leave them uncleared. */
    uint64_t blocks_start;
    uint64_t work; /* the cost of measuring it, in bytes of a plain frame, to bound a batch */
};

/* Fails with FS_BAD_FRAME if the settings or their references don't suit the frame, or FS_INTERNAL. Release
 * it with free(). `finder` is NULL where there are no references. */
struct fs_plan *fs_plan_create(const struct fs_frame *frame, const struct fs_settings *settings,
                               const struct fs_reference_finder *finder, struct fs_error *error);

/* A plan that records the frame after the settings' `valid`, `mask` and filters, or as it was sent if they
 * are NULL. */
struct fs_plan *fs_plan_create_recording(const struct fs_frame *frame, const struct fs_settings *settings,
                                         const struct fs_reference_finder *finder, struct fs_error *error);

/* The memory that it takes, with its settings. */
static inline uint64_t fs_plan_bytes(const struct fs_plan *plan)
{
    return sizeof *plan + fs_settings_bytes(plan->settings) +
           (uint64_t)FS_MAX_CHANNELS * plan->window_count * sizeof(struct fs_window);
}

/* Whether any window's totals say `past_scale`. */
bool fs_plan_found_excess(const struct fs_plan *plan, const uint8_t *totals);

/* The bytes of the frame that a card must be sent. */
static inline uint64_t fs_plan_input_span(const struct fs_plan *plan)
{
    return plan->input_bytes - plan->input_start;
}

/* Of the totals from `blocks_start` on. */
static inline uint64_t fs_plan_block_bytes(const struct fs_plan *plan)
{
    return plan->totals_bytes - plan->blocks_start;
}

/* One of a window's arrays, whether or not it is needed. */
struct fs_cells {
    uint32_t need; /* the enum fs_need that asks for it, or 0 if this window can't have it */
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
