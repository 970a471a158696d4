#include "decode/markers/survey.h"

#include "decode/markers/marker.h"
#include "decode/markers/previews.h"
#include "decode/markers/video.h"

#include <string.h>
#include <strings.h>

#define MARKER_BYTES 2

static bool holds_start(const uint8_t *from, const uint8_t *end)
{
    from = memchr(from, FILL, end - from); /* most padding is zeros */
    return from && memmem(from, end - from, (const uint8_t[]){FILL, START, FILL}, 3);
}

/* Moves `at` past the next start marker, if there is one. */
static bool find_start(const uint8_t *jpeg, size_t bytes, size_t *at)
{
    struct fs_jpeg_search search = {.in_file = true};
    while (*at < bytes) {
        *at += fs_jpeg_search(&search, jpeg + *at, bytes - *at);
        if (search.found == FS_FOUND_JPEG)
            return true;
        if (search.found == FS_FOUND_VIDEO) {
            struct fs_video video;
            fs_video_begin(&video, &search);
            *at += fs_video_skip(&video, jpeg + *at, bytes - *at);
            *at -= video.header_bytes;
        }
        search = (struct fs_jpeg_search){.in_file = true};
    }
    return false;
}

/* Goes on from the walk over the first JPEG. */
static bool find_second_frame(struct fs_jpeg_walk *walk, const uint8_t *jpeg, size_t bytes)
{
    struct fs_previews previews = {0};
    fs_previews_pass(&previews, walk, 0);
    for (size_t at = walk->bytes; walk->end == FS_JPEG_CUT || find_start(jpeg, bytes, &at);) {
        size_t start = at - MARKER_BYTES;
        fs_jpeg_walk_begin(walk);
        at += fs_jpeg_walk(walk, jpeg + at, bytes - at);
        if (walk->notes.shape && !fs_previews_include(&previews, walk, start))
            return true;
        fs_previews_pass(&previews, walk, start);
    }
    return false;
}

static bool begins(const uint8_t *data, size_t bytes, const char *text)
{
    return bytes >= strlen(text) && strncasecmp((const char *)data, text, strlen(text)) == 0;
}

static bool begins_next_part(const uint8_t *data, size_t bytes)
{
    return begins(data, bytes, "\r\n") || begins(data, bytes, "\n--") || begins(data, bytes, "--") ||
           begins(data, bytes, "\ncontent-") || begins(data, bytes, "content-");
}

/* Almost any bytes pass for pixel data, so padding and a next part's headers must not reach the decoder: they
 * would fill the gap in a frame that was cut. False if a JSON message was taken into the frame. */
static bool trim_to_pixel_data(const uint8_t *jpeg, size_t *bytes)
{
    size_t text = *bytes;
    while (is_text_or_zero(jpeg[text - 1]))
        text--;
    size_t end = text;
    while (end < *bytes && !begins_next_part(jpeg + end, *bytes - end))
        end++;
    size_t zeros = 0;
    while (!jpeg[end - zeros - 1])
        zeros++;
    /* Grey pixels often end in one zero byte, and FF has one stuffed after it. */
    if (zeros > 1)
        end -= zeros - (jpeg[end - zeros - 1] == FILL);
    *bytes = end;
    return !memmem(jpeg + text, end - text, "{\"", 2);
}

struct fs_jpeg_survey fs_jpeg_survey(const uint8_t *jpeg, size_t bytes)
{
    struct fs_jpeg_survey survey = {.bytes = bytes};
    if (bytes < MARKER_BYTES || jpeg[0] != FILL || jpeg[1] != START)
        return survey;
    struct fs_jpeg_walk walk;
    fs_jpeg_walk_begin(&walk);
    fs_jpeg_walk(&walk, jpeg + MARKER_BYTES, bytes - MARKER_BYTES);
    size_t own_bytes = walk.bytes - (walk.end == FS_JPEG_CUT ? MARKER_BYTES : 0);
    if (walk.end != FS_JPEG_ENDED) {
        survey.bytes = own_bytes;
        survey.lacks_end = trim_to_pixel_data(jpeg, &survey.bytes);
    }
    survey.second_frame =
        holds_start(jpeg + own_bytes, jpeg + bytes) && find_second_frame(&walk, jpeg, bytes);
    return survey;
}
