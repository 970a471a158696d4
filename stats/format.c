#include "stats/format.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// clang-format off
/* Where the three components lie. */
#define INTERLEAVED(a, b, c, pitch) {{0, a, pitch}, {0, b, pitch}, {0, c, pitch}}
#define IN_PLANES(a, b, c) {{a, 0, 1}, {b, 0, 1}, {c, 0, 1}}

#define MONO(coding, bits) {FS_CODING_##coding, FS_MONO, bits, 1, 0, 0, {{0, 0, 1}}, false}
#define MONO_ALPHA(coding, bits) {FS_CODING_##coding, FS_MONO, bits, 1, 0, 0, {{0, 0, 2}}, false}
#define DEPTH {FS_CODING_U16, FS_MONO, 16, 1, 0, 0, {{0, 0, 1}}, true}
#define RGB(coding, bits, red, blue, pitch) \
    {FS_CODING_##coding, FS_RGB, bits, 1, 0, 0, INTERLEAVED(red, ((red) + (blue)) / 2, blue, pitch), false}
#define PLANAR_RGB(coding, bits, red, green, blue) \
    {FS_CODING_##coding, FS_RGB, bits, 3, 0, 0, IN_PLANES(red, green, blue), false}
#define GBR(coding, bits, planes) {FS_CODING_##coding, FS_RGB, bits, planes, 0, 0, IN_PLANES(2, 0, 1), false}
#define PACKED_422(y, u, v) {FS_CODING_U8, FS_YUV, 8, 1, 1, 0, {{0, y, 2}, {0, u, 4}, {0, v, 4}}, false}
#define PACKED_444(y, u, v, pitch) {FS_CODING_U8, FS_YUV, 8, 1, 0, 0, INTERLEAVED(y, u, v, pitch), false}
#define SEMI_PLANAR(coding, bits, shift_x, shift_y, u) \
    {FS_CODING_##coding, FS_YUV, bits, 2, shift_x, shift_y, {{0, 0, 1}, {1, u, 2}, {1, 1 - (u), 2}}, false}
#define YUV(coding, bits, shift_x, shift_y, planes) \
    {FS_CODING_##coding, FS_YUV, bits, planes, shift_x, shift_y, IN_PLANES(0, 1, 2), false}
#define YVU(shift_x, shift_y) {FS_CODING_U8, FS_YUV, 8, 3, shift_x, shift_y, IN_PLANES(0, 2, 1), false}

/* Two rows, for the two byte orders. */
#define LE_AND_BE(stem, KIND, coding, ...) \
    {stem "le", KIND(coding, __VA_ARGS__)}, {stem "be", KIND(coding##_BE, __VA_ARGS__)}
/* The rows of one depth. */
#define GENICAM_RGB(bits) \
    {"RGB" #bits, RGB(U16, bits, 0, 2, 3)}, {"RGBa" #bits, RGB(U16, bits, 0, 2, 4)}, \
    {"BGR" #bits, RGB(U16, bits, 2, 0, 3)}, {"BGRa" #bits, RGB(U16, bits, 2, 0, 4)}
#define DEEP_SEMI_PLANAR(coding, bits) \
    LE_AND_BE("p0" #bits, SEMI_PLANAR, coding, bits, 1, 1, 0), \
    LE_AND_BE("p2" #bits, SEMI_PLANAR, coding, bits, 1, 0, 0), \
    LE_AND_BE("p4" #bits, SEMI_PLANAR, coding, bits, 0, 0, 0)
#define DEEP_YUV(stem, bits, planes) \
    LE_AND_BE(stem "420p" #bits, YUV, U16, bits, 1, 1, planes), \
    LE_AND_BE(stem "422p" #bits, YUV, U16, bits, 1, 0, planes), \
    LE_AND_BE(stem "444p" #bits, YUV, U16, bits, 0, 0, planes)

/* The search is in order, so each group starts with its common formats. */
static const struct {
    const char *name;
    struct fs_format format;
} formats[] = {
    {"gray8",         MONO(U8, 8)},
    {"gray10",        MONO(U16, 10)},
    {"gray12",        MONO(U16, 12)},
    {"gray14",        MONO(U16, 14)},
    {"gray16",        MONO(U16, 16)},
    {"gray16be",      MONO(U16_BE, 16)},
    {"gray16s",       MONO(S16, 15)},
    {"gray32",        MONO(U32, 32)},
    {"gray32s",       MONO(S32, 31)},
    {"Z16",           DEPTH},
    {"gray32f",       MONO(F32, 32)},
    {"grayf32be",     MONO(F32_BE, 32)},
    LE_AND_BE("gray9", MONO, U16, 9),
    {"gray10be",      MONO(U16_BE, 10)},
    {"gray12be",      MONO(U16_BE, 12)},
    {"gray14be",      MONO(U16_BE, 14)},
    {"ya8",           MONO_ALPHA(U8, 8)},
    LE_AND_BE("ya16", MONO_ALPHA, U16, 16),

    {"Mono10p",       MONO(BITS10, 10)},
    {"Mono12p",       MONO(BITS12, 12)},
    {"Mono14p",       MONO(BITS14, 14)},
    {"Mono10Packed",  MONO(GIGE10, 10)},
    {"Mono12Packed",  MONO(GIGE12, 12)},
    {"Y10P",          MONO(MIPI10, 10)},
    {"Y12P",          MONO(MIPI12, 12)},
    {"Y14P",          MONO(MIPI14, 14)},

    {"rgb24",         RGB(U8, 8, 0, 2, 3)},
    {"bgr24",         RGB(U8, 8, 2, 0, 3)},
    {"rgba",          RGB(U8, 8, 0, 2, 4)},
    {"bgra",          RGB(U8, 8, 2, 0, 4)},
    {"argb",          RGB(U8, 8, 1, 3, 4)},
    {"abgr",          RGB(U8, 8, 3, 1, 4)},
    {"rgb48",         RGB(U16, 16, 0, 2, 3)},
    {"rgb48be",       RGB(U16_BE, 16, 0, 2, 3)},
    {"rgb32f",        RGB(F32, 32, 0, 2, 3)},
    LE_AND_BE("bgr48",  RGB, U16, 16, 2, 0, 3),
    LE_AND_BE("rgba64", RGB, U16, 16, 0, 2, 4),
    LE_AND_BE("bgra64", RGB, U16, 16, 2, 0, 4),
    LE_AND_BE("argb64", RGB, U16, 16, 1, 3, 4),
    LE_AND_BE("abgr64", RGB, U16, 16, 3, 1, 4),
    LE_AND_BE("rgb565", RGB, 565, 8, 0, 2, FS_565_ELEMENTS),
    LE_AND_BE("bgr565", RGB, 565, 8, 2, 0, FS_565_ELEMENTS),
    GENICAM_RGB(10),
    GENICAM_RGB(12),
    GENICAM_RGB(14),

    {"yuyv",          PACKED_422(0, 1, 3)},
    {"uyvy",          PACKED_422(1, 0, 2)},
    {"yvyu422",       PACKED_422(0, 3, 1)},
    {"vyuy422",       PACKED_422(1, 2, 0)},
    {"YUV3",          PACKED_444(0, 1, 2, 3)},
    {"YUV8_UYV",      PACKED_444(1, 0, 2, 3)},
    {"ayuv",          PACKED_444(1, 2, 3, 4)},
    {"vuya",          PACKED_444(2, 1, 0, 4)},
    {"YUVA",          PACKED_444(0, 1, 2, 4)},

    {"nv12",          SEMI_PLANAR(U8, 8, 1, 1, 0)},
    {"nv21",          SEMI_PLANAR(U8, 8, 1, 1, 1)},
    {"nv16",          SEMI_PLANAR(U8, 8, 1, 0, 0)},
    {"nv61",          SEMI_PLANAR(U8, 8, 1, 0, 1)},
    {"nv24",          SEMI_PLANAR(U8, 8, 0, 0, 0)},
    {"nv42",          SEMI_PLANAR(U8, 8, 0, 0, 1)},
    DEEP_SEMI_PLANAR(TOP10, 10),
    DEEP_SEMI_PLANAR(TOP12, 12),
    DEEP_SEMI_PLANAR(U16, 16),

    {"yuv420p",       YUV(U8, 8, 1, 1, 3)},
    {"yuv422p",       YUV(U8, 8, 1, 0, 3)},
    {"yuv444p",       YUV(U8, 8, 0, 0, 3)},
    {"yuv440p",       YUV(U8, 8, 0, 1, 3)},
    {"yuv411p",       YUV(U8, 8, 2, 0, 3)},
    {"yuv410p",       YUV(U8, 8, 2, 2, 3)},
    {"yvu420p",       YVU(1, 1)},
    {"yvu422p",       YVU(1, 0)},
    {"yvu444p",       YVU(0, 0)},
    {"yvu410p",       YVU(2, 2)},
    DEEP_YUV("yuv", 9, 3),
    DEEP_YUV("yuv", 10, 3),
    DEEP_YUV("yuv", 12, 3),
    DEEP_YUV("yuv", 14, 3),
    DEEP_YUV("yuv", 16, 3),
    {"yuva420p",      YUV(U8, 8, 1, 1, 4)},
    {"yuva422p",      YUV(U8, 8, 1, 0, 4)},
    {"yuva444p",      YUV(U8, 8, 0, 0, 4)},
    DEEP_YUV("yuva", 10, 4),
    LE_AND_BE("yuva422p12", YUV, U16, 12, 1, 0, 4),
    LE_AND_BE("yuva444p12", YUV, U16, 12, 0, 0, 4),
    DEEP_YUV("yuva", 16, 4),

    {"rgb32f_planar", PLANAR_RGB(F32, 32, 0, 1, 2)},
    {"RGB8_Planar",   PLANAR_RGB(U8, 8, 0, 1, 2)},
    {"BGR8_Planar",   PLANAR_RGB(U8, 8, 2, 1, 0)},
    {"RGB10_Planar",  PLANAR_RGB(U16, 10, 0, 1, 2)},
    {"RGB12_Planar",  PLANAR_RGB(U16, 12, 0, 1, 2)},
    {"RGB16_Planar",  PLANAR_RGB(U16, 16, 0, 1, 2)},
    {"gbrp",          GBR(U8, 8, 3)},
    LE_AND_BE("gbrp9",    GBR, U16, 9, 3),
    LE_AND_BE("gbrp10",   GBR, U16, 10, 3),
    LE_AND_BE("gbrp12",   GBR, U16, 12, 3),
    LE_AND_BE("gbrp14",   GBR, U16, 14, 3),
    LE_AND_BE("gbrp16",   GBR, U16, 16, 3),
    LE_AND_BE("gbrpf32",  GBR, F32, 32, 3),
    {"gbrap",         GBR(U8, 8, 4)},
    LE_AND_BE("gbrap10",  GBR, U16, 10, 4),
    LE_AND_BE("gbrap12",  GBR, U16, 12, 4),
    LE_AND_BE("gbrap16",  GBR, U16, 16, 4),
    LE_AND_BE("gbrapf32", GBR, F32, 32, 4),
};
// clang-format on

static const char *const mosaics[] = {
    [FS_BAYER_RGGB] = "rggb", [FS_BAYER_BGGR] = "bggr", [FS_BAYER_GRBG] = "grbg", [FS_BAYER_GBRG] = "gbrg"};

bool fs_layout_find(const char *name, struct fs_format *format)
{
    for (size_t i = 0; i < FS_COUNT(formats); i++) {
        if (name[0] == fs_format_name(i)[0] && strcmp(name, fs_format_name(i)) == 0) {
            *format = formats[i].format;
            return true;
        }
    }
    return false;
}

const char *fs_format_name(size_t index)
{
    return index < FS_COUNT(formats) ? formats[index].name : NULL;
}

bool fs_bayer_find(const char *name, enum fs_bayer *bayer)
{
    for (enum fs_bayer mosaic = FS_BAYER_RGGB; mosaic <= FS_BAYER_GBRG; mosaic++) {
        if (strcasecmp(name, mosaics[mosaic]) == 0) {
            *bayer = mosaic;
            return true;
        }
    }
    return false;
}

double fs_format_full_scale(const struct fs_format *format)
{
    return fs_sample_is_float(fs_coding_sample(format->coding)) ? 1 : ldexp(1, format->bits) - 1;
}
