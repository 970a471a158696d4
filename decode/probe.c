#include "decode/jpeg.h"

#define DECODER_FIXED_BYTES (256 * FS_KIB) /* tables and bookkeeping */

enum marker {
    BASELINE = 0xC0,
    HUFFMAN_TABLES = 0xC4,
    RESERVED = 0xC8,
    ARITHMETIC_TABLES = 0xCC,
    LAST_FRAME_KIND = 0xCF,
    FIRST_RESTART = 0xD0,
    START = 0xD8,
    END = 0xD9,
    SCAN = 0xDA,
};

/* Each byte is read once, so that a client who changes it can't get a checked value replaced. */
struct reader {
    const volatile uint8_t *jpeg;
    size_t at, bytes;
};

struct frame_header {
    unsigned marker, precision, height, width, components;
    unsigned across[3], down[3]; /* sampling factors */
};

/* Zeros follow the end. */
static unsigned read_byte(struct reader *reader)
{
    return reader->at < reader->bytes ? reader->jpeg[reader->at++] : 0;
}

static unsigned read_word(struct reader *reader)
{
    unsigned high = read_byte(reader);
    return high << 8 | read_byte(reader);
}

/* The next marker that isn't a restart, past any stray bytes as in libjpeg. */
static unsigned next_marker(struct reader *reader)
{
    for (unsigned before = 0; reader->at < reader->bytes;) {
        unsigned byte = read_byte(reader);
        if (before == 0xFF && byte > 1 && byte != 0xFF && (byte < FIRST_RESTART || byte >= START))
            return byte;
        before = byte;
    }
    return END;
}

static bool starts_frame(unsigned marker)
{
    return marker >= BASELINE && marker <= LAST_FRAME_KIND && marker != HUFFMAN_TABLES &&
           marker != RESERVED && marker != ARITHMETIC_TABLES;
}

static void read_frame_header(struct reader *reader, unsigned marker, struct frame_header *header)
{
    header->marker = marker;
    header->precision = read_byte(reader);
    header->height = read_word(reader);
    header->width = read_word(reader);
    header->components = read_byte(reader);
    for (unsigned i = 0; i < FS_MIN(header->components, 3); i++) {
        unsigned sampling = read_word(reader) & 0xFF;
        header->across[i] = sampling >> 4;
        header->down[i] = sampling & 15;
        read_byte(reader);
    }
}

/* Reads up to the first scan, and returns how many components that has; 0 if there is none. */
static unsigned read_headers(struct reader *reader, struct frame_header *header)
{
    for (unsigned marker = next_marker(reader); marker != END && marker != START;
         marker = next_marker(reader)) {
        size_t start = reader->at, length = read_word(reader);
        if (marker == SCAN)
            return read_byte(reader);
        if (starts_frame(marker) && !header->marker)
            read_frame_header(reader, marker, header);
        reader->at = start + FS_MAX(length, 2);
    }
    return 0;
}

static bool check_kind(const struct frame_header *header, struct fs_error *error)
{
    const char *remedy = "convert it: ffmpeg -i FILE -f image2pipe -c:v ppm -";
    if (header->precision != 8)
        return fs_fail(error, FS_BAD_FRAME, "a %u-bit JPEG is not supported; %s", header->precision, remedy);
    if ((header->marker & 7) > 2)
        return fs_fail(error, FS_BAD_FRAME, "a lossless or hierarchical JPEG is not supported; %s", remedy);
    if (header->components == 4)
        return fs_fail(error, FS_BAD_FRAME, "a CMYK JPEG is not supported; %s", remedy);
    if (header->components != 1 && header->components != 3)
        return fs_fail(error, FS_BAD_FRAME, "a JPEG with %u components is not supported", header->components);
    if (!header->width || !header->height)
        return fs_fail(error, FS_BAD_FRAME, "the JPEG gives its size as %ux%u", header->width,
                       header->height);
    for (unsigned i = 0; i < header->components; i++)
        if (header->across[i] < 1 || header->across[i] > 4 || header->down[i] < 1 || header->down[i] > 4)
            return fs_fail(error, FS_BAD_FRAME, "the JPEG is damaged: its sampling factors are not 1 to 4");
    return true;
}

/* A JPEG with several scans is held whole, as 16-bit coefficients. Any other needs some rows. */
static uint64_t decoder_bytes(const struct frame_header *header, bool several_scans)
{
    uint64_t most_across = 1, most_down = 1, blocks_in_unit = 0;
    for (unsigned i = 0; i < header->components; i++) {
        most_across = FS_MAX(most_across, header->across[i]);
        most_down = FS_MAX(most_down, header->down[i]);
        blocks_in_unit += (uint64_t)header->across[i] * header->down[i];
    }
    uint64_t units_across = fs_ceil_div(header->width, 8 * most_across);
    uint64_t units_down = fs_ceil_div(header->height, 8 * most_down);
    uint64_t rows = (header->width + (uint64_t)128) * header->components * 12 * most_down;
    uint64_t coefficients = (units_across * blocks_in_unit * 64 * 2 + 128) * units_down;
    return DECODER_FIXED_BYTES + rows + (several_scans ? coefficients : 0);
}

bool fs_jpeg_probe(const uint8_t *jpeg, size_t bytes, bool colour, struct fs_jpeg_shape *shape,
                   struct fs_error *error)
{
    struct reader reader = {.jpeg = jpeg, .bytes = bytes};
    if (read_word(&reader) != (0xFF00 | START))
        return fs_fail(error, FS_BAD_FRAME, "the frame is not a JPEG: it doesn't start with FF D8");
    struct frame_header header = {0};
    unsigned scan_components = read_headers(&reader, &header);
    if (!header.marker || !scan_components)
        return fs_fail(error, FS_BAD_FRAME, "the JPEG is damaged: it has no %s",
                       header.marker ? "pixel data" : "frame header");
    if (!check_kind(&header, error))
        return false;

    bool progressive = (header.marker & 3) == 2;
    fs_frame_init(&shape->frame, colour && header.components == 3 ? "rgb24" : "gray8", header.width,
                  header.height);
    shape->frame.decoded = true;
    shape->decoder_bytes = decoder_bytes(&header, progressive || scan_components < header.components);
    return true;
}
