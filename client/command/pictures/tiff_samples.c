#include "client/command/pictures/tiff_samples.h"

#include <stdlib.h>
#include <string.h>

/* A strip or a tile. */
struct piece {
    uint64_t width, height, row_bytes;
    unsigned channels; /* stored side by side in it */
    uint64_t x, y, plane;
    uint8_t *bytes;
};

/* libtiff has put samples of 24 bits in the host's byte order. Others are packed from the highest bit down.
 */
static uint32_t unpack(const uint8_t *row, uint64_t index, unsigned bits, bool is_signed)
{
    uint64_t first = index * bits, end = first + bits, value = 0;
    if (bits == 24)
        memcpy(&value, row + first / 8, 3);
    else
        for (uint64_t byte = first / 8; byte * 8 < end; byte++)
            value = value << 8 | row[byte];
    value = value >> (-end % 8) << (64 - bits);
    return is_signed ? (uint32_t)((int64_t)value >> (64 - bits)) : (uint32_t)(value >> (64 - bits));
}

/* The sizes are spelled out, so that each is one move. */
static void copy_item(uint8_t *to, const void *from, unsigned bytes)
{
    if (bytes == 1)
        memcpy(to, from, 1);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, 8);
}

static void place_row(const struct fs_tiff_page *page, const struct piece *piece, const uint8_t *row,
                      uint8_t *to)
{
    const struct fs_picture picture = page->picture;
    uint64_t width = FS_MIN(piece->width, picture.width - piece->x);
    unsigned bits = page->bits, bytes = picture.item_bytes, stored = piece->channels;
    bool packed = bits != 8 * bytes;
    if (!packed && stored == picture.channels) {
        memcpy(to, row, width * stored * bytes);
        return;
    }
    for (unsigned channel = 0; channel < FS_MIN(stored, picture.channels); channel++) {
        uint8_t *at = to + (piece->plane + channel) * bytes;
        for (uint64_t i = channel; i < width * stored; i += stored, at += (size_t)picture.channels * bytes) {
            uint64_t value = packed ? unpack(row, i, bits, picture.kind == 'i') : 0;
            copy_item(at, packed ? (const void *)&value : row + i * bytes, bytes);
        }
    }
}

static struct piece describe_pieces(const struct fs_tiff *tiff, const struct fs_tiff_page *page, bool tiled)
{
    const struct fs_picture *picture = &page->picture;
    struct piece piece = {.width = tiled ? fs_tiff_long(tiff, TIFFTAG_TILEWIDTH) : picture->width,
                          .height = tiled ? fs_tiff_long(tiff, TIFFTAG_TILELENGTH)
                                          : FS_MIN(fs_tiff_long(tiff, TIFFTAG_ROWSPERSTRIP), picture->height),
                          .channels = page->planar ? 1 : page->stored_channels};
    piece.row_bytes = (piece.width * piece.channels * page->bits + 7) / 8;
    if (!piece.row_bytes || !piece.height || piece.height > FS_MOST_PICTURE_BYTES / piece.row_bytes)
        fs_refuse("the TIFF's strips or tiles are empty, or take over 2 GiB each");
    return piece;
}

struct fs_picture fs_tiff_read_samples(const struct fs_tiff *tiff, const struct fs_tiff_page *page)
{
    struct fs_picture picture = page->picture;
    fs_picture_allocate(&picture);
    bool tiled = LIBTIFF(TIFFIsTiled)(tiff->handle);
    __typeof__(&TIFFReadEncodedTile) decode =
        tiled ? LIBTIFF(TIFFReadEncodedTile) : LIBTIFF(TIFFReadEncodedStrip);
    __typeof__(&TIFFGetStrileByteCount) stored_bytes = LIBTIFF(TIFFGetStrileByteCount);
    bool compressed = fs_tiff_short(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
    struct piece piece = describe_pieces(tiff, page, tiled);
    uint64_t pixel_bytes = (uint64_t)picture.channels * picture.item_bytes,
             row_bytes = picture.width * pixel_bytes;
    bool in_place = !tiled && piece.channels == picture.channels && page->bits == 8 * picture.item_bytes;
    piece.bytes = in_place ? NULL : fs_need(malloc(piece.height * piece.row_bytes));

    fs_tiff_set_strict(true);
    for (uint32_t number = 0; piece.plane < (page->planar ? picture.channels : 1); piece.plane++) {
        for (piece.y = 0; piece.y < picture.height; piece.y += piece.height) {
            uint64_t rows = FS_MIN(piece.height, picture.height - piece.y);
            tmsize_t size = (tmsize_t)((tiled ? piece.height : rows) * piece.row_bytes);
            for (piece.x = 0; piece.x < picture.width; piece.x += piece.width, number++) {
                /* libtiff would read whatever lies there. */
                if (stored_bytes(tiff->handle, number) < (compressed ? 1 : (uint64_t)size))
                    fs_refuse("the TIFF is sparse, cut short or damaged: a strip or tile lacks its bytes");
                uint8_t *corner = picture.samples + piece.y * row_bytes + piece.x * pixel_bytes;
                fs_tiff_check(decode(tiff->handle, number, in_place ? corner : piece.bytes, size) == size);
                for (uint64_t y = 0; y < rows && !in_place; y++)
                    place_row(page, &piece, piece.bytes + y * piece.row_bytes, corner + y * row_bytes);
            }
        }
    }
    fs_tiff_set_strict(false);
    free(piece.bytes);
    return picture;
}
