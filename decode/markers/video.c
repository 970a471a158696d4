#include "decode/markers/video.h"

#include "decode/markers/marker.h"

#include <string.h>

/* A header is a length that counts the header too, a type, and where that length is 1, a longer one. */
#define LENGTH_BYTES 4
#define SHORT_HEADER 8
/* No shorter length starts with a byte that could start a message, or with white space. */
#define BOX_LIMIT ((uint64_t)'\t' << 24)

static bool may_be_header(const uint8_t *header, size_t bytes)
{
    static const char types[][5] = {"mdat", "moov", "free", "skip", "wide", "uuid", "meta",
                                    "udta", "moof", "mfra", "sidx", "styp", "ftyp", "sefd"};
    if (bytes <= LENGTH_BYTES)
        return header[0] < BOX_LIMIT >> 24;
    for (size_t i = 0; i < FS_COUNT(types); i++)
        if (memcmp(header + LENGTH_BYTES, types[i], FS_MIN(bytes, SHORT_HEADER) - LENGTH_BYTES) == 0)
            return true;
    return false;
}

static uint64_t big_endian(const uint8_t *data, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | data[i];
    return number;
}

/* Returns the bytes used. */
static size_t read_header_byte(struct fs_video *video, uint8_t byte)
{
    video->header[video->header_bytes] = byte;
    video->ended = !may_be_header(video->header, video->header_bytes + 1);
    if (video->ended) {
        video->after_jpeg |= video->last == FILL && video->header[0] == END;
        return 0;
    }
    size_t bytes = ++video->header_bytes;
    uint64_t length = big_endian(video->header, LENGTH_BYTES);
    if (bytes < (length == 1 ? FS_MAX_BOX_HEADER : SHORT_HEADER))
        return 1;
    if (length == 1)
        length = big_endian(video->header + SHORT_HEADER, FS_MAX_BOX_HEADER - SHORT_HEADER);
    video->ended = video->unbounded = length < bytes || length >= BOX_LIMIT;
    video->box_left = video->ended ? 0 : length - bytes;
    video->header_bytes = 0;
    video->after_jpeg = false;
    video->last = 0;
    return 1;
}

/* Returns the bytes used, of at least one that is there. */
static size_t skip_body(struct fs_video *video, const uint8_t *input, size_t bytes)
{
    bytes = FS_MIN(bytes, video->box_left);
    video->box_left -= bytes;
    size_t text = bytes;
    while (text && is_text_or_zero(input[text - 1]))
        text--;
    if (text)
        video->after_jpeg = input[text - 1] == END && (text > 1 ? input[text - 2] : video->last) == FILL;
    video->last = input[bytes - 1];
    return bytes;
}

void fs_video_begin(struct fs_video *video, const struct fs_jpeg_search *search)
{
    *video =
        (struct fs_video){.bytes = SHORT_HEADER, .box_left = fs_jpeg_search_box_bytes(search) - SHORT_HEADER};
}

size_t fs_video_skip(struct fs_video *video, const uint8_t *input, size_t bytes)
{
    size_t used = 0;
    while (used < bytes && !video->ended)
        used += video->box_left ? skip_body(video, input + used, bytes - used)
                                : read_header_byte(video, input[used]);
    video->bytes += used;
    return used;
}

struct fs_jpeg_search fs_video_search_after(const struct fs_video *video)
{
    return (struct fs_jpeg_search){.in_file = true,
                                   .in_video = video->unbounded,
                                   .video_bytes = video->unbounded ? 0 : video->bytes - video->header_bytes};
}
