#include "protocol/replies/line_keys.h"

#include <string.h>

#define NAME(id, name) [FS_LINE_##id] = #name,
static const char *const own_names[FS_LINE_KEYS] = {FS_OWN_LINE_KEYS(NAME)};

enum fs_line_key fs_line_key_find(const char *name, size_t bytes)
{
    enum fs_line_key key = 0;
    for (; key < FS_LINE_KEYS; key++) {
        const char *known = key <= FS_LINE_LAST_STATISTIC ? fs_statistics[key].name : own_names[key];
        if (strncmp(known, name, bytes) == 0 && !known[bytes])
            break;
    }
    return key;
}

static const char *closing_quote(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at;
}

/* Between two strings, braces stand only among the punctuation right before the second. */
static int depth_change(const char *quote, const char *start)
{
    int change = 0;
    while (quote > start && strchr("{}[],", *--quote))
        change += (*quote == '{') - (*quote == '}');
    return change;
}

void fs_line_index(struct fs_line_index *index, const char *line, size_t bytes)
{
    const char *end = line + bytes - strlen("}\n");
    int depth = 0;
    index->count = 0;
    for (const char *at = line, *quote; (quote = memchr(at, '"', end - at));) {
        depth += depth_change(quote, at);
        at = closing_quote(quote) + 1;
        if (depth != 1 || *at != ':' || index->count == FS_LINE_KEYS)
            continue;
        if (index->count)
            index->ends[index->count - 1] = quote - 1 - line;
        index->keys[index->count] = fs_line_key_find(quote + 1, at - quote - 2);
        index->ends[index->count++] = end - line;
    }
}

/* The parts are the members, and then the rest of the line. One that isn't picked has no bytes. */
static size_t find_part(const struct fs_picked_line *line, uint32_t part, size_t *start)
{
    const struct fs_line_index *index = line->index;
    *start = part ? index->ends[part - 1] : 0;
    if (!index || part == index->count)
        return line->bytes - *start;
    return line->keys & 1ULL << index->keys[part] ? index->ends[part] - *start : 0;
}

size_t fs_picked_bytes(const struct fs_picked_line *line)
{
    size_t bytes = 0, start;
    for (uint32_t part = 0; part <= (line->index ? line->index->count : 0); part++)
        bytes += find_part(line, part, &start);
    return bytes;
}

char *fs_picked_copy(const struct fs_picked_line *line, size_t offset, size_t bytes, char *to)
{
    for (uint32_t part = 0; bytes; part++) {
        size_t start, length = find_part(line, part, &start);
        size_t skipped = FS_MIN(offset, length), copied = FS_MIN(bytes, length - skipped);
        to = mempcpy(to, line->text + start + skipped, copied);
        offset -= skipped;
        bytes -= copied;
    }
    return to;
}
