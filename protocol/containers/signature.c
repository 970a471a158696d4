#include "protocol/containers/signature.h"

#include <ctype.h>
#include <stdio.h>

/* A remedy must keep the samples' values. ffmpeg stretches, flips or demosaics many pictures. */
#define SEND "the command reads such files, and keeps their values: framestat send FILE"
#define CONVERT_PICTURE                                                                                      \
    "convert it: ffmpeg -i FILE -fps_mode passthrough -f image2pipe -c:v ppm - | nc -NU SOCKET"
#define CONVERT_VIDEO                                                                                        \
    "decode it: ffmpeg -i INPUT -fps_mode passthrough -f yuv4mpegpipe -strict -1 - | nc -NU SOCKET"
#define CONVERT_JPEG_2000 "decode it: opj_decompress -i FILE -o frame.ppm >&2 && nc -NU SOCKET < frame.ppm"
#define CONVERT_CAMERA_RAW "unpack its mosaic: dcraw -D -4 -t 0 -c FILE | nc -NU SOCKET"
#define READ_IN_PYTHON(package) "read its frames with " package ", and send them with the Python package"
#define CHECK_URL "check the camera's stream URL and password; curl -f stops at an error page"
#define FETCH "the daemon fetches nothing: curl -sN URL | nc -NU SOCKET"
#define NO_COMMENTS "JSON has none, so send the messages alone"
#define CHUNKED(length)                                                                                      \
    FOREIGN(length "\r\n", "an HTTP body with its chunk lengths",                                            \
            "let an HTTP client take them out: curl -sN URL | nc -NU SOCKET, without --raw")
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

/* In a pattern, ? stands for any byte, & for a letter, and % for a hexadecimal digit. The first that
 * agrees counts, and ours come first. */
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
    FOREIGN("\x89PNG", "a PNG picture", SEND),
    FOREIGN("II*\0", "a TIFF or DNG picture", SEND),
    FOREIGN("MM\0*", "a TIFF or DNG picture", SEND),
    FOREIGN("II+\0", "a BigTIFF picture", SEND),
    FOREIGN("MM\0+", "a BigTIFF picture", SEND),
    FOREIGN("SIMPLE  =", "a FITS picture", SEND),
    FOREIGN("\x93NUMPY", "a NumPy file", SEND),
    FOREIGN("IIRO", "an Olympus raw photograph", CONVERT_CAMERA_RAW),
    FOREIGN("IIU\0", "a Panasonic raw photograph", CONVERT_CAMERA_RAW),
    FOREIGN("FUJIFILM", "a Fujifilm raw photograph", CONVERT_CAMERA_RAW),
    FOREIGN("LUCAM-REC", "a SER video",
            "its frames are raw, between a header and timestamps: tail -c +179 FILE | head -c "
            "BYTES_OF_ALL_FRAMES | framestat send --size WxH --format FORMAT"),
    FOREIGN("XISF0100", "an XISF picture", "save it as FITS, for framestat send FILE"),
    FOREIGN("\x89HDF", "an HDF5 file", READ_IN_PYTHON("h5py")),
    FOREIGN("###CBF", "a CBF detector image", READ_IN_PYTHON("fabio")),
    FOREIGN("#ROSBAG", "a ROS bag", READ_IN_PYTHON("rosbags")),
    FOREIGN("\x89MCAP", "an MCAP recording", READ_IN_PYTHON("mcap")),
    FOREIGN("v/1\1", "an OpenEXR picture", READ_IN_PYTHON("OpenEXR")),
    FOREIGN("GIF8", "a GIF picture", CONVERT_PICTURE),
    FOREIGN("BM", "a BMP picture", CONVERT_PICTURE),
    FOREIGN("qoif", "a QOI picture", CONVERT_PICTURE),
    FOREIGN("RIFF????WEBP", "a WebP picture", CONVERT_PICTURE),
    FOREIGN("\0\0\0\x0CjP", "a JPEG 2000 picture", CONVERT_JPEG_2000),
    FOREIGN("\xFF\x4F\xFF\x51", "a JPEG 2000 picture", CONVERT_JPEG_2000),
    FOREIGN("\0\0\0\x0CJXL", "a JPEG XL picture", READ_IN_PYTHON("imagecodecs")),
    FOREIGN("P1", "a PBM bitmap", CONVERT_PICTURE),
    FOREIGN("P4", "a PBM bitmap", CONVERT_PICTURE),
    FOREIGN("P7", "a PAM picture", "convert it: pamtopnm FILE | nc -NU SOCKET"),
    FOREIGN("RIFF????AVI ", "an AVI video", CONVERT_VIDEO),
    FOREIGN("OggS", "an Ogg video", CONVERT_VIDEO),
    FOREIGN("DKIF", "an IVF video", CONVERT_VIDEO),
    FOREIGN("\x30?\xB2\x75", "an ASF video", CONVERT_VIDEO),
    FOREIGN("#EXTM3U", "a playlist", CONVERT_VIDEO),
    FOREIGN("rtsp://", "an RTSP address", CONVERT_VIDEO),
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
    FOREIGN("http://", "a web address", FETCH),
    FOREIGN("https://", "a web address", FETCH),
    CHUNKED("%"),
    CHUNKED("%%"),
    CHUNKED("%%%"),
    CHUNKED("%%%%"),
    CHUNKED("%%%%%"),
    CHUNKED("%%%%%%"),
    CHUNKED("%%%%%%%"),
    CHUNKED("%%%%%%%%"),
    FOREIGN("<!", "a web page", CHECK_URL),
    FOREIGN("<h", "a web page", CHECK_URL),
    FOREIGN("<HTML", "a web page", CHECK_URL),
    FOREIGN("<?xml", "an XML document", CHECK_URL),
    FOREIGN("/9j/", "a JPEG in base64", "decode it: base64 -d FILE | nc -NU SOCKET"),
    FOREIGN("data:image", "a data URL", "decode it: cut -d, -f2 FILE | base64 -d | nc -NU SOCKET"),
    FOREIGN("\x1F\x8B", "gzip data", "unpack it: zcat FILE | nc -NU SOCKET"),
    FOREIGN("\x28\xB5\x2F\xFD", "Zstandard data", "unpack it: zstdcat FILE | nc -NU SOCKET"),
    FOREIGN("\3757zXZ", "xz data", "unpack it: xzcat FILE | nc -NU SOCKET"),
    FOREIGN("BZh", "bzip2 data", "unpack it: bzcat FILE | nc -NU SOCKET"),
    FOREIGN("PK\3\4", "a ZIP or .npz archive", "unzip it, then: framestat send FILES"),
    FOREIGN("//&&", "a comment", NO_COMMENTS),
    FOREIGN("/*&&", "a comment", NO_COMMENTS),
    FOREIGN("/**", "a comment", NO_COMMENTS),
    FOREIGN("#&&", "a comment", NO_COMMENTS),
    FOREIGN("// ", "a comment", NO_COMMENTS),
    FOREIGN("/* ", "a comment", NO_COMMENTS),
    FOREIGN("# ", "a comment", NO_COMMENTS),
    FOREIGN("## ", "a comment", NO_COMMENTS),
    FOREIGN("'{", "JSON inside quotes", "send the object itself"),
    FOREIGN("\"{", "JSON inside quotes", "send the object itself, encoded only once"),
    FOREIGN("\xFF\xFE{", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("\xFF\xFEP", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("\xFE\xFF\0", "UTF-16 text", SAVE_AS_UTF8),
    FOREIGN("[{", "a JSON list", "send one object on each line: jq -c '.[]'"),
};

static bool fits(int byte, uint8_t wanted)
{
    if (wanted == '&')
        return isalpha(byte);
    return wanted == '%' ? isxdigit(byte) : wanted == '?' || byte == wanted;
}

static bool agrees(const struct signature *signature, const uint8_t *first, size_t bytes)
{
    for (size_t i = 0; i < FS_MIN(bytes, signature->bytes); i++)
        if (!fits(signature->start == FS_START_MULTIPART ? tolower(first[i]) : first[i],
                  signature->pattern[i]))
            return false;
    return true;
}

static const struct signature *first_agreeing(const uint8_t *first, size_t bytes)
{
    for (size_t i = 0; i < FS_COUNT(signatures); i++)
        if (agrees(&signatures[i], first, bytes))
            return &signatures[i];
    return NULL;
}

enum fs_start fs_signature_find(const uint8_t *first, size_t bytes, bool naming)
{
    const struct signature *signature = first_agreeing(first, bytes);
    if (!signature || (signature->what && !naming))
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
