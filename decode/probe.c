#include "decode/jpeg.h"

#include "decode/markers/marker.h"

#define DECODER_FIXED_BYTES (256 * FS_KIB) /* tables and bookkeeping */
#define MAX_SEARCH (64 * FS_KIB)           /* bytes read one by one, which bounds the probe's time */

/* Each byte is read once, so that a client who changes it can't get a checked value replaced. */
struct reader {
    const volatile uint8_t *jpeg;
    size_t at, bytes;
    size_t searched; /* bytes read, as against skipped */
};

struct frame_header {
    unsigned marker, precision, height, width, components;
    unsigned across[3], down[3]; /* sampling factors */
};

/* The picture in minimum coded units, and a unit in 8x8 blocks. */
struct layout {
    uint64_t units_across, units_down, most_across, most_down, blocks_in_unit;
};

static bool is_progressive(const struct frame_header *header)
{
    return (header->marker & 3) == 2;
}

static bool is_arithmetic(const struct frame_header *header)
{
    return header->marker & 8;
}

/* Zeros follow the end. */
static unsigned read_byte(struct reader *reader)
{
    reader->searched++;
    return reader->at < reader->bytes ? reader->jpeg[reader->at++] : 0;
}

static unsigned read_word(struct reader *reader)
{
    unsigned high = read_byte(reader);
    return high << 8 | read_byte(reader);
}

/* The next marker that isn't a restart, past any stray bytes as in libjpeg. END if the search is
 * given up. */
static unsigned next_marker(struct reader *reader)
{
    for (unsigned before = 0; reader->at < reader->bytes && reader->searched < MAX_SEARCH;) {
        unsigned byte = read_byte(reader);
        if (before == 0xFF && byte > 1 && byte != 0xFF && (byte < FIRST_RESTART || byte >= START))
            return byte;
        before = byte;
    }
    return END;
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
        if ((starts_frame(marker) || marker == JPEG_LS_FRAME) && !header->marker)
            read_frame_header(reader, marker, header);
        reader->at = start + FS_MAX(length, 2);
    }
    return 0;
}

/* Goes on from the first scan. If the end is too far to search for, the worst is assumed. */
static unsigned count_scans(struct reader *reader)
{
    unsigned scans = 1;
    for (unsigned marker = next_marker(reader); marker != END; marker = next_marker(reader)) {
        size_t start = reader->at, length = read_word(reader);
        scans += marker == SCAN;
        reader->at = start + FS_MAX(length, 2);
    }
    return reader->searched < MAX_SEARCH ? FS_MIN(scans, FS_MAX_JPEG_SCANS) : FS_MAX_JPEG_SCANS;
}

static bool check_kind(const struct frame_header *header, struct fs_error *error)
{
    /* ffmpeg reads most of these too, but stretches their samples to 16 bits. */
    const char *remedy = "decode it with libjpeg-turbo 3: djpeg FILE | nc -NU SOCKET";
    if (header->marker == JPEG_LS_FRAME)
        return fs_fail(error, FS_BAD_FRAME,
                       "JPEG-LS is not supported; decode it: ffmpeg -i FILE -f image2pipe -c:v %s - | nc -NU "
                       "SOCKET%s",
                       header->components == 1 ? "pgm" : "ppm",
                       header->precision % 8 ? ", but mind that it shifts samples up to fill 8 or 16 bits"
                                             : "");
    if (header->marker & 4)
        return fs_fail(error, FS_BAD_FRAME, "a hierarchical JPEG is not supported");
    if ((header->marker & 3) == 3)
        return fs_fail(error, FS_BAD_FRAME, "a lossless JPEG is not supported; %s", remedy);
    if (header->precision != 8)
        return fs_fail(error, FS_BAD_FRAME, "a %u-bit JPEG is not supported; %s", header->precision, remedy);
    if (header->components == 4)
        return fs_fail(error, FS_BAD_FRAME,
                       "a CMYK JPEG is not supported; convert it to RGB: djpeg FILE | nc -NU SOCKET");
    if (header->components != 1 && header->components != 3)
        return fs_fail(error, FS_BAD_FRAME, "a JPEG with %u components is not supported", header->components);
    if (!header->width)
        return fs_fail(error, FS_BAD_FRAME, "the JPEG gives its size as 0x%u", header->height);
    if (!header->height)
        return fs_fail(error, FS_BAD_FRAME,
                       "the JPEG gives its size as %ux0, which leaves the height to a DNL segment after the "
                       "pixels; that is not supported, so write the height into its frame header",
                       header->width);
    for (unsigned i = 0; i < header->components; i++)
        if (header->across[i] < 1 || header->across[i] > 4 || header->down[i] < 1 || header->down[i] > 4)
            return fs_fail(error, FS_BAD_FRAME, "the JPEG is damaged: its sampling factors are not 1 to 4");
    return true;
}

static struct layout lay_out(const struct frame_header *header)
{
    struct layout layout = {.most_across = 1, .most_down = 1};
    for (unsigned i = 0; i < header->components; i++) {
        layout.most_across = FS_MAX(layout.most_across, header->across[i]);
        layout.most_down = FS_MAX(layout.most_down, header->down[i]);
        layout.blocks_in_unit += (uint64_t)header->across[i] * header->down[i];
    }
    layout.units_across = fs_ceil_div(header->width, 8 * layout.most_across);
    layout.units_down = fs_ceil_div(header->height, 8 * layout.most_down);
    return layout;
}

/* A JPEG with several scans is held whole, as 16-bit coefficients. Any other needs some rows. */
static uint64_t decoder_bytes(const struct frame_header *header, bool several_scans)
{
    struct layout layout = lay_out(header);
    uint64_t rows = (header->width + (uint64_t)128) * header->components * 12 * layout.most_down;
    uint64_t coefficients = (layout.units_across * layout.blocks_in_unit * 64 * 2 + 128) * layout.units_down;
    return DECODER_FIXED_BYTES + rows + (several_scans ? coefficients : 0);
}

/* The factors are nanoseconds, fitted to libjpeg-turbo 2.1 on flat pictures, photographs and noise. */
static uint64_t cost(const struct frame_header *header, uint64_t bytes, uint64_t output_bytes, unsigned scans)
{
    struct layout layout = lay_out(header);
    uint64_t units = layout.units_across * layout.units_down;
    uint64_t each_byte = is_arithmetic(header) ? 110 : is_progressive(header) ? 25 : 7;
    uint64_t later_scans = (scans - 1) * units * layout.most_across * layout.most_down * 8;
    return 5000 + bytes * each_byte + units * layout.blocks_in_unit * 25 + later_scans + output_bytes / 4;
}

bool fs_jpeg_probe(const uint8_t *jpeg, size_t bytes, bool colour, struct fs_jpeg_shape *shape,
                   struct fs_error *error)
{
    struct reader reader = {.jpeg = jpeg, .bytes = bytes};
    if (read_word(&reader) != (0xFF00 | START))
        return fs_fail(error, FS_BAD_FRAME, "the frame is not a JPEG: it doesn't start with FF D8");
    struct frame_header header = {0};
    unsigned scan_components = read_headers(&reader, &header);
    if (!scan_components && reader.searched >= MAX_SEARCH)
        return fs_fail(error, FS_BAD_FRAME, "the JPEG is damaged: its pixel data doesn't follow its headers");
    if (!header.marker || !scan_components)
        return fs_fail(error, FS_BAD_FRAME, "the JPEG is damaged: it has no %s",
                       header.marker ? "pixel data" : "frame header");
    if (!check_kind(&header, error))
        return false;

    bool several_scans = is_progressive(&header) || scan_components < header.components;
    fs_frame_init(&shape->frame, colour && header.components == 3 ? "rgb24" : "gray8", header.width,
                  header.height);
    shape->frame.decoded = true;
    shape->decoder_bytes = decoder_bytes(&header, several_scans);
    shape->cost =
        cost(&header, bytes, fs_frame_bytes(&shape->frame), several_scans ? count_scans(&reader) : 1);
    return true;
}
