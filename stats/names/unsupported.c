#include "stats/names/unsupported.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The first that matches is taken. */
static const struct fs_unsupported formats[] = {
    {"V4L2_PIX_FMT_*", "a macro's name",
     "give its four-character code, as v4l2-ctl --list-formats prints it"},
    {"*PISP_COMP*|PC[12][RGBM]", "the Raspberry Pi 5's compressed raw format",
     "ask the camera for an unpacked one, such as SRGGB16 or R16; for rpicam-raw, end --mode with :U"},
    {"[ab][BGR]A8|BD10", "Bayer samples compressed by A-law or DPCM",
     "ask the camera for an uncompressed format, such as RG10"},
    {"H26[345]|AVC1|HEVC|[MS]26[45]|VP[89][0F]|VP[89]|AV1|AV1F|AV01|MPEG|MPG[124]|MG2S|XVID|VC1[GL]|dvsd|"
     "FWHT|SFWH",
     "compressed video", "decode it to Y4M with ffmpeg, as docs/recipes.md shows"},
    {"CPIA|WNVA|S9[12]0|PWC[12]|E625|S50[158]|S561|P207|M310|JL20|SONX|905C|PJPG|O51[18]|S680|TM60|CITV|KONI|"
     "JPGL|S401|S5CI",
     "one maker's own compression or order",
     "capture through libv4l, which converts most of these to YU12 or RGB3"},
    {"cuda|vaapi|vdpau|qsv|mmal|xvmc|vulkan|opencl|drm_prime|mediacodec|d3d1*|*_vld|DMA_DRM",
     "a handle to a frame in a device's memory",
     "download the frame, as ffmpeg's hwdownload filter does, and name the format that it then has"},
    {"[VHST][TM]12|T010|NA12|NT12*|M[MT]21|Q08C|Q10C|NV12_[0-9]*[LZ][0-9]*|NV12_10*_[0-9]*L[0-9]*",
     "stored in tiles, not rows", "ask the device for NV12 or P010"},
    {"ip3?|*_IPU3|Y10B|CR[12][024]|*pmsb|GRAY10_LE32", "a packing of samples that is not supported",
     "ask for one sample in each 16-bit word, as in Y10, SRGGB10 or Mono10"},
    {"Y012|B312|B412", "12 bits at the top of each word",
     "name it gray16, bgr48le or bgra64le, which measures 16 times each value"},
    {"Mono[124]p|Bayer??4p|Confidence1|Confidence1p|mono[wb]|Y0[46]|CNF4", "samples of less than a byte",
     "ask for 8 bits, or put each sample in a byte and name it gray8, with its full_scale"},
    {"Mono8s|Mono8Signed|Data8s|8SC1|CV_8S|CV_8SC1", "signed bytes", "widen them to gray16s"},
    {"Data64*|64FC1|CV_64F|CV_64FC1", "64-bit samples", "convert them to gray32f, gray32 or gray32s"},
    {"*f16|*f16[lb]e|16FC1|CV_16F|CV_16FC1", "16-bit floats", "widen them to gray32f or rgb32f"},
    {"8UC[34]|16UC[34]|32FC3|CV_8UC[34]|CV_16UC[34]|CV_32FC3",
     "a type that doesn't say which colour is first",
     "name the order: bgr24, bgra, bgr48le or bgra64le for OpenCV's usual one, or rgb24, rgba, rgb48, "
     "rgba64le or rgb32f"},
    {"*[0-9][USF]C[2-9]|Coord3D_A[BC]*|Y8I|Y1[26]I|INZI|UV8|HSV[34]|xyz12*|BiColor*|AV12",
     "channels that are not RGB or YUV alone", "send each channel as a grey frame"},
    {"Polarize*|SCF1*", "a mosaic that is not Bayer's", "name the Mono format of the same depth and packing"},
    {"pal8|RGB8P|HI24", "indices into a palette", "convert it to rgb24"},
    {"[rb]g[rb]555*|[rb]g[rb]444*|[rb]g[rb]4_byte|[RB]G[RB]15|RGB[1OQ]|R444|BGRH|[AX][RB]1[25]*|[RG][AX]12|"
     "BX12|[RB][AX]15",
     "RGB of under 8 bits, other than 5-6-5", "ask for rgb565le or rgb24, or convert it to rgb24"},
    {"x2[rb]g[rb]10*|r210|[RB]G[RB]10[Ax]2_LE|[RB]G[RB]1[02]p|[RB]G[RB]a1[02]p|RGB10p32|RGB1[02]V[12]Packed|"
     "[AR][RAX]30|?[RB]G[RB]2101010",
     "RGB whose colours share bytes",
     "ask for or convert it to a word for each sample, as in gbrp10le or RGB12"},
    {"uyyvyy411|Y41P|IYU1|YUV411_8*|YUV411Packed|YCbCr*411_8*", "packed 4:1:1",
     "ask for 4:2:2, or convert it to yuv411p"},
    {"v21[06]|UYVP|Y[24]1[026]*|ayuv64*|xv[34][068]*|v30x*|nv20*|NV15|NV??_10LE[34][02]|YCbCr*1[02]*",
     "deep YUV in an order or packing that is not supported",
     "convert it to planes of the same depth and chroma, such as yuv422p10le, which keeps its values"},
    {"yuva4??p9*|yuv440p1*", "planar YUV of a depth and chroma that are not supported together",
     "send its first plane, the luma, as the gray format of that depth"},
    {"YYUV|M420|YUV[OP]|uyva|vyu444", "YUV in an order or packing that is not supported",
     "ask for or convert it to yuv420p, yuv422p or yuv444p"},
    {0},
};

static bool matches_any(const char *patterns, const char *name)
{
    while (*patterns) {
        char pattern[64];
        int length = (int)strcspn(patterns, "|");
        snprintf(pattern, sizeof pattern, "%.*s", length, patterns);
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
        patterns += length + (patterns[length] == '|');
    }
    return false;
}

const struct fs_unsupported *fs_unsupported_find(const char *name)
{
    for (const struct fs_unsupported *format = formats; format->names; format++)
        if (matches_any(format->names, name))
            return format;
    return NULL;
}
