#include "protocol/requests/header.h"

#include "decode/bslz4/bslz4.h"
#include "protocol/requests/format_refusal.h"
#include "protocol/requests/planes.h"
#include "stats/format_names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HEADER_KEYS ((1U << FS_KEY_OP) - 1)
#define LARGEST_EXACT ((uint64_t)1 << 53) /* in a double */

void fs_header_clear(struct fs_header *header)
{
    memset(header, 0, offsetof(struct fs_header, id));
    header->id[0] = '\0';
    header->frames = 1;
    header->place.buffer = header->out.buffer = header->arrays.buffer = -1;
}

static bool set_sides(struct fs_frame *frame, uint64_t width, uint64_t height, struct fs_error *error)
{
    if (width > FS_MAX_SIDE || height > FS_MAX_SIDE)
        return fs_fail(error, FS_TOO_LARGE,
                       "a width of %" PRIu64 " and height of %" PRIu64
                       " are past the limit of %d pixels a side",
                       width, height, FS_MAX_SIDE);
    frame->width = width;
    frame->height = height;
    return true;
}

static bool check_size(uint64_t size, uint64_t frame_bytes, struct fs_error *error)
{
    return size <= frame_bytes ||
           fs_fail(error, FS_TOO_LARGE,
                   "a frame of %" PRIu64 " bytes is past the limit frame_bytes, %" PRIu64, size, frame_bytes);
}

bool fs_header_set_sides(struct fs_header *header, uint64_t width, uint64_t height, uint64_t frame_bytes,
                         struct fs_error *error)
{
    if (!width || !height)
        return fs_fail(error, FS_BAD_MESSAGE, "the header must give a width and a height of at least 1");
    if (set_sides(&header->frame, width, height, error)) {
        header->size = fs_frame_bytes(&header->frame);
        if (check_size(header->size, frame_bytes, error))
            return true;
    }
    error->fatal = true;
    return false;
}

static bool is_id(const struct fs_token *id)
{
    if (id->kind == FS_TOKEN_STRING)
        return id->string_bytes <= FS_MAX_NAME;
    bool negative = id->text[0] == '-';
    uint64_t magnitude;
    return fs_digits_value(id->text + negative, id->bytes - negative, &magnitude) &&
           (!negative || magnitude <= (uint64_t)1 << 63);
}

static bool read_id(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *id = fs_request_value(request, FS_KEY_ID);
    if (!id)
        return true;
    if (!is_id(id))
        return fs_request_refuse(request, FS_KEY_ID,
                                 "a string of up to 256 bytes or an integer from -2^63 to 2^64 - 1", error);
    memcpy(header->id, id->text, id->bytes);
    header->id[id->bytes] = '\0';
    return true;
}

static bool read_number(struct fs_stamp *stamp, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_NUMBER);
    if (!value)
        return true;
    stamp->has_number = fs_digits_value(value->text, value->bytes, &stamp->number) ||
                        (fs_token_whole(value, &stamp->number) && stamp->number < LARGEST_EXACT);
    return stamp->has_number ||
           fs_request_refuse(request, FS_KEY_NUMBER, "a whole number from 0 to 2^64 - 1", error);
}

static bool read_captured(struct fs_stamp *stamp, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_CAPTURED);
    if (!value)
        return true;
    if (fs_request_value(request, FS_KEY_FRAMES))
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"captured\" is one frame's time, so it can't go with \"frames\"");
    long double seconds = value->kind == FS_TOKEN_NUMBER ? strtold(value->text, NULL) : INFINITY;
    if (fabsl(seconds) > 1e12)
        return fs_request_refuse(request, FS_KEY_CAPTURED, "a time in seconds, within 10^12 of 0", error);
    stamp->has_captured = true;
    stamp->captured_us = llroundl(seconds * 1000000);
    return true;
}

/* Leaves `number` as it is if the key is absent and may be. */
static bool read_positive(const struct fs_request *request, enum fs_key key, bool required, uint64_t *number,
                          struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, key);
    if (value ? fs_token_whole(value, number) && *number > 0 : !required)
        return true;
    return fs_request_refuse(request, key, "a whole number from 1 up", error);
}

static bool read_format(struct fs_header *header, const struct fs_request *request,
                        struct fs_named_format *last, struct fs_error *error)
{
    const struct fs_token *format = fs_request_value(request, FS_KEY_FORMAT);
    char name[sizeof last->name] = "gray8";
    if (format && (!fs_token_string(format, name, sizeof name) || !name[0]))
        return fs_request_refuse(request, FS_KEY_FORMAT, "a name that `framestat formats` lists", error);
    if (strcmp(name, last->name) == 0) {
        header->frame = last->frame;
        return true;
    }
    header->jpeg = fs_format_is_jpeg(name);
    if (header->jpeg)
        return true;
    if (!fs_frame_init(&header->frame, name, 0, 0))
        return fs_format_refuse(name, error);
    memcpy(last->name, name, sizeof name);
    last->frame = header->frame;
    return true;
}

static bool read_bayer(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_BAYER);
    if (!value)
        return true;
    char name[8];
    enum fs_bayer bayer;
    if (!fs_token_string(value, name, sizeof name) || !fs_bayer_find(name, &bayer))
        return fs_request_refuse(request, FS_KEY_BAYER, "rggb, bggr, grbg or gbrg", error);
    if (header->jpeg || header->frame.format.colour != FS_MONO)
        return fs_fail(error, FS_BAD_REQUEST, "\"bayer\" needs a raw one-channel format, such as gray8");
    if (header->frame.bayer && header->frame.bayer != bayer)
        return fs_fail(error, FS_BAD_REQUEST, "\"bayer\" contradicts the mosaic that \"format\" names");
    header->frame.bayer = bayer;
    return true;
}

static bool read_full_scale(struct fs_header *header, const struct fs_request *request,
                            struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_FULL_SCALE);
    uint64_t full_scale;
    if (!value)
        return true;
    if (!fs_token_whole(value, &full_scale) || !full_scale || full_scale >= LARGEST_EXACT)
        return fs_request_refuse(request, FS_KEY_FULL_SCALE, "a whole number from 1 to 2^53 - 1", error);
    if (!header->jpeg && fs_sample_is_float(fs_coding_sample(header->frame.format.coding)))
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"full_scale\" needs an integer format: for floats, set \"threshold\" and \"range\"");
    header->frame.full_scale = (double)full_scale;
    return true;
}

static bool read_compression(struct fs_header *header, const struct fs_request *request,
                             struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_COMPRESSION);
    if (!value)
        return true;
    char name[8];
    if (!fs_token_string(value, name, sizeof name) || strcasecmp(name, "bslz4") != 0)
        return fs_request_refuse(request, FS_KEY_COMPRESSION,
                                 "\"bslz4\" (for a JPEG, give \"format\" instead)", error);
    if (header->jpeg || !fs_bslz4_sample_bytes(&header->frame.format))
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"compression\" needs a one-channel \"format\" of 1, 2 or 4 bytes, such as gray16");
    header->bslz4 = true;
    return true;
}

static bool fit_size(struct fs_header *header, struct fs_error *error)
{
    const struct fs_frame *frame = &header->frame;
    if (!header->size)
        header->size = fs_frame_bytes(frame);
    else if (header->size < fs_frame_least_bytes(frame))
        return fs_fail(error, FS_BAD_REQUEST, "\"size\" is %" PRIu64 " bytes, but the frame needs %" PRIu64,
                       header->size, fs_frame_least_bytes(frame));
    return true;
}

static bool read_geometry(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    uint64_t width = 0, height = 0;
    bool mjpeg_stream =
        header->jpeg && header->payload == FS_PAYLOAD_FOLLOWS && header->frames == FS_ALL_FRAMES;
    if (!read_positive(request, FS_KEY_WIDTH, !header->jpeg, &width, error) ||
        !read_positive(request, FS_KEY_HEIGHT, !header->jpeg, &height, error) ||
        !read_positive(request, FS_KEY_STRIDE, false, &header->frame.stride, error) ||
        !read_positive(request, FS_KEY_SIZE, fs_header_compressed(header) && !mjpeg_stream, &header->size,
                       error) ||
        !set_sides(&header->frame, width, height, error))
        return false;
    if (!fs_header_compressed(header))
        return fs_planes_read(&header->frame, request, error) && fit_size(header, error);
    return fs_planes_check_absent(request, header->jpeg ? "a JPEG" : "a bslz4 chunk", error);
}

static bool read_place(struct fs_place *place, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *offset = fs_request_value(request, FS_KEY_OFFSET);
    if (offset && !fs_token_whole(offset, &place->offset))
        return fs_request_refuse(request, FS_KEY_OFFSET, "a whole number from 0 up", error);
    return fs_request_buffer(request, &place->buffer, error);
}

static bool read_frames(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *frames = fs_request_value(request, FS_KEY_FRAMES);
    if (!frames)
        return true;
    bool attached = header->payload == FS_PAYLOAD_ATTACHED;
    char word[4];
    if (!attached && fs_token_string(frames, word, sizeof word) && strcmp(word, "all") == 0)
        header->frames = FS_ALL_FRAMES;
    else if (!fs_token_whole(frames, &header->frames) || !header->frames)
        return fs_request_refuse(
            request, FS_KEY_FRAMES,
            attached ? "a whole number from 1 up" : "a whole number from 1 up, or \"all\"", error);
    header->indexed = true;
    return true;
}

static bool read_out(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_OUT);
    if (!value)
        return true;
    struct fs_request out;
    struct fs_json_fault fault;
    if (!fs_request_scan(&out, value->text, value->bytes, &fault) || !fs_request_value(&out, FS_KEY_BUFFER))
        return fs_request_refuse(request, FS_KEY_OUT, "{\"buffer\":B,\"offset\":N}", error);
    if (header->frames != 1)
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"out\" holds one frame's image, so it can't go with \"frames\"");
    return fs_request_check_keys(&out, 1U << FS_KEY_BUFFER | 1U << FS_KEY_OFFSET, "\"out\"", error) &&
           read_place(&header->out, &out, error);
}

static bool read_arrays(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    const struct fs_token *value = fs_request_value(request, FS_KEY_ARRAYS);
    if (!value)
        return true;
    struct fs_request arrays;
    struct fs_json_fault fault;
    if (!fs_request_scan(&arrays, value->text, value->bytes, &fault) ||
        !fs_request_value(&arrays, FS_KEY_BUFFER) || !fs_request_value(&arrays, FS_KEY_SIZE) ||
        !fs_token_whole(&arrays.values[FS_KEY_SIZE], &header->arrays_size))
        return fs_request_refuse(request, FS_KEY_ARRAYS, "{\"buffer\":B,\"offset\":N,\"size\":N}", error);
    if (header->frames != 1)
        return fs_fail(error, FS_BAD_REQUEST,
                       "\"arrays\" holds one frame's results, so it can't go with \"frames\"");
    uint32_t keys = 1U << FS_KEY_BUFFER | 1U << FS_KEY_OFFSET | 1U << FS_KEY_SIZE | 1U << FS_KEY_SPILL;
    return fs_request_check_keys(&arrays, keys, "\"arrays\"", error) &&
           read_place(&header->arrays, &arrays, error) &&
           fs_request_boolean(&arrays, FS_KEY_SPILL, &header->arrays_spill, error);
}

static bool read_source(struct fs_header *header, const struct fs_request *request, struct fs_error *error)
{
    if (header->payload != FS_PAYLOAD_ATTACHED)
        return !fs_request_value(request, FS_KEY_OFFSET) ||
               fs_fail(error, FS_BAD_REQUEST, "\"offset\" needs \"buffer\"");
    if (!read_place(&header->place, request, error))
        return false;
    uint64_t end;
    if (__builtin_mul_overflow(header->frames, header->size, &end) ||
        __builtin_add_overflow(end, header->place.offset, &end))
        return fs_fail(error, FS_BAD_REQUEST, "\"offset\" and \"frames\" reach past the end of any buffer");
    return true;
}

bool fs_header_read(struct fs_header *header, const struct fs_request *request, struct fs_named_format *last,
                    uint64_t frame_bytes, struct fs_error *error)
{
    if (fs_request_value(request, FS_KEY_BUFFER))
        header->payload = FS_PAYLOAD_ATTACHED;
    /* What names the frame comes first, so that any other refusal can carry it. */
    if (read_id(header, request, error) && read_number(&header->stamp, request, error) &&
        read_captured(&header->stamp, request, error) &&
        fs_request_check_keys(request, HEADER_KEYS, "a frame header", error) &&
        read_format(header, request, last, error) && read_bayer(header, request, error) &&
        read_full_scale(header, request, error) && read_compression(header, request, error) &&
        read_frames(header, request, error) && read_geometry(header, request, error) &&
        (!header->bslz4 || check_size(fs_frame_bytes(&header->frame), frame_bytes, error)) &&
        check_size(header->size, frame_bytes, error) && read_source(header, request, error) &&
        read_out(header, request, error) && read_arrays(header, request, error))
        return true;

    header->indexed = false;
    if (header->payload != FS_PAYLOAD_ATTACHED) {
        /* Nobody can tell where the next message starts. */
        error->fatal = true;
        if (error->code == FS_BAD_REQUEST)
            error->code = FS_BAD_MESSAGE;
    }
    return false;
}
