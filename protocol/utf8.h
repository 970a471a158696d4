#pragma once

#include "stats/util.h"

/* The length of the character that `text` starts with, or 0 if that isn't UTF-8. */
static inline size_t fs_utf8_length(const uint8_t *text, size_t available)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0xC0 || text[0] > 0xF4)
        return text[0] < 0x80;
    size_t bytes = 2 + (text[0] >= 0xE0) + (text[0] >= 0xF0);
    uint32_t point = text[0] & 0x7F >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if (i == available || text[i] >> 6 != 2)
            return 0;
        point = point << 6 | (text[i] & 0x3F);
    }
    return point >= least[bytes] && point <= 0x10FFFF && point >> 11 != 0xD800 >> 11 ? bytes : 0;
}
