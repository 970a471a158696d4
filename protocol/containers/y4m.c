#include "protocol/containers/y4m.h"

#include "protocol/containers/signature.h"
#include "protocol/requests/header.h"

#include <string.h>
#include <strings.h>

/* Longer names stand before their prefixes. */
static const struct colour_space {
    const char *name, *format;
    uint8_t chroma_shift_x, planes;
} colour_spaces[] = {
    {"mono", "gray8", 0, 1},       {"411", "yuv422p", 2, 3},      {"420jpeg", "yuv420p", 1, 3},
    {"420mpeg2", "yuv420p", 1, 3}, {"420paldv", "yuv420p", 1, 3}, {"420", "yuv420p", 1, 3},
    {"422", "yuv422p", 1, 3},      {"444alpha", "yuv444p", 0, 4}, {"444", "yuv444p", 0, 3},
};

/* What follows the name: nothing, or a depth as in mono12 and 420p10. */
static bool read_depth(struct fs_frame *frame, const char *text, size_t bytes)
{
    if (!bytes)
        return true;
    bool has_p = text[0] == 'p' || text[0] == 'P';
    uint64_t bits;
    if (!fs_digits_value(text + has_p, bytes - has_p, &bits) || bits < 8 || bits > 16)
        return false;
    frame->format.bits = bits;
    frame->format.coding = bits > 8 ? FS_CODING_U16 : FS_CODING_U8;
    frame->full_scale = fs_format_full_scale(&frame->format);
    return true;
}

static bool read_colour_space(struct fs_frame *frame, const char *text, size_t bytes)
{
    for (size_t i = 0; i < FS_COUNT(colour_spaces); i++) {
        const struct colour_space *space = &colour_spaces[i];
        size_t length = strlen(space->name);
        if (length <= bytes && strncasecmp(text, space->name, length) == 0) {
            fs_frame_init(frame, space->format, 0, 0);
            frame->format.chroma_shift_x = space->chroma_shift_x;
            frame->format.planes = space->planes;
            return read_depth(frame, text + length, bytes - length);
        }
    }
    return false;
}

static bool read_tag(struct fs_frame *frame, uint64_t sides[2], const char *tag, size_t bytes,
                     struct fs_error *error)
{
    int shown = (int)FS_MIN(bytes, 40);
    if ((tag[0] == 'W' || tag[0] == 'H') && !fs_digits_value(tag + 1, bytes - 1, &sides[tag[0] == 'H']))
        return fs_fail(error, FS_BAD_MESSAGE, "the Y4M tag %.*s needs a whole number", shown, tag);
    if (tag[0] == 'C' && !read_colour_space(frame, tag + 1, bytes - 1))
        return fs_fail(
            error, FS_BAD_MESSAGE,
            "unknown Y4M colour space %.*s; known are mono, 411, 420, 422, 444, 444alpha and their 9 to "
            "16-bit forms. With ffmpeg, add -pix_fmt yuv420p",
            shown, tag);
    return true;
}

bool fs_y4m_read(struct fs_header *header, const char *line, size_t bytes, uint64_t frame_bytes,
                 struct fs_error *error)
{
    uint64_t sides[2] = {0, 0};
    fs_frame_init(&header->frame, "yuv420p", 0, 0);
    for (size_t start = 0, end = 0; start < bytes; start = ++end) {
        while (end < bytes && !fs_is_space(line[end]))
            end++;
        if (end > start && !read_tag(&header->frame, sides, line + start, end - start, error))
            return false;
    }
    return fs_header_set_sides(header, sides[0], sides[1], frame_bytes, error);
}
