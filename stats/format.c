#include "stats/format.h"

#include <math.h>
#include <string.h>
#include <strings.h>

// clang-format off
#define MONO(coding, bits) {FS_CODING_##coding, FS_MONO, bits, 1, 0, 0, {{0, 0, 1}}, false}
#define DEPTH {FS_CODING_U16, FS_MONO, 16, 1, 0, 0, {{0, 0, 1}}, true}
#define RGB(coding, bits, red, blue, pitch) \
    {FS_CODING_##coding, FS_RGB, bits, 1, 0, 0, {{0, red, pitch}, {0, 1, pitch}, {0, blue, pitch}}, false}
#define PACKED_YUV(y, u, v) {FS_CODING_U8, FS_YUV, 8, 1, 1, 0, {{0, y, 2}, {0, u, 4}, {0, v, 4}}, false}
#define PLANAR(coding, colour, bits, shift_x, shift_y) \
    {FS_CODING_##coding, colour, bits, 3, shift_x, shift_y, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}, false}

static const struct {
    const char *names[6];
    struct fs_format format;
} formats[] = {
    {{"gray8", "gray", "grey", "Mono8"},                   MONO(U8, 8)},
    {{"gray10", "gray10le", "Mono10", "Y10"},              MONO(U16, 10)},
    {{"gray12", "gray12le", "Mono12", "Y12"},              MONO(U16, 12)},
    {{"gray14", "gray14le", "Mono14", "Y14"},              MONO(U16, 14)},
    {{"gray16", "gray16le", "Mono16", "Y16", "GRAY16_LE"}, MONO(U16, 16)},
    {{"gray16be", "GRAY16_BE"},                            MONO(U16_BE, 16)},
    {{"gray16s", "Int16"},                                 MONO(S16, 15)},
    {{"gray32", "UInt32"},                                 MONO(U32, 32)},
    {{"gray32s", "Int32"},                                 MONO(S32, 31)},
    {{"Z16"},                                              DEPTH},
    {{"gray32f", "grayf32le"},                             MONO(F32, 32)},
    {{"Mono10p"},                                          MONO(BITS10, 10)},
    {{"Mono12p"},                                          MONO(BITS12, 12)},
    {{"Mono12Packed"},                                     MONO(GIGE12, 12)},
    {{"Y10P"},                                             MONO(MIPI10, 10)},
    {{"Y12P"},                                             MONO(MIPI12, 12)},
    {{"rgb24", "rgb", "RGB8"},                             RGB(U8, 8, 0, 2, 3)},
    {{"bgr24", "bgr", "BGR8"},                             RGB(U8, 8, 2, 0, 3)},
    {{"rgba", "RGBx"},                                     RGB(U8, 8, 0, 2, 4)},
    {{"bgra", "BGRx"},                                     RGB(U8, 8, 2, 0, 4)},
    {{"rgb48", "rgb48le"},                                 RGB(U16, 16, 0, 2, 3)},
    {{"rgb32f"},                                           RGB(F32, 32, 0, 2, 3)},
    {{"rgb32f_planar"},                                    PLANAR(F32, FS_RGB, 32, 0, 0)},
    {{"yuyv", "yuyv422", "YUY2"},                          PACKED_YUV(0, 1, 3)},
    {{"uyvy", "uyvy422"},                                  PACKED_YUV(1, 0, 2)},
    {{"nv12"}, {FS_CODING_U8, FS_YUV, 8, 2, 1, 1, {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}, false}},
    {{"yuv420p", "I420", "YUV420"},                        PLANAR(U8, FS_YUV, 8, 1, 1)},
    {{"yuv422p"},                                          PLANAR(U8, FS_YUV, 8, 1, 0)},
    {{"yuv444p"},                                          PLANAR(U8, FS_YUV, 8, 0, 0)},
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
    return index < FS_COUNT(formats) ? formats[index].names[0] : NULL;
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

const char *fs_bayer_name(enum fs_bayer bayer)
{
    return mosaics[bayer];
}

double fs_format_full_scale(const struct fs_format *format)
{
    return fs_sample_is_float(fs_coding_sample(format->coding)) ? 1 : ldexp(1, format->bits) - 1;
}
