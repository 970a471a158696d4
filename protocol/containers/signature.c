#include "protocol/containers/signature.h"

#include <ctype.h>
#include <stdio.h>

#define CONVERT_PICTURE "convert it: ffmpeg -i FILE -f image2pipe -c:v ppm - | nc -NU SOCKET"
#define CONVERT_VIDEO "decode it: ffmpeg -i INPUT -f yuv4mpegpipe -strict -1 - | nc -NU SOCKET"
#define NOT_HTTP "this socket doesn't speak HTTP: send the frame alone, as in nc -NU SOCKET < FILE"
#define SAVE_AS_UTF8 "send UTF-8: iconv -f UTF-16 -t UTF-8"
#define ADD_HEADER                                                                                           \
    "a header line, such as {\"width\":640,\"height\":480,\"format\":\"gray8\",\"frames\":\"all\"}"

#define OURS(pattern, start)                                                                                 \
    {                                                                                                        \
        pattern, sizeof(pattern) - 1, FS_START_##start, NULL, NULL                                           \
    }
#define FOREIGN(pattern, what, remedy)                                                                       \
    {                                                                                                        \
        pattern, sizeof(pattern) - 1, FS_START_FOREIGN, what, remedy                                         \
    }

/* In a pattern, ? stands for any byte. */
static const struct signature {
    char pattern[FS_MAX_SIGNATURE];
    size_t bytes;
    enum fs_start start;
    const char *what, *remedy;
} signatures[] = {
    OURS("\xFF\xD8", JPEG),
    OURS("FRAME", Y4M_FRAME),
    OURS("P5", NETPBM),
    OURS("P6", NETPBM),
    OURS("P2", NETPBM),
    OURS("P3", NETPBM),
    OURS("Pf", NETPBM),
    OURS("PF", NETPBM),
    OURS("{\"", JSON), /* the parser takes a lone brace too, except after a JPEG */
    OURS("--", MULTIPART),
    OURS("content-", MULTIPART),
    OURS("YUV4MPEG2 ", Y4M),
    OURS("\xEF\xBB\xBF", BYTE_ORDER_MARK),
    FOREIGN("\x89PNG", "a PNG picture", CONVERT_PICTURE),
    FOREIGN("II*\0", "a TIFF picture", CONVERT_PICTURE),
    FOREIGN("MM\0*", "a TIFF picture", CONVERT_PICTURE),
    FOREIGN("II+\0", "a BigTIFF picture", CONVERT_PICTURE),
    FOREIGN("MM\0+", "a BigTIFF picture", CONVERT_PICTURE),
    FOREIGN("GIF8", "a GIF picture", CONVERT_PICTURE),
    FOREIGN("BM", "a BMP picture", CONVERT_PICTURE),
    FOREIGN("SIMPLE  =", "a FITS picture", CONVERT_PICTURE),
    FOREIGN("\0\0\0\x0CjP", "a JPEG 2000 picture", CONVERT_PICTURE),
    FOREIGN("P1", "a PBM bitmap", CONVERT_PICTURE),
    FOREIGN("P4", "a PBM bitmap", CONVERT_PICTURE),
    FOREIGN("P7", "a PAM picture", CONVERT_PICTURE),
    FOREIGN("RIFF", "an AVI video or a WebP picture", CONVERT_VIDEO),
    FOREIGN("\0\0\0\1", "an H.264 or H.265 stream", CONVERT_VIDEO),
    FOREIGN("\0\0\1", "an H.264, H.265 or MPEG stream", CONVERT_VIDEO),
    FOREIGN("\0\0\0?ftyp", "an MP4, QuickTime or HEIF file", CONVERT_VIDEO),
    FOREIGN("\x1A\x45\xDF\xA3", "a Matroska or WebM video", CONVERT_VIDEO),
    FOREIGN("G@", "an MPEG transport stream", CONVERT_VIDEO),
    FOREIGN("FLV\1", "a Flash video", CONVERT_VIDEO),
    FOREIGN("HTTP/", "an HTTP response", "send its body alone: curl -sN URL | nc -NU SOCKET, without -i"),
    FOREIGN("GET ", "an HTTP request", NOT_HTTP),
    FOREIGN("PUT ", "an HTTP request", NOT_HTTP),
    FOREIGN("POST ", "an HTTP request", NOT_HTTP),
    FOREIGN("<!", "a web page", "check the camera's stream URL and password; curl -f stops at an error page"),
    FOREIGN("<h", "a web page", "check the camera's stream URL and password; curl -f stops at an error page"),
    FOREIGN("\x1F\x8B", "gzip data", "unpack it: zcat FILE | nc -NU SOCKET"),
    FOREIGN("\x93NUMPY", "a NumPy file", "send the array's bytes alone, after " ADD_HEADER),
    FOREIGN("\xFF\xFE{", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("\xFF\xFEP", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("\xFE\xFF\0", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("[{", "a JSON list", "send one object on each line: jq -c '.[]'"),
};

static bool agrees(const struct signature *signature, const uint8_t *first, size_t bytes)
{
    for (size_t i = 0; i < FS_MIN(bytes, signature->bytes); i++) {
        uint8_t wanted = signature->pattern[i];
        int byte = signature->start == FS_START_MULTIPART ? tolower(first[i]) : first[i];
        if (byte != wanted && wanted != '?')
            return false;
    }
    return true;
}

static const struct signature *first_agreeing(const uint8_t *first, size_t bytes)
{
    for (size_t i = 0; i < FS_COUNT(signatures); i++)
        if (agrees(&signatures[i], first, bytes))
            return &signatures[i];
    return NULL;
}

enum fs_start fs_signature_find(const uint8_t *first, size_t bytes)
{
    const struct signature *signature = first_agreeing(first, bytes);
    if (!signature)
        return FS_START_FOREIGN;
    return bytes < signature->bytes ? FS_START_UNDECIDED : signature->start;
}

void fs_signature_refuse(const uint8_t *first, size_t bytes, struct fs_error *error)
{
    const struct signature *signature = first_agreeing(first, bytes);
    if (signature && signature->what && bytes >= signature->bytes) {
        fs_fail(error, FS_BAD_MESSAGE, "this looks like %s; %s", signature->what, signature->remedy);
        return;
    }
    char hex[3 * FS_MAX_SIGNATURE + 1] = "";
    for (size_t i = 0; i < bytes; i++)
        snprintf(hex + 3 * i, sizeof hex - 3 * i, " %02X", first[i]);
    fs_fail(error, FS_BAD_MESSAGE,
            "no message starts with the bytes%s; send JSON, Netpbm, PFM, JPEG, MJPEG or Y4M. Raw pixels "
            "need " ADD_HEADER
            ". If a frame came just before, its header gave the wrong size, stride or format",
            hex);
}
