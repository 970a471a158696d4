#include "protocol/requests/planes.h"

#include <inttypes.h>
#include <stdio.h>

static bool check_reach(enum fs_key key, uint64_t bytes, struct fs_error *error)
{
    return bytes <= FS_MAX_STRIDE ||
           fs_fail(error, FS_TOO_LARGE, "%" PRIu64 " bytes in \"%s\" are past any frame_bytes", bytes,
                   fs_key_name(key));
}

static bool read_list(const struct fs_request *request, enum fs_key key, unsigned planes, uint64_t *list,
                      struct fs_error *error)
{
    if (!fs_token_wholes(fs_request_value(request, key), list, planes)) {
        char expected[96];
        snprintf(expected, sizeof expected,
                 "a list of %u whole number%s of bytes, one for each plane of this format", planes,
                 planes == 1 ? "" : "s");
        return fs_request_refuse(request, key, expected, error);
    }
    for (unsigned i = 0; i < planes; i++)
        if (!check_reach(key, list[i], error))
            return false;
    return true;
}

static bool read_strides(struct fs_frame *frame, const struct fs_request *request, struct fs_error *error)
{
    const uint64_t *strides = frame->plane_strides;
    if (!read_list(request, FS_KEY_PLANE_STRIDES, frame->format.planes, frame->plane_strides, error))
        return false;
    if (frame->stride && frame->stride != strides[0])
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"stride\" contradicts the first of \"plane_strides\": give only one of the two");
    for (unsigned i = 0; i < frame->format.planes; i++) {
        uint64_t row_bytes = fs_frame_plane(frame, i).row_bytes;
        if (strides[i] < row_bytes)
            return fs_fail(error, FS_BAD_REQUEST,
                           "\"plane_strides\" gives plane %u of %u a stride of %" PRIu64
                           " bytes, but its rows need %" PRIu64,
                           i + 1, frame->format.planes, strides[i], row_bytes);
    }
    return true;
}

bool fs_planes_read(struct fs_frame *frame, const struct fs_request *request, struct fs_error *error)
{
    if (!check_reach(FS_KEY_STRIDE, frame->stride, error))
        return false;
    if (frame->stride && frame->stride < fs_frame_row_bytes(frame))
        return fs_fail(error, FS_BAD_REQUEST, "\"stride\" is %" PRIu64 " bytes, but a row needs %" PRIu64,
                       frame->stride, fs_frame_row_bytes(frame));
    if (fs_request_value(request, FS_KEY_PLANE_STRIDES) && !read_strides(frame, request, error))
        return false;
    frame->has_offsets = fs_request_value(request, FS_KEY_PLANE_OFFSETS);
    return !frame->has_offsets ||
           read_list(request, FS_KEY_PLANE_OFFSETS, frame->format.planes, frame->plane_offsets, error);
}

bool fs_planes_check_absent(const struct fs_request *request, const char *what, struct fs_error *error)
{
    static const enum fs_key keys[] = {FS_KEY_STRIDE, FS_KEY_PLANE_OFFSETS, FS_KEY_PLANE_STRIDES};
    for (size_t i = 0; i < FS_COUNT(keys); i++)
        if (fs_request_value(request, keys[i]))
            return fs_fail(error, FS_BAD_REQUEST, "%s has no \"%s\"", what, fs_key_name(keys[i]));
    return true;
}
