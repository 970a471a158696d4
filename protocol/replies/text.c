#include "protocol/replies/text.h"

#include "protocol/replies/digits.h"
#include "protocol/utf8.h"

#include <stdio.h>

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

static char *write_text(char *at, const char *text, bool quoted)
{
    const uint8_t *from = (const uint8_t *)text, *end = from + strlen(text);
    while (from < end) {
        size_t length = is_plain(*from) ? 1 : fs_utf8_length(from, end - from);
        bool c1_control = length == 2 && from[0] == 0xc2 && from[1] < 0xa0;
        if (length == 0) {
            at = stpcpy(at, "\\ufffd");
            length = 1;
        } else if (*from < ' ' || *from == 0x7f || c1_control) {
            at += sprintf(at, "\\u%04x", from[length - 1]);
        } else {
            if (quoted && (*from == '"' || *from == '\\'))
                *at++ = '\\';
            at = mempcpy(at, from, length);
        }
        from += length;
    }
    return at;
}

char *fs_write_escaped(char *at, const char *text)
{
    return write_text(at, text, false);
}

char *fs_write_string(char *at, const char *text)
{
    *at++ = '"';
    at = write_text(at, text, true);
    *at++ = '"';
    return at;
}

size_t fs_string_bound(const char *text)
{
    size_t bound = 2;
    for (; *text; text++)
        bound += is_plain(*text) ? 1 : FS_ESCAPED_BYTES(1);
    return bound;
}

static char *write_triple(char *at, uint32_t triple)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int shift = 18; shift >= 0; shift -= 6)
        *at++ = alphabet[triple >> shift & 63];
    return at;
}

char *fs_write_base64(char *at, const uint8_t *bytes, size_t count)
{
    for (; count >= 3; count -= 3, bytes += 3)
        at = write_triple(at, bytes[0] << 16 | bytes[1] << 8 | bytes[2]);
    if (count) {
        at = write_triple(at, bytes[0] << 16 | (count == 2 ? bytes[1] << 8 : 0));
        memset(at - (3 - count), '=', 3 - count);
    }
    return at;
}

char *fs_write_time(char *at, uint64_t microseconds)
{
    at = fs_write_whole(at, microseconds / 1000000);
    *at++ = '.';
    uint64_t digits = fs_eight_digits(microseconds % 1000000) >> 16;
    memcpy(at, &digits, sizeof digits);
    return at + 6;
}
