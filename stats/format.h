/* Pixel formats: how a frame's bytes hold its samples. */
#pragma once

#include "stats/sample.h"

/* How the elements of a row are stored. Each sample type has a coding of its name, as planes hold it. */
enum fs_coding {
    FS_CODING_U8,
    FS_CODING_U16,
    FS_CODING_F32,
    FS_CODING_S16,
    FS_CODING_U32,
    FS_CODING_S32,
    FS_CODING_U16_BE,
    FS_CODING_F32_BE,
    FS_CODING_TOP10, /* the top bits of a word, as in P010 */
    FS_CODING_TOP12,
    FS_CODING_TOP10_BE,
    FS_CODING_TOP12_BE,
    /* The packed ones start here. A word of 5, 6 and 5 bits is FS_565_ELEMENTS: its fields from the top, each
     * widened to a byte, and one that is unused. */
    FS_CODING_565,
    FS_CODING_565_BE,
    FS_CODING_BITS10, /* Mono10p */
    FS_CODING_BITS12, /* Mono12p */
    FS_CODING_BITS14, /* Mono14p */
    FS_CODING_GIGE10, /* Mono10Packed */
    FS_CODING_GIGE12, /* Mono12Packed */
    FS_CODING_MIPI10, /* Y10P */
    FS_CODING_MIPI12, /* Y12P */
    FS_CODING_MIPI14, /* Y14P */
};

#define FS_CODINGS (FS_CODING_MIPI14 + 1)
#define FS_565_ELEMENTS 4

enum fs_colour { FS_MONO, FS_RGB, FS_YUV };

enum fs_bayer { FS_BAYER_NONE, FS_BAYER_RGGB, FS_BAYER_BGGR, FS_BAYER_GRBG, FS_BAYER_GBRG };

/* Sample x of a component is element `first + x * pitch` of a row of `plane`. */
struct fs_component {
    uint8_t plane, first, pitch;
};

/* Plain bytes, so that a container can copy a named format and change its coding, depth or chroma. */
struct fs_format {
    uint8_t coding; /* enum fs_coding */
    uint8_t colour; /* enum fs_colour */
    uint8_t bits;   /* full scale is 2^bits - 1, or 1 for floats; a sign is not counted */
    uint8_t planes; /* a fourth is alpha, as large as the first */
    uint8_t chroma_shift_x, chroma_shift_y;
    struct fs_component components[3]; /* r g b, or y u v */
    uint8_t depth;                     /* 0 is no reading, so `valid` starts at 1 by default */
};

/* Looks up a main name, spelled exactly. fs_format_find() takes any tool's name. */
bool fs_layout_find(const char *name, struct fs_format *format);

/* The main name of each format in turn, then NULL. */
const char *fs_format_name(size_t index);

/* Looks up `rggb`, `bggr`, `grbg` or `gbrg`, in any case. */
bool fs_bayer_find(const char *name, enum fs_bayer *bayer);

double fs_format_full_scale(const struct fs_format *format);

/* The coding in which planes hold a sample type. */
static inline enum fs_coding fs_plain_coding(enum fs_sample sample)
{
#define FS_PLAIN_CODING(name, ...) FS_CODING_##name,
    static const enum fs_coding codings[] = {FS_SAMPLES(FS_PLAIN_CODING)};
    return codings[sample];
}

/* Whether samples share bytes. */
FS_INLINE bool fs_coding_is_packed(enum fs_coding coding)
{
    return coding >= FS_CODING_565;
}

FS_INLINE bool fs_coding_is_565(enum fs_coding coding)
{
    return coding == FS_CODING_565 || coding == FS_CODING_565_BE;
}

FS_INLINE bool fs_coding_is_big_endian(enum fs_coding coding)
{
    return coding == FS_CODING_U16_BE || coding == FS_CODING_F32_BE || coding == FS_CODING_TOP10_BE ||
           coding == FS_CODING_TOP12_BE || coding == FS_CODING_565_BE;
}

FS_INLINE enum fs_sample fs_coding_sample(enum fs_coding coding)
{
    switch (coding) {
    case FS_CODING_U8:
    case FS_CODING_565:
    case FS_CODING_565_BE:
        return FS_U8;
    case FS_CODING_F32:
    case FS_CODING_F32_BE:
        return FS_F32;
    case FS_CODING_S16:
        return FS_S16;
    case FS_CODING_U32:
        return FS_U32;
    case FS_CODING_S32:
        return FS_S32;
    case FS_CODING_U16:
    case FS_CODING_U16_BE:
    case FS_CODING_TOP10:
    case FS_CODING_TOP12:
    case FS_CODING_TOP10_BE:
    case FS_CODING_TOP12_BE:
    case FS_CODING_BITS10:
    case FS_CODING_BITS12:
    case FS_CODING_BITS14:
    case FS_CODING_GIGE10:
    case FS_CODING_GIGE12:
    case FS_CODING_MIPI10:
    case FS_CODING_MIPI12:
    case FS_CODING_MIPI14:
        break;
    }
    return FS_U16;
}
