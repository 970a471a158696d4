/* Raw frames, as the command line describes them. */
#pragma once

#include "client/command/options/option.h"
#include "stats/frame.h"

#define FS_HEADER_BYTES 640

/* A number of bytes for each plane. There are none if the option wasn't given. */
struct fs_plane_list {
    unsigned count;
    uint64_t bytes[FS_MAX_PLANES];
};

fs_option_reader fs_read_plane_list; /* struct fs_plane_list */

/* There are none if the width is 0. */
struct fs_raw {
    struct fs_size size;
    const char *format, *bayer, *compression;
    uint64_t stride, full_scale;
    struct fs_plane_list plane_offsets, plane_strides;
    uint64_t frame_bytes; /* uncompressed */
};

// clang-format off
#define FS_COMPRESSION_OPTION(raw) \
    {"compression", "bslz4", "they are bitshuffle-LZ4 chunks, as *.bslz4 are", fs_read_text, &(raw).compression}
#define FS_RAW_OPTIONS(raw) \
    {"size", "WxH", "the input is raw frames of this size", fs_read_size, &(raw).size}, \
    {"format", "NAME", "their pixel format; default: gray8", fs_read_text, &(raw).format}, \
    {"stride", "BYTES", "from one of their rows to the next", fs_read_count, &(raw).stride}, \
    {"plane-offsets", "A,B,...", "where each of their planes starts", fs_read_plane_list, &(raw).plane_offsets}, \
    {"plane-strides", "A,B,...", "a stride for each plane", fs_read_plane_list, &(raw).plane_strides}, \
    {"bayer", "PATTERN", "their mosaic: rggb, bggr, grbg or gbrg", fs_read_text, &(raw).bayer}, \
    FS_COMPRESSION_OPTION(raw)
// clang-format on

/* Checks the options, and works out `frame_bytes`. */
void fs_raw_settle(struct fs_raw *raw);

/* Settled options as they hold for one file, whose name may say that it is compressed. */
struct fs_raw fs_raw_of_file(const struct fs_raw *raw, const char *name);

/* The geometry of settled options. */
struct fs_frame fs_raw_frame(const struct fs_raw *raw);

/* The line that goes before them. `more` is further members, each after a comma. */
void fs_raw_header(const struct fs_raw *raw, const char *more, char line[FS_HEADER_BYTES]);
