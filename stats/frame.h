/* The geometry of one frame, and where its planes lie among its bytes. */
#pragma once

#include "stats/format.h"

#define FS_MAX_SIDE 65535
#define FS_MAX_PLANES 4
#define FS_MAX_STRIDE ((uint64_t)1 << 40) /* and offset: this keeps every position far inside 64 bits */

struct fs_frame {
    struct fs_format format;
    enum fs_bayer bayer;
    uint32_t width, height; /* 1 to FS_MAX_SIDE */
    uint64_t stride;        /* 0 for tight rows, else from fs_frame_row_bytes() to FS_MAX_STRIDE */
    /* In the order of the format's planes. A stride is 0 to follow `stride`, and else has its limits. */
    uint64_t plane_offsets[FS_MAX_PLANES], plane_strides[FS_MAX_PLANES];
    double full_scale;
    bool has_offsets; /* if not, each plane follows the one before */
    bool bottom_up;   /* PFM */
    bool decoded;     /* from a JPEG */
};

struct fs_frame_plane {
    uint64_t offset, row_bytes;
    uint64_t stride_bits; /* tight rows of the BITS codings run on in the middle of a byte */
    uint32_t rows;
};

/* Describes a tight frame in a named format; false if the name is unknown. */
bool fs_frame_init(struct fs_frame *frame, const char *format, uint32_t width, uint32_t height);

struct fs_frame_plane fs_frame_plane(const struct fs_frame *frame, unsigned index);

/* One past the last byte that holds samples of this plane. */
uint64_t fs_frame_plane_end(const struct fs_frame_plane *plane);

/* The least stride. */
uint64_t fs_frame_row_bytes(const struct fs_frame *frame);

/* A plane of chroma may have longer rows than the first. */
uint64_t fs_frame_longest_row(const struct fs_frame *frame);

/* The default size, with the last row's padding, and the least size, without it. */
uint64_t fs_frame_bytes(const struct fs_frame *frame);
uint64_t fs_frame_least_bytes(const struct fs_frame *frame);

/* Whether two frames have one size and format, whatever their strides. */
bool fs_frame_alike(const struct fs_frame *a, const struct fs_frame *b);

/* Whether alike frames have their rows in the same places. */
bool fs_frame_same_rows(const struct fs_frame *a, const struct fs_frame *b);
