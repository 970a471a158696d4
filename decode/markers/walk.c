#include "decode/markers/walk.h"

#include "decode/markers/marker.h"

#include <string.h>

#define STRETCH_BYTES 128

typedef uint8_t byte_vector __attribute__((vector_size(16), aligned(1), may_alias));

static enum fs_jpeg_part after_marker(struct fs_jpeg_walk *walk, uint8_t marker)
{
    walk->marker = marker;
    walk->scanned |= marker == SCAN;
    if (marker == FILL)
        return FS_JPEG_MARKER;
    if (marker == START || marker == END)
        walk->end = marker == END ? FS_JPEG_ENDED : FS_JPEG_CUT;
    bool alone = marker < BASELINE || (marker >= FIRST_RESTART && marker <= END);
    return alone ? FS_JPEG_DATA : FS_JPEG_LENGTH;
}

/* Damaged pixel data can look like a marker. Skipping a length that no such segment can have would lose the
 * frames behind this one. */
static bool length_is_possible(const struct fs_jpeg_walk *walk, uint8_t high_byte)
{
    uint8_t marker = walk->marker;
    if (!walk->scanned || marker == COMMENT || (marker >= FIRST_APPLICATION && marker <= LAST_APPLICATION))
        return true;
    if (marker == HUFFMAN_TABLES)
        return high_byte <= (2 + 8 * (17 + 256)) >> 8;
    return high_byte <= (marker == QUANTISATION_TABLES ? (2 + 4 * (1 + 128)) >> 8 : 0);
}

/* Pixel data has a stuffed FF 00 every 200 bytes or so, too often to stop for. Returns the start of the first
 * stretch with any other FF, or of the last, short one. */
static size_t skip_pixel_data(const uint8_t *input, size_t bytes)
{
    size_t at = 0;
    for (; at + STRETCH_BYTES < bytes; at += STRETCH_BYTES) {
        byte_vector markers = {0};
        for (const uint8_t *part = input + at; part < input + at + STRETCH_BYTES; part += sizeof markers)
            markers |=
                (byte_vector)(*(const byte_vector *)part == UINT8_MAX) & *(const byte_vector *)(part + 1);
        uint64_t halves[2];
        memcpy(halves, &markers, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return at;
}

static size_t read_segment(struct fs_jpeg_walk *walk, const uint8_t *input, size_t bytes)
{
    size_t before = walk->segment_bytes - walk->segment_left;
    bytes = FS_MIN(bytes, walk->segment_left);
    walk->segment_left -= bytes;
    if (!walk->segment_left)
        walk->part = FS_JPEG_DATA;
    size_t wanted = FS_MIN(walk->segment_bytes, sizeof walk->segment);
    if (before >= wanted || walk->scanned || !fs_jpeg_worth_noting(walk->marker))
        return bytes;
    memcpy(walk->segment + before, input, FS_MIN(bytes, wanted - before));
    if (before + bytes >= wanted)
        fs_jpeg_note(&walk->notes, walk->marker, walk->segment, wanted, walk->bytes - before);
    return bytes;
}

/* Returns the bytes used, of at least one that is there. */
static size_t step(struct fs_jpeg_walk *walk, const uint8_t *input, size_t bytes)
{
    switch (walk->part) {
    case FS_JPEG_DATA: {
        /* Among the headers, a marker follows at once. */
        size_t skipped = *input == FILL ? 0 : skip_pixel_data(input, bytes);
        const uint8_t *fill = *input == FILL ? input : memchr(input + skipped, FILL, bytes - skipped);
        if (!fill)
            return bytes;
        walk->part = FS_JPEG_MARKER;
        return fill - input + 1;
    }
    case FS_JPEG_MARKER:
        walk->part = after_marker(walk, *input);
        return 1;
    case FS_JPEG_LENGTH:
        walk->segment_left = (size_t)*input << 8;
        walk->part = length_is_possible(walk, *input) ? FS_JPEG_LENGTH_LOW : FS_JPEG_DATA;
        return walk->part == FS_JPEG_LENGTH_LOW;
    case FS_JPEG_LENGTH_LOW:
        walk->segment_left = FS_MAX(walk->segment_left + *input, 2) - 2; /* the length counts itself */
        walk->segment_bytes = walk->segment_left;
        walk->part = FS_JPEG_SEGMENT;
        return 1;
    default:
        return read_segment(walk, input, bytes);
    }
}

void fs_jpeg_walk_begin(struct fs_jpeg_walk *walk)
{
    memset(walk, 0, offsetof(struct fs_jpeg_walk, notes.previews));
    walk->bytes = 2;
}

size_t fs_jpeg_walk(struct fs_jpeg_walk *walk, const uint8_t *input, size_t bytes)
{
    uint64_t before = walk->bytes;
    for (size_t used = 0; used < bytes && walk->end == FS_JPEG_OPEN; used = walk->bytes - before)
        walk->bytes += step(walk, input + used, bytes - used);
    return walk->bytes - before;
}
