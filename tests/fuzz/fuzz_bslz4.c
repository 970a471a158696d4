/* The host's decoder of chunks stays inside its buffers, and the card's LZ4 accepts only what liblz4 does.
 * The input is a chunk of one row, and then a byte that chooses the format. */
#include "decode/bslz4/bslz4.h"
#include "tests/fuzz/target.h"
#include "tests/unit/bslz4/warp_lz4.h"

#include <stdlib.h>

static void decode_blocks(const uint8_t *chunk, size_t size, const struct fs_bslz4_layout *layout)
{
    size_t at = FS_BSLZ4_HEADER_BYTES;
    for (uint32_t block = 0; block < layout->blocks && size - at >= FS_BSLZ4_LENGTH_BYTES; block++) {
        uint32_t length = fs_bslz4_word(chunk + at) & UINT16_MAX;
        at += FS_BSLZ4_LENGTH_BYTES;
        length = FS_MIN(length, size - at);
        decode_both_ways(chunk + at, length, fs_bslz4_block_bytes(layout, block), size % 4);
        at += length;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"gray8", "gray16", "gray32s"};
    if (size <= FS_BSLZ4_HEADER_BYTES)
        return 0;
    unsigned format = data[--size] % FS_COUNT(formats);
    uint32_t width = (fs_bslz4_header(data).pixel_bytes >> format) & FS_MAX_SIDE;
    struct fs_frame frame;
    struct fs_bslz4_shape shape;
    struct fs_error error;
    fs_frame_init(&frame, formats[format], FS_MAX(width, 1), 1);
    if (!fs_bslz4_probe(data, size, &frame, &shape, &error))
        return 0;
    uint8_t *pixels = malloc(fs_frame_bytes(&frame));
    if (pixels)
        fs_bslz4_decode(data, size, &shape, pixels, &error);
    free(pixels);
    decode_blocks(data, size, &shape.layout);
    return 0;
}
