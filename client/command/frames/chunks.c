#include "client/command/frames/chunks.h"

#include "decode/bslz4/layout.h"

#include <inttypes.h>
#include <stdarg.h>

enum { GROUP = 8 }; /* blocks hold a multiple of so many samples */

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
    uint64_t total = (uint64_t)fs_bslz4_word(bytes) << 32 | fs_bslz4_word(bytes + 4);
    if (total != raw->frame_bytes)
        return fail_size(scan, total);
    uint64_t group_bytes = GROUP * total / raw->size.width / raw->size.height;
    uint64_t block_bytes = fs_bslz4_word(bytes + 8), plain_bytes = total % group_bytes;
    block_bytes = block_bytes ? block_bytes : FS_BSLZ4_DEFAULT_BLOCK_BYTES;
    if (block_bytes % group_bytes)
        return fail(scan, "is damaged: its blocks of %" PRIu64 " bytes hold no multiple of 8 samples",
                    block_bytes);

    scan->next = FS_MAX(scan->next, FS_BSLZ4_HEADER_BYTES);
    for (; scan->blocks * block_bytes < total - plain_bytes; scan->blocks++) {
        if (size < scan->next + FS_BSLZ4_LENGTH_BYTES)
            return false;
        uint32_t length = fs_bslz4_word(bytes + scan->next);
        if (!length || length > fs_bslz4_most_packed(FS_MIN(FS_MIN(block_bytes, total), INT32_MAX)))
            return fail(scan, "is damaged: block %" PRIu64 " can't have %" PRIu32 " bytes", scan->blocks + 1,
                        length);
        scan->next += FS_BSLZ4_LENGTH_BYTES + (uint64_t)length;
    }
    scan->length = scan->next + plain_bytes;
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
