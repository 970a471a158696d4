#include "client/command/frames/raw.h"

#include "decode/bslz4/bslz4.h"
#include "protocol/requests/format_refusal.h"
#include "stats/format_names.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

bool fs_read_plane_list(const struct fs_option *option, const char *argument)
{
    struct fs_plane_list *list = option->target;
    double numbers[FS_MAX_PLANES];
    list->count = fs_split_numbers(argument, ",", numbers, FS_MAX_PLANES);
    for (unsigned i = 0; i < list->count; i++) {
        if (numbers[i] < 0 || numbers[i] > FS_MAX_STRIDE || numbers[i] != floor(numbers[i]))
            return false;
        list->bytes[i] = (uint64_t)numbers[i];
    }
    return list->count;
}

static bool places_rows(const struct fs_raw *raw)
{
    return raw->stride || raw->plane_offsets.count || raw->plane_strides.count;
}

struct fs_frame fs_raw_frame(const struct fs_raw *raw)
{
    struct fs_frame frame;
    if (fs_frame_init(&frame, raw->format, raw->size.width, raw->size.height)) {
        frame.stride = raw->stride;
        frame.has_offsets = raw->plane_offsets.count;
        memcpy(frame.plane_offsets, raw->plane_offsets.bytes, sizeof frame.plane_offsets);
        memcpy(frame.plane_strides, raw->plane_strides.bytes, sizeof frame.plane_strides);
        frame.full_scale = raw->full_scale ? (double)raw->full_scale : frame.full_scale;
        return frame;
    }
    if (fs_format_is_jpeg(raw->format))
        fs_die(FS_EXIT_USAGE, "a JPEG describes itself; give no --size or --format");
    struct fs_error error;
    fs_format_refuse(raw->format, &error);
    fs_die(FS_EXIT_USAGE, "%s", error.message);
}

static void check_compression(const struct fs_raw *raw)
{
    if (strcasecmp(raw->compression, "bslz4") != 0)
        fs_die(FS_EXIT_USAGE, "--compression takes bslz4, not \"%s\"", raw->compression);
    if (!raw->frame_bytes)
        fs_die(FS_EXIT_USAGE, "a bslz4 chunk doesn't describe its pixels; give --size WxH and --format");
    struct fs_format format = fs_raw_frame(raw).format;
    if (places_rows(raw) || !fs_bslz4_sample_bytes(&format))
        fs_die(FS_EXIT_USAGE,
               "bslz4 is for one-channel formats of 1, 2 or 4 bytes, with no strides or offsets");
}

struct fs_raw fs_raw_of_file(const struct fs_raw *raw, const char *name)
{
    struct fs_raw own = *raw;
    const char *dot = strrchr(name, '.');
    if (dot && strcasecmp(dot, ".bslz4") == 0) {
        own.compression = "bslz4";
        check_compression(&own);
    }
    return own;
}

static void check_planes(const struct fs_raw *raw, const struct fs_frame *frame)
{
    const struct fs_plane_list *offsets = &raw->plane_offsets, *strides = &raw->plane_strides;
    unsigned planes = frame->format.planes;
    if ((offsets->count && offsets->count != planes) || (strides->count && strides->count != planes))
        fs_die(FS_EXIT_USAGE,
               "--plane-offsets and --plane-strides take a number for each plane, and %s has %u", raw->format,
               planes);
    if (raw->stride && strides->count && raw->stride != strides->bytes[0])
        fs_die(FS_EXIT_USAGE, "--stride contradicts the first of --plane-strides; give only one of the two");
    for (unsigned i = 0; i < strides->count; i++)
        if (strides->bytes[i] < fs_frame_plane(frame, i).row_bytes)
            fs_die(FS_EXIT_USAGE, "--plane-strides is out of range: a row of plane %u has %" PRIu64 " bytes",
                   i + 1, fs_frame_plane(frame, i).row_bytes);
}

static void settle_geometry(struct fs_raw *raw)
{
    if (!raw->size.width) {
        if (raw->format || places_rows(raw))
            fs_die(FS_EXIT_USAGE, "--format, strides and offsets describe raw frames, which need --size WxH; "
                                  "other files describe themselves");
        return;
    }
    raw->format = raw->format ? raw->format : "gray8";
    struct fs_frame frame = fs_raw_frame(raw);
    uint64_t row_bytes = fs_frame_row_bytes(&frame);
    if (raw->stride && (raw->stride < row_bytes || raw->stride > FS_MAX_STRIDE))
        fs_die(FS_EXIT_USAGE, "--stride is out of range: a row has %" PRIu64 " bytes", row_bytes);
    check_planes(raw, &frame);
    if (raw->full_scale && fs_sample_is_float(fs_coding_sample(frame.format.coding)))
        fs_die(FS_EXIT_USAGE, "--full-scale is for integer formats; for %s, give --threshold and --range",
               raw->format);
    raw->frame_bytes = fs_frame_bytes(&frame);
}

void fs_raw_settle(struct fs_raw *raw)
{
    enum fs_bayer bayer;
    if (raw->bayer && !fs_bayer_find(raw->bayer, &bayer))
        fs_die(FS_EXIT_USAGE, "--bayer takes rggb, bggr, grbg or gbrg, not \"%s\"", raw->bayer);
    settle_geometry(raw);
    if (raw->compression)
        check_compression(raw);
}

static char *print_plane_list(char *at, const char *key, const struct fs_plane_list *list)
{
    if (!list->count)
        return at;
    at += sprintf(at, ",\"%s\":", key);
    for (unsigned i = 0; i < list->count; i++)
        at += sprintf(at, "%c%" PRIu64, i ? ',' : '[', list->bytes[i]);
    return stpcpy(at, "]");
}

void fs_raw_header(const struct fs_raw *raw, const char *more, char line[FS_HEADER_BYTES])
{
    /* The names are known ones, so they are short and need no escapes. */
    char *at = line;
    at += sprintf(at, "{\"width\":%u,\"height\":%u,\"format\":\"%.32s\"", raw->size.width, raw->size.height,
                  raw->format);
    if (raw->stride)
        at += sprintf(at, ",\"stride\":%" PRIu64, raw->stride);
    at = print_plane_list(at, "plane_offsets", &raw->plane_offsets);
    at = print_plane_list(at, "plane_strides", &raw->plane_strides);
    if (raw->bayer)
        at += sprintf(at, ",\"bayer\":\"%.4s\"", raw->bayer);
    if (raw->full_scale)
        at += sprintf(at, ",\"full_scale\":%" PRIu64, raw->full_scale);
    snprintf(at, line + FS_HEADER_BYTES - at, "%s}\n", more);
}
