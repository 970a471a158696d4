#include "client/command/send/sniff.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HEADER = 1024, START_OF_SCAN = 0xDA };

static char *skip_space_and_comments(char *at)
{
    while (isspace((unsigned char)*at) || *at == '#')
        at += *at == '#' ? strcspn(at, "\r\n") : 1;
    return at;
}

bool fs_is_one_netpbm(const uint8_t *bytes, size_t size)
{
    char header[MOST_HEADER + 1] = "", *at = header + 2;
    memcpy(header, bytes, FS_MIN(size, MOST_HEADER));
    char kind = header[1];
    if (header[0] != 'P' || !kind || !strchr("56fF", kind))
        return false;
    double width = strtod(skip_space_and_comments(at), &at);
    double height = strtod(skip_space_and_comments(at), &at);
    double maxval = strtod(skip_space_and_comments(at), &at);
    /* Carriage returns make the header's end a matter of judgement, which is the daemon's. */
    if (!isspace((unsigned char)*at) || memchr(header, '\r', at + 1 - header))
        return false;
    int sample_bytes = kind == 'f' || kind == 'F' ? 4 : maxval > 255 ? 2 : 1;
    int channels = kind == '6' || kind == 'F' ? 3 : 1;
    return (double)(at + 1 - header) + width * height * channels * sample_bytes == (double)size;
}

bool fs_is_one_jpeg(const uint8_t *bytes, size_t size)
{
    if (size < 2 || bytes[0] != 0xFF || bytes[1] != 0xD8)
        return false;
    /* Thumbnails lie in the segments before the scan, and coded data never holds a marker. */
    for (size_t at = 2; at + 4 <= size && bytes[at] == 0xFF; at += 2 + (bytes[at + 2] << 8 | bytes[at + 3])) {
        if (bytes[at + 1] == START_OF_SCAN) {
            const uint8_t *end = memmem(bytes + at, size - at, "\xFF\xD9", 2);
            return end == bytes + size - 2 && !memmem(bytes + at, size - at, "\xFF\xD8", 2);
        }
        if (bytes[at + 1] == 0xFF || (bytes[at + 1] >= 0xD0 && bytes[at + 1] <= 0xD9))
            break;
    }
    return false;
}
