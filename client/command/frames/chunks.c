#include "client/command/frames/chunks.h"

#include "decode/bslz4/layout.h"

#include <inttypes.h>
#include <stdarg.h>

static FS_PRINTF(2) bool fail(struct fs_chunk_scan *scan, const char *format, ...)
{
    int used = sprintf(scan->fault, "chunk %" PRIu64 " ", scan->chunks + 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scan->fault + used, sizeof scan->fault - used, format, arguments);
    va_end(arguments);
    return false;
}

static bool fail_size(struct fs_chunk_scan *scan, uint64_t bytes)
{
    const struct fs_raw *raw = scan->raw;
    if (bytes > 4 * (uint64_t)FS_MAX_SIDE * FS_MAX_SIDE)
        return fail(scan, "doesn't start with the 12-byte header of bitshuffle-LZ4");
    return fail(scan,
                "holds %" PRIu64 " bytes, or %.4g a pixel, and %ux%u %s takes %" PRIu64
                "; give the --size and --format that fit",
                bytes, (double)bytes / raw->size.width / raw->size.height, raw->size.width, raw->size.height,
                raw->format, raw->frame_bytes);
}

/* Moves past the blocks whose lengths are there. True if the whole chunk is. */
static bool walk(struct fs_chunk_scan *scan, const uint8_t *bytes, size_t size)
{
    if (size < FS_BSLZ4_HEADER_BYTES)
        return false;
    const struct fs_raw *raw = scan->raw;
    struct fs_bslz4_header header = fs_bslz4_header(bytes);
    if (header.pixel_bytes != raw->frame_bytes)
        return fail_size(scan, header.pixel_bytes);
    struct fs_bslz4_layout layout;
    if (!fs_bslz4_lay_out(header, raw->frame_bytes / raw->size.width / raw->size.height, &layout))
        return fail(scan, "is damaged: its blocks of %" PRIu32 " bytes hold no multiple of 8 samples",
                    header.block_bytes);

    scan->next = FS_MAX(scan->next, FS_BSLZ4_HEADER_BYTES);
    for (; scan->blocks < layout.blocks; scan->blocks++) {
        if (size < scan->next + FS_BSLZ4_LENGTH_BYTES)
            return false;
        uint32_t length = fs_bslz4_word(bytes + scan->next);
        if (!length || length > fs_bslz4_most_packed(FS_MIN(layout.block_bytes, INT32_MAX)))
            return fail(scan, "is damaged: block %" PRIu64 " can't have %" PRIu32 " bytes", scan->blocks + 1,
                        length);
        scan->next += FS_BSLZ4_LENGTH_BYTES + (uint64_t)length;
    }
    scan->length = scan->next + layout.plain_bytes;
    return size >= scan->length;
}

bool fs_chunk_find(struct fs_chunk_scan *scan, const uint8_t *bytes, size_t size, bool ended)
{
    if (walk(scan, bytes, size)) {
        scan->chunks++;
        scan->blocks = scan->next = 0;
        return true;
    }
    return ended && size && !*scan->fault && fail(scan, "is cut short after %zu bytes", size);
}

void fs_chunk_header(const struct fs_chunk_scan *scan, struct fs_whole number, char line[FS_HEADER_BYTES])
{
    char more[96];
    int used = sprintf(more, ",\"compression\":\"bslz4\",\"size\":%" PRIu64, scan->length);
    if (number.given)
        sprintf(more + used, ",\"number\":%" PRIu64, number.value + scan->chunks - 1);
    fs_raw_header(scan->raw, more, line);
}
