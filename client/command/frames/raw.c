#include "client/command/frames/raw.h"

#include "protocol/requests/format_refusal.h"
#include "stats/format_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct fs_frame fs_raw_frame(const struct fs_raw *raw)
{
    struct fs_frame frame;
    if (fs_frame_init(&frame, raw->format, raw->size.width, raw->size.height)) {
        frame.stride = raw->stride;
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
    if (raw->stride || format.colour != FS_MONO || format.components[0].pitch != 1 ||
        fs_coding_is_packed(format.coding))
        fs_die(FS_EXIT_USAGE, "bslz4 is for one-channel formats of 1, 2 or 4 bytes, with no --stride");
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

static void settle_geometry(struct fs_raw *raw)
{
    if (!raw->size.width) {
        if (raw->format || raw->stride)
            fs_die(FS_EXIT_USAGE, "--format and --stride describe raw frames, which need --size WxH; "
                                  "other files describe themselves");
        return;
    }
    raw->format = raw->format ? raw->format : "gray8";
    struct fs_frame frame = fs_raw_frame(raw);
    uint64_t row_bytes = fs_frame_row_bytes(&frame);
    if (raw->stride && (raw->stride < row_bytes || raw->stride > FS_MAX_STRIDE))
        fs_die(FS_EXIT_USAGE, "--stride is out of range: a row has %" PRIu64 " bytes", row_bytes);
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

void fs_raw_header(const struct fs_raw *raw, const char *more, char line[FS_HEADER_BYTES])
{
    /* The names are known ones, so they are short and need no escapes. */
    char *at = line;
    at += sprintf(at, "{\"width\":%u,\"height\":%u,\"format\":\"%.32s\"", raw->size.width, raw->size.height,
                  raw->format);
    if (raw->stride)
        at += sprintf(at, ",\"stride\":%" PRIu64, raw->stride);
    if (raw->bayer)
        at += sprintf(at, ",\"bayer\":\"%.4s\"", raw->bayer);
    if (raw->full_scale)
        at += sprintf(at, ",\"full_scale\":%" PRIu64, raw->full_scale);
    snprintf(at, line + FS_HEADER_BYTES - at, "%s}\n", more);
}
