/* The bytes that follow FF in a JPEG. */
#pragma once

#include "stats/util.h"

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
    QUANTISATION_TABLES = 0xDB,
    FIRST_APPLICATION = 0xE0,
    EXIF_OR_XMP = 0xE1,
    MPF_OR_GAIN_MAP = 0xE2,
    LAST_APPLICATION = 0xEF,
    JPEG_LS_FRAME = 0xF7,
    COMMENT = 0xFE,
    FILL = 0xFF,
};

static inline bool starts_frame(unsigned marker)
{
    return marker >= BASELINE && marker <= LAST_FRAME_KIND && marker != HUFFMAN_TABLES &&
           marker != RESERVED && marker != ARITHMETIC_TABLES;
}

/* As are padding and a part's headers, which lie between the JPEGs of a stream. */
static inline bool is_text_or_zero(uint8_t byte)
{
    return !byte || byte == '\t' || byte == '\n' || byte == '\r' || (byte >= ' ' && byte <= '~');
}
