#include "decode/bslz4/bslz4.h"

#include "decode/bslz4/unshuffle.h"

#include <inttypes.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>

#define DAMAGED "the bslz4 chunk is damaged: "
#define BEST_RATIO 255 /* of LZ4 */

/* A block as it was sent, and its bit planes. */
static uint64_t decoder_bytes(const struct fs_bslz4_layout *layout)
{
    return (uint64_t)layout->block_bytes + fs_bslz4_most_packed(layout->block_bytes);
}

/* The factors are nanoseconds, fitted on blank frames, diffraction patterns and noise. */
static uint64_t cost(const struct fs_bslz4_layout *layout, uint64_t bytes)
{
    return 500 + layout->blocks * (uint64_t)200 + layout->shuffled_bytes / 7 + bytes / 4;
}

bool fs_bslz4_probe(const uint8_t *chunk, size_t bytes, const struct fs_frame *frame,
                    struct fs_bslz4_shape *shape, struct fs_error *error)
{
    unsigned sample_bytes = fs_bslz4_sample_bytes(&frame->format);
    if (!sample_bytes)
        return fs_fail(error, FS_BAD_FRAME, "a bslz4 chunk holds one channel of 1, 2 or 4 bytes a sample");
    if (bytes < FS_BSLZ4_HEADER_BYTES)
        return fs_fail(error, FS_BAD_FRAME, DAMAGED "its %zu bytes don't hold the header of %d", bytes,
                       FS_BSLZ4_HEADER_BYTES);

    uint64_t needed = (uint64_t)frame->width * frame->height * sample_bytes;
    struct fs_bslz4_header header = fs_bslz4_header(chunk);
    if (header.pixel_bytes != needed)
        return fs_fail(error, FS_BAD_FRAME,
                       "the bslz4 chunk's header says that it holds %" PRIu64 " bytes, but %" PRIu32
                       "x%" PRIu32 " of this format needs %" PRIu64,
                       header.pixel_bytes, frame->width, frame->height, needed);

    struct fs_bslz4_layout *layout = &shape->layout;
    if (!fs_bslz4_lay_out(header, sample_bytes, layout))
        return fs_fail(error, FS_BAD_FRAME,
                       DAMAGED "its block size of %" PRIu32 " bytes is no multiple of 8 samples",
                       header.block_bytes);
    if (layout->block_bytes > LZ4_MAX_INPUT_SIZE)
        return fs_fail(error, FS_BAD_FRAME, DAMAGED "LZ4 has no blocks of %" PRIu32 " bytes",
                       header.block_bytes);
    /* So that a few bytes can't claim much memory. */
    if (bytes < FS_BSLZ4_HEADER_BYTES + (uint64_t)layout->blocks * FS_BSLZ4_LENGTH_BYTES +
                    layout->shuffled_bytes / BEST_RATIO + layout->plain_bytes)
        return fs_fail(error, FS_BAD_FRAME, DAMAGED "it is cut short, as %zu bytes can't hold %" PRIu64,
                       bytes, needed);
    shape->decoder_bytes = decoder_bytes(layout);
    shape->cost = cost(layout, bytes);
    return true;
}

static bool refuse_block(const struct fs_bslz4_layout *layout, uint32_t block, const char *cause,
                         struct fs_error *error)
{
    return fs_fail(error, FS_BAD_FRAME, DAMAGED "block %" PRIu32 " of %" PRIu32 " %s", block + 1,
                   layout->blocks, cause);
}

static bool decode(const uint8_t *chunk, size_t bytes, const struct fs_bslz4_layout *layout, uint8_t *planes,
                   uint8_t *pixels, struct fs_error *error)
{
    fs_unshuffler *unshuffle = fs_best_unshuffler();
    uint8_t *packed = planes + layout->block_bytes;
    size_t at = FS_BSLZ4_HEADER_BYTES;
    for (uint32_t block = 0; block < layout->blocks; block++) {
        if (bytes - at < FS_BSLZ4_LENGTH_BYTES)
            return refuse_block(layout, block, "is missing", error);
        uint32_t length = fs_bslz4_word(chunk + at), wanted = fs_bslz4_block_bytes(layout, block);
        at += FS_BSLZ4_LENGTH_BYTES;
        if (length > fs_bslz4_most_packed(wanted))
            return refuse_block(layout, block, "has an impossible length", error);
        if (length > bytes - at)
            return refuse_block(layout, block, "is cut short", error);
        /* liblz4 promises nothing about input that changes. */
        memcpy(packed, chunk + at, length);
        at += length;
        int got = LZ4_decompress_safe((const char *)packed, (char *)planes, (int)length, (int)wanted);
        if (got != (int)wanted)
            return refuse_block(layout, block, got < 0 ? "is not LZ4, or too long" : "has too few samples",
                                error);
        unshuffle(planes, wanted, layout->sample_bytes, pixels);
        pixels += wanted;
    }
    if (bytes - at != layout->plain_bytes)
        return fs_fail(error, FS_BAD_FRAME, DAMAGED "%zu bytes follow its last block, instead of %" PRIu32,
                       bytes - at, layout->plain_bytes);
    memcpy(pixels, chunk + at, layout->plain_bytes);
    return true;
}

bool fs_bslz4_decode(const uint8_t *chunk, size_t bytes, const struct fs_bslz4_shape *shape, uint8_t *pixels,
                     struct fs_error *error)
{
    uint8_t *planes = malloc(shape->decoder_bytes);
    if (!planes)
        return fs_fail(error, FS_INTERNAL, "the daemon has no memory left to decode the bslz4 chunk");
    bool ok = decode(chunk, bytes, &shape->layout, planes, pixels, error);
    free(planes);
    return ok;
}
