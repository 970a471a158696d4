/* A lane's memory, laid out afresh for each frame, and the way to that frame's rows. */
#pragma once

#include "stats/engine.h"

/* Vector code may read this far past any row, and write this far past any buffer of the workspace. */
#define FS_SLACK 512

#define FS_RING_ROWS 4
#define FS_SPARE_ROWS 3
#define FS_COUNTERS (65536 + 3 * FS_MAX_PERCENTILES * 256)

/* A sample that is excluded or outside the outline is 0, or NaN. Other floats too may not be finite. */
struct fs_row {
    const uint8_t *samples; /* at any address */
    const uint8_t *ahead;   /* what to prefetch meanwhile; never read */
    uint32_t width;
    uint32_t left_out_count;
    const uint8_t *left_out; /* 255 for each such sample and 0 for the others, or NULL if the row has none */
};

/* Where a reader puts the rows of which it leaves samples out. */
struct fs_row_buffers {
    uint8_t *samples[FS_RING_ROWS], *left_out[FS_RING_ROWS];
    uint64_t *bits;
};

struct fs_workspace {
    uint8_t *memory;
    size_t bytes;

    /* Rows that start within the frame's tail are read from a copy, so that they have slack too. */
    const uint8_t *pixels;
    uint64_t tail_offset;
    uint8_t *tail;

    uint8_t *scratch;               /* the plan's */
    uint8_t *ring[FS_RING_ROWS];    /* the latest rows of a plane that is read only once */
    uint8_t *spare[FS_SPARE_ROWS];  /* for use within one row of a step or a scan */
    void *sums, *weights, *invalid; /* a partial total for each column */
    uint32_t *running, *counters;
    void *analysis;

    /* Only if a sample may be left out. */
    struct fs_row_buffers step_rows, window_rows;
    const uint8_t *zeros; /* the `left_out` of a row that has none */
};

/* Grows the memory if this frame needs more; false if there is none. Its contents are arbitrary. */
bool fs_workspace_prepare(struct fs_workspace *workspace, const struct fs_work *work, size_t analysis_bytes);

void fs_workspace_release(struct fs_workspace *workspace);

/* The row, or the rest of a row, that starts at `offset`. */
static inline const uint8_t *fs_workspace_at(const struct fs_workspace *workspace, enum fs_space space,
                                             uint64_t offset)
{
    if (space == FS_SCRATCH)
        return workspace->scratch + offset;
    return offset < workspace->tail_offset ? workspace->pixels + offset
                                           : workspace->tail + (offset - workspace->tail_offset);
}

/* How many rows ahead to prefetch: enough to cover the memory's latency. */
static inline uint32_t fs_rows_ahead(uint64_t row_bytes)
{
    return fs_ceil_div(4 * FS_KIB, FS_MAX(row_bytes, 64));
}

struct fs_plane_rows {
    const struct fs_workspace *workspace;
    struct fs_plane plane;
    uint64_t ahead;
};

static inline struct fs_plane_rows fs_plane_rows_of(const struct fs_workspace *workspace,
                                                    const struct fs_plane *plane)
{
    uint64_t row_bytes = (uint64_t)plane->width * fs_sample_bytes(plane->sample);
    return (struct fs_plane_rows){workspace, *plane, fs_rows_ahead(row_bytes) * plane->stride};
}

/* In place and member by member: the copy of a struct that was just put together stalls the processor. */
static inline void fs_plane_row(const struct fs_plane_rows *reader, uint32_t y, struct fs_row *row)
{
    const struct fs_plane *plane = &reader->plane;
    row->samples = fs_workspace_at(reader->workspace, plane->space, plane->offset + y * plane->stride);
    row->ahead = row->samples + reader->ahead;
    row->width = plane->width;
    row->left_out_count = 0;
    row->left_out = NULL;
}

/* Other samples of the same width. */
static inline struct fs_row fs_row_like(const struct fs_row *row, const uint8_t *samples)
{
    return (struct fs_row){.samples = samples, .ahead = samples, .width = row->width};
}

static inline const uint8_t *fs_left_out_or_zeros(const struct fs_workspace *workspace,
                                                  const struct fs_row *row)
{
    return row->left_out ? row->left_out : workspace->zeros;
}

static inline void fs_prefetch(const uint8_t *address)
{
    __builtin_prefetch(address, 0, 2); /* into the second level, which can wait for more lines at once */
}

/* For integers. It is fast only where `sample` is a constant. */
static inline int64_t fs_row_whole(enum fs_sample sample, const struct fs_row *row, size_t x)
{
    uint16_t word;
    uint32_t bits;
    switch (sample) {
    case FS_U8:
        return row->samples[x];
    case FS_U16:
    case FS_S16:
        memcpy(&word, row->samples + x * sizeof word, sizeof word);
        return sample == FS_S16 ? (int16_t)word : word;
    case FS_U32:
    case FS_S32:
        memcpy(&bits, row->samples + x * sizeof bits, sizeof bits);
        return sample == FS_S32 ? (int64_t)(int32_t)bits : bits;
    case FS_F32:
        break;
    }
    __builtin_unreachable();
}

static inline float fs_row_real(const struct fs_row *row, size_t x)
{
    float real;
    memcpy(&real, row->samples + x * sizeof real, sizeof real);
    return real;
}

/* A double holds any sample exactly. */
static inline double fs_row_value(enum fs_sample sample, const struct fs_row *row, size_t x)
{
    return fs_sample_is_float(sample) ? fs_row_real(row, x) : (double)fs_row_whole(sample, row, x);
}

static inline uint32_t fs_row_key(enum fs_sample sample, const struct fs_row *row, size_t x)
{
    return fs_sample_is_float(sample) ? fs_float_key(fs_row_real(row, x))
                                      : fs_row_whole(sample, row, x) - (int64_t)fs_samples[sample].least;
}
