#include "gpu/jpeg/header.h"

#include <string.h>

#define MOST_PARTS 128  /* segments, tables and fill bytes, which bounds the time */
#define MOST_SIDE 65500 /* libjpeg's limit */
#define MOST_MCU_BLOCKS 10
#define SLOTS 4 /* for each kind of table */

enum marker {
    BASELINE = 0xC0,
    HUFFMAN_TABLES = 0xC4,
    START = 0xD8,
    SCAN = 0xDA,
    QUANTIZERS = 0xDB,
    RESTART_INTERVAL = 0xDD,
    JFIF = 0xE0,
    ADOBE = 0xEE,
    LAST_APPLICATION = 0xEF,
    COMMENT = 0xFE,
    FILL = 0xFF,
};

enum code_class { DC, AC };

/* From annex K of ITU-T T.81, by class and slot. MJPEG may leave them out. */
static const struct fs_jpeg_code standard_codes[2][2] = {
    {{{0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0},
      {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0A, 0x0B}},
     {{0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0},
      {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, 0x09, 0x0A, 0x0B}}},
    {{{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125},
      {0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51, 0x61, 0x07, 0x22,
       0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42, 0xB1, 0xC1, 0x15, 0x52, 0xD1, 0xF0, 0x24, 0x33,
       0x62, 0x72, 0x82, 0x09, 0x0A, 0x16, 0x17, 0x18, 0x19, 0x1A, 0x25, 0x26, 0x27, 0x28, 0x29, 0x2A, 0x34,
       0x35, 0x36, 0x37, 0x38, 0x39, 0x3A, 0x43, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49, 0x4A, 0x53, 0x54, 0x55,
       0x56, 0x57, 0x58, 0x59, 0x5A, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0x6A, 0x73, 0x74, 0x75, 0x76,
       0x77, 0x78, 0x79, 0x7A, 0x83, 0x84, 0x85, 0x86, 0x87, 0x88, 0x89, 0x8A, 0x92, 0x93, 0x94, 0x95, 0x96,
       0x97, 0x98, 0x99, 0x9A, 0xA2, 0xA3, 0xA4, 0xA5, 0xA6, 0xA7, 0xA8, 0xA9, 0xAA, 0xB2, 0xB3, 0xB4, 0xB5,
       0xB6, 0xB7, 0xB8, 0xB9, 0xBA, 0xC2, 0xC3, 0xC4, 0xC5, 0xC6, 0xC7, 0xC8, 0xC9, 0xCA, 0xD2, 0xD3, 0xD4,
       0xD5, 0xD6, 0xD7, 0xD8, 0xD9, 0xDA, 0xE1, 0xE2, 0xE3, 0xE4, 0xE5, 0xE6, 0xE7, 0xE8, 0xE9, 0xEA, 0xF1,
       0xF2, 0xF3, 0xF4, 0xF5, 0xF6, 0xF7, 0xF8, 0xF9, 0xFA}},
     {{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119},
      {0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61, 0x71, 0x13,
       0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33, 0x52, 0xF0, 0x15, 0x62,
       0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1, 0x17, 0x18, 0x19, 0x1A, 0x26, 0x27, 0x28, 0x29,
       0x2A, 0x35, 0x36, 0x37, 0x38, 0x39, 0x3A, 0x43, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49, 0x4A, 0x53, 0x54,
       0x55, 0x56, 0x57, 0x58, 0x59, 0x5A, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0x6A, 0x73, 0x74, 0x75,
       0x76, 0x77, 0x78, 0x79, 0x7A, 0x82, 0x83, 0x84, 0x85, 0x86, 0x87, 0x88, 0x89, 0x8A, 0x92, 0x93, 0x94,
       0x95, 0x96, 0x97, 0x98, 0x99, 0x9A, 0xA2, 0xA3, 0xA4, 0xA5, 0xA6, 0xA7, 0xA8, 0xA9, 0xAA, 0xB2, 0xB3,
       0xB4, 0xB5, 0xB6, 0xB7, 0xB8, 0xB9, 0xBA, 0xC2, 0xC3, 0xC4, 0xC5, 0xC6, 0xC7, 0xC8, 0xC9, 0xCA, 0xD2,
       0xD3, 0xD4, 0xD5, 0xD6, 0xD7, 0xD8, 0xD9, 0xDA, 0xE2, 0xE3, 0xE4, 0xE5, 0xE6, 0xE7, 0xE8, 0xE9, 0xEA,
       0xF2, 0xF3, 0xF4, 0xF5, 0xF6, 0xF7, 0xF8, 0xF9, 0xFA}}}};

/* Bytes are copied out before they are looked at, so that a client can't get a checked value replaced. */
struct bytes {
    const uint8_t *at;
    size_t left;
};

struct component {
    uint8_t id, sampling, quantizers;
};

struct parser {
    unsigned parts;
    unsigned component_count; /* 0 before the frame's header */
    struct component components[3];
    unsigned restart_interval;
    bool other_colours; /* than YCbCr, says Adobe's segment */
    bool has_quantizers[SLOTS], has_code[2][SLOTS];
    uint8_t quantizers[SLOTS][FS_JPEG_COEFFICIENTS];
    struct fs_jpeg_code codes[2][SLOTS];
};

static bool take(struct bytes *bytes, void *to, size_t count)
{
    if (count > bytes->left)
        return false;
    memcpy(to, bytes->at, count);
    __asm__ volatile("" : : "r"(to) : "memory"); /* or the compiler might read the original again */
    bytes->at += count;
    bytes->left -= count;
    return true;
}

static unsigned word_at(const uint8_t *bytes)
{
    return bytes[0] << 8 | bytes[1];
}

static bool read_quantizers(struct parser *parser, struct bytes segment)
{
    while (segment.left) {
        uint8_t slot; /* its upper half is 1 for a table of words */
        if (++parser->parts > MOST_PARTS || !take(&segment, &slot, 1) || slot >= SLOTS ||
            !take(&segment, parser->quantizers[slot], FS_JPEG_COEFFICIENTS))
            return false;
        parser->has_quantizers[slot] = true;
    }
    return true;
}

static bool read_code(struct bytes *segment, enum code_class class, struct fs_jpeg_code *code)
{
    *code = (struct fs_jpeg_code){0};
    if (!take(segment, code->counts, sizeof code->counts))
        return false;
    unsigned count = 0, used = 0;
    for (unsigned i = 0; i < FS_JPEG_LONGEST_CODE; i++) {
        count += code->counts[i];
        used = 2 * used + code->counts[i];
    }
    /* The word of all ones must stay free, because it pads. */
    if (used >= 1U << FS_JPEG_LONGEST_CODE || count > sizeof code->symbols ||
        !take(segment, code->symbols, count))
        return false;
    for (unsigned i = 0; i < count && class == DC; i++)
        if (code->symbols[i] > 15)
            return false;
    return true;
}

static bool read_codes(struct parser *parser, struct bytes segment)
{
    while (segment.left) {
        uint8_t name;
        if (++parser->parts > MOST_PARTS || !take(&segment, &name, 1))
            return false;
        unsigned class = name >> 4, slot = name & 15;
        if (class > AC || slot >= SLOTS || !read_code(&segment, class, &parser->codes[class][slot]))
            return false;
        parser->has_code[class][slot] = true;
    }
    return true;
}

static bool read_frame(struct parser *parser, struct bytes segment, struct fs_jpeg_header *header)
{
    uint8_t fields[6];
    if (parser->component_count || !take(&segment, fields, sizeof fields) || fields[0] != 8 ||
        (fields[5] != 1 && fields[5] != 3))
        return false;
    header->height = word_at(fields + 1);
    header->width = word_at(fields + 3);
    parser->component_count = fields[5];
    return take(&segment, parser->components, fields[5] * sizeof(struct component)) && !segment.left &&
           header->width && header->width <= MOST_SIDE && header->height && header->height <= MOST_SIDE;
}

static bool read_segment(struct parser *parser, unsigned marker, struct bytes segment,
                         struct fs_jpeg_header *header)
{
    uint8_t fields[12];
    switch (marker) {
    case BASELINE:
        return read_frame(parser, segment, header);
    case HUFFMAN_TABLES:
        return read_codes(parser, segment);
    case QUANTIZERS:
        return read_quantizers(parser, segment);
    case RESTART_INTERVAL:
        if (!take(&segment, fields, 2))
            return false;
        parser->restart_interval = word_at(fields);
        return !segment.left;
    case JFIF: /* libjpeg warns of any major version but 1 */
        return !take(&segment, fields, 6) || memcmp(fields, "JFIF", 5) != 0 || fields[5] == 1;
    case ADOBE:
        parser->other_colours |= take(&segment, fields, 12) && !memcmp(fields, "Adobe", 5) && fields[11] != 1;
        return true;
    default:
        return marker == COMMENT || (marker > JFIF && marker <= LAST_APPLICATION);
    }
}

/* Luma must have the full resolution, and be the first component of YCbCr. */
static bool lay_out(const struct parser *parser, struct fs_jpeg_header *header)
{
    const struct component *all = parser->components;
    bool grey = parser->component_count == 1;
    unsigned luma_across = all->sampling >> 4, luma_down = all->sampling & 15, blocks = 0;
    for (const struct component *one = all; one < all + parser->component_count; one++) {
        unsigned across = one->sampling >> 4, down = one->sampling & 15;
        if (!across || across > 4 || !down || down > 4 || luma_across % across || luma_down % down ||
            one->quantizers >= SLOTS || !parser->has_quantizers[one->quantizers])
            return false;
        blocks += across * down;
    }
    if (!grey && (blocks > MOST_MCU_BLOCKS || parser->other_colours || all[0].id == 'R' ||
                  all[0].id == all[1].id || all[0].id == all[2].id || all[1].id == all[2].id))
        return false;
    header->luma_across = grey ? 1 : luma_across;
    header->luma_down = grey ? 1 : luma_down;
    header->mcu_blocks = grey ? 1 : blocks;
    header->mcus_across = fs_ceil_div(header->width, 8 * header->luma_across);
    header->mcus = header->mcus_across * fs_ceil_div(header->height, 8 * header->luma_down);
    header->interval_mcus = parser->restart_interval ? parser->restart_interval : header->mcus;
    header->intervals = fs_ceil_div(header->mcus, header->interval_mcus);
    memcpy(header->quantizers, parser->quantizers[all->quantizers], sizeof header->quantizers);
    return true;
}

static bool choose_code(const struct parser *parser, enum code_class class, unsigned slot,
                        struct fs_jpeg_code *code)
{
    if (slot < SLOTS && parser->has_code[class][slot])
        *code = parser->codes[class][slot];
    else if (slot < FS_COUNT(standard_codes[class]))
        *code = standard_codes[class][slot];
    else
        return false;
    return true;
}

/* It must have every component, in order, and all of each. Both of chroma must use the same codes. */
static bool read_scan(const struct parser *parser, struct bytes segment, struct fs_jpeg_header *header)
{
    uint8_t count, selectors[3][2] = {0}, range[3];
    if (!take(&segment, &count, 1) || !count || count != parser->component_count ||
        !take(&segment, selectors, count * sizeof *selectors) || !take(&segment, range, sizeof range) ||
        segment.left || range[0] || range[1] != FS_JPEG_COEFFICIENTS - 1 || range[2])
        return false;
    for (unsigned i = 0; i < count; i++)
        if (selectors[i][0] != parser->components[i].id)
            return false;
    unsigned luma = selectors[0][1], chroma = selectors[1][1];
    return chroma == selectors[2][1] && choose_code(parser, DC, luma >> 4, &header->codes[FS_JPEG_LUMA_DC]) &&
           choose_code(parser, AC, luma & 15, &header->codes[FS_JPEG_LUMA_AC]) &&
           choose_code(parser, DC, chroma >> 4, &header->codes[FS_JPEG_CHROMA_DC]) &&
           choose_code(parser, AC, chroma & 15, &header->codes[FS_JPEG_CHROMA_AC]) && lay_out(parser, header);
}

static bool next_segment(struct parser *parser, struct bytes *rest, uint8_t *marker, struct bytes *segment)
{
    if (!take(rest, marker, 1) || *marker != FILL)
        return false;
    while (*marker == FILL)
        if (++parser->parts > MOST_PARTS || !take(rest, marker, 1))
            return false;
    uint8_t length[2];
    if (!take(rest, length, 2) || word_at(length) < 2 || word_at(length) - 2 > rest->left)
        return false;
    *segment = (struct bytes){rest->at, word_at(length) - 2};
    rest->at += segment->left;
    rest->left -= segment->left;
    return true;
}

bool fs_jpeg_read_header(struct fs_jpeg_header *header, const uint8_t *jpeg, size_t size)
{
    struct parser parser;
    memset(&parser, 0, offsetof(struct parser, quantizers));
    struct bytes rest = {jpeg, size}, segment;
    uint8_t start[2], marker;
    if (size > FS_JPEG_MOST_BYTES || !take(&rest, start, 2) || start[0] != FILL || start[1] != START)
        return false;
    do {
        if (!next_segment(&parser, &rest, &marker, &segment))
            return false;
    } while (marker != SCAN && read_segment(&parser, marker, segment, header));
    header->scan_start = size - rest.left;
    header->size = size;
    /* A block takes two bits or more, and a marker two bytes, so a few bytes can't claim much memory. */
    return marker == SCAN && read_scan(&parser, segment, header) &&
           (uint64_t)header->mcus * header->mcu_blocks / 4 + 2 * (uint64_t)header->intervals <= rest.left;
}
