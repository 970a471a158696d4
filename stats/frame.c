#include "stats/frame.h"

#include "stats/format_names.h"

#include <string.h>

bool fs_frame_init(struct fs_frame *frame, const char *format, uint32_t width, uint32_t height)
{
    *frame = (struct fs_frame){.width = width, .height = height};
    if (!fs_format_find(format, &frame->format, &frame->bayer))
        return false;
    frame->full_scale = fs_format_full_scale(&frame->format);
    return true;
}

static uint64_t bits_of_row(enum fs_coding coding, uint64_t elements)
{
    switch (coding) {
    case FS_CODING_565:
    case FS_CODING_565_BE:
        return elements / FS_565_ELEMENTS * 16;
    case FS_CODING_BITS10:
        return elements * 10;
    case FS_CODING_BITS12:
        return elements * 12;
    case FS_CODING_BITS14:
        return elements * 14;
    case FS_CODING_MIPI10:
        return fs_round_up(elements, 4) * 10;
    case FS_CODING_GIGE10:
    case FS_CODING_GIGE12:
    case FS_CODING_MIPI12:
        return fs_round_up(elements, 2) * 12;
    case FS_CODING_MIPI14:
        return fs_round_up(elements, 4) * 14;
    default:
        return elements * 8 * fs_sample_bytes(fs_coding_sample(coding));
    }
}

static struct fs_frame_plane plane_shape(const struct fs_frame *frame, unsigned index)
{
    const struct fs_format *format = &frame->format;
    /* Packed YUV counts as chroma here, because its rows hold whole pairs of pixels. */
    bool chroma = format->colour == FS_YUV && (index == 1 || index == 2 || format->planes == 1);
    uint32_t pitch = format->components[chroma ? 1 : 0].pitch;
    uint32_t across = chroma ? 1U << format->chroma_shift_x : 1;
    uint32_t down = chroma ? 1U << format->chroma_shift_y : 1;
    uint64_t row_bits = bits_of_row(format->coding, fs_ceil_div(frame->width, across) * pitch);

    struct fs_frame_plane plane = {.row_bytes = fs_ceil_div(row_bits, 8),
                                   .stride_bits = row_bits,
                                   .rows = fs_ceil_div(frame->height, down)};
    if (frame->plane_strides[index]) {
        plane.stride_bits = frame->plane_strides[index] * 8;
    } else if (frame->stride) {
        uint64_t stride = index ? fs_ceil_div(frame->stride * pitch, across) : frame->stride;
        plane.stride_bits = FS_MAX(stride, plane.row_bytes) * 8;
    }
    return plane;
}

static uint64_t padded_end(const struct fs_frame_plane *plane)
{
    return plane->offset + fs_ceil_div(plane->rows * plane->stride_bits, 8);
}

/* `start` is where the plane before it ends. */
static struct fs_frame_plane place_plane(const struct fs_frame *frame, unsigned index, uint64_t start)
{
    struct fs_frame_plane plane = plane_shape(frame, index);
    plane.offset = frame->has_offsets ? frame->plane_offsets[index] : start;
    return plane;
}

struct fs_frame_plane fs_frame_plane(const struct fs_frame *frame, unsigned index)
{
    struct fs_frame_plane plane = place_plane(frame, 0, 0);
    for (unsigned i = 1; i <= index; i++)
        plane = place_plane(frame, i, padded_end(&plane));
    return plane;
}

uint64_t fs_frame_plane_end(const struct fs_frame_plane *plane)
{
    if (plane->stride_bits % 8)
        return padded_end(plane);
    return plane->offset + (plane->rows - 1) * (plane->stride_bits / 8) + plane->row_bytes;
}

uint64_t fs_frame_row_bytes(const struct fs_frame *frame)
{
    return plane_shape(frame, 0).row_bytes;
}

uint64_t fs_frame_longest_row(const struct fs_frame *frame)
{
    uint64_t first = fs_frame_row_bytes(frame);
    return frame->format.planes == 2 ? FS_MAX(first, plane_shape(frame, 1).row_bytes) : first;
}

static uint64_t furthest_end(const struct fs_frame *frame, bool padded)
{
    uint64_t furthest = 0, start = 0;
    for (unsigned i = 0; i < frame->format.planes; i++) {
        struct fs_frame_plane plane = place_plane(frame, i, start);
        start = padded_end(&plane);
        furthest = FS_MAX(furthest, padded ? start : fs_frame_plane_end(&plane));
    }
    return furthest;
}

uint64_t fs_frame_bytes(const struct fs_frame *frame)
{
    return furthest_end(frame, true);
}

uint64_t fs_frame_least_bytes(const struct fs_frame *frame)
{
    return furthest_end(frame, false);
}

bool fs_frame_alike(const struct fs_frame *a, const struct fs_frame *b)
{
    return a->width == b->width && a->height == b->height && a->bayer == b->bayer &&
           a->full_scale == b->full_scale && a->decoded == b->decoded &&
           memcmp(&a->format, &b->format, sizeof a->format) == 0;
}

bool fs_frame_same_rows(const struct fs_frame *a, const struct fs_frame *b)
{
    return a->stride == b->stride && a->bottom_up == b->bottom_up && a->has_offsets == b->has_offsets &&
           memcmp(a->plane_offsets, b->plane_offsets, sizeof a->plane_offsets) == 0 &&
           memcmp(a->plane_strides, b->plane_strides, sizeof a->plane_strides) == 0;
}
