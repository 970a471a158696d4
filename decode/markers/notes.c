#include "decode/markers/notes.h"

#include "decode/markers/marker.h"

#define FIELD_BYTES 12
#define ENTRIES_TAG 0xB002
#define ENTRY_BYTES 16

/* The top byte of an entry's type. */
enum picture_class { UNTYPED = 0, VIEW = 2, PRIMARY = 3 };

/* The index is laid out as a TIFF file. */
struct tiff {
    const uint8_t *data;
    size_t bytes;
    bool big_endian;
};

/* 0 past the end. */
static uint64_t number_at(const struct tiff *tiff, uint64_t at, unsigned bytes)
{
    uint64_t number = 0;
    for (unsigned i = 0; i < bytes && at + bytes <= tiff->bytes; i++)
        number = number << 8 | tiff->data[at + (tiff->big_endian ? i : bytes - 1 - i)];
    return number;
}

static void read_entries(struct fs_jpeg_notes *notes, const struct tiff *tiff, uint64_t field,
                         uint64_t offset)
{
    uint64_t first = number_at(tiff, field + 8, 4);
    uint64_t end = FS_MIN(first + number_at(tiff, field + 4, 4), tiff->bytes);
    notes->has_index = true;
    for (uint64_t entry = first + ENTRY_BYTES; entry + ENTRY_BYTES <= end; entry += ENTRY_BYTES) {
        uint8_t class = number_at(tiff, entry, 4) >> 16;
        if (class != VIEW && class != PRIMARY && notes->preview_count < FS_MAX_PREVIEWS)
            notes->previews[notes->preview_count++] =
                (struct fs_preview){.offset = offset + number_at(tiff, entry + 8, 4),
                                    .bytes = number_at(tiff, entry + 4, 4),
                                    .untyped = class == UNTYPED};
    }
}

static void read_index(struct fs_jpeg_notes *notes, const uint8_t *data, size_t bytes, uint64_t offset)
{
    struct tiff tiff = {data, bytes, .big_endian = bytes && *data == 'M'};
    uint64_t directory = number_at(&tiff, 4, 4);
    uint64_t end = FS_MIN(directory + 2 + FIELD_BYTES * number_at(&tiff, directory, 2), bytes);
    for (uint64_t field = directory + 2; field < end && !notes->has_index; field += FIELD_BYTES)
        if (number_at(&tiff, field, 2) == ENTRIES_TAG)
            read_entries(notes, &tiff, field, offset);
}

/* More must follow the text. */
static bool begins(const uint8_t *body, size_t bytes, const char *text)
{
    size_t same = 0;
    while (same < bytes && text[same] && body[same] == (uint8_t)text[same])
        same++;
    return same < bytes && !text[same];
}

/* In the words of ISO 21496-1, or in Adobe's or Apple's XMP. */
static bool mentions_gain_map(const uint8_t *body, size_t bytes)
{
    if (!begins(body, bytes, "http://ns.adobe.com/xap/"))
        return begins(body, bytes, "urn:iso:std:iso:ts:21496");
    for (size_t at = 0; at < bytes; at++)
        if (begins(body + at, bytes - at, "/hdr-gain-map/") || begins(body + at, bytes - at, "/HDRGainMap/"))
            return true;
    return false;
}

bool fs_jpeg_worth_noting(uint8_t marker)
{
    return starts_frame(marker) || marker == EXIF_OR_XMP || marker == MPF_OR_GAIN_MAP;
}

void fs_jpeg_note(struct fs_jpeg_notes *notes, uint8_t marker, const uint8_t *body, size_t bytes,
                  uint64_t offset)
{
    if (starts_frame(marker))
        notes->shape = number_at(&(struct tiff){body, bytes, .big_endian = true}, 1, 5);
    else if (marker == MPF_OR_GAIN_MAP && begins(body, bytes, "MPF"))
        read_index(notes, body + sizeof "MPF", bytes - sizeof "MPF", offset + sizeof "MPF");
    else
        notes->mentions_gain_map |= mentions_gain_map(body, bytes);
}
