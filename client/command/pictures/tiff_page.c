#include "client/command/pictures/tiff_page.h"

#include <string.h>

#define RAW_REMEDY "LibRaw's unprocessed_raw writes its mosaic as a PGM, with the same values"

enum { PHOTOMETRIC_LINEAR_RAW = 34892 };

const char *fs_tiff_description(const struct fs_tiff *tiff)
{
    const char *text = NULL;
    LIBTIFF(TIFFGetField)(tiff->handle, TIFFTAG_IMAGEDESCRIPTION, &text);
    return text ? text : "";
}

bool fs_tiff_is_from_imagej(const struct fs_tiff *tiff)
{
    return strncmp(fs_tiff_description(tiff), "ImageJ=", strlen("ImageJ=")) == 0;
}

static void check_compression(const struct fs_tiff *tiff, bool camera_raw)
{
    uint16_t scheme = fs_tiff_short(tiff, TIFFTAG_COMPRESSION);
    bool known = LIBTIFF(TIFFIsCODECConfigured)(scheme);
    if (camera_raw && (scheme == COMPRESSION_JPEG || !known))
        fs_refuse("it is a DNG or another camera's raw file with %s, which libtiff can't decode; " RAW_REMEDY,
                  known ? "lossless JPEG" : "its own compression");
    if (scheme == COMPRESSION_OJPEG)
        fs_refuse("the TIFF has old-style JPEG, as the preview in a camera's raw file does; if it is "
                  "one, " RAW_REMEDY);
    if (!known)
        fs_refuse(
            "the TIFF has compression %u, which this libtiff can't decode; save it uncompressed, or with "
            "Deflate or LZW",
            scheme);
}

static void describe_samples(const struct fs_tiff *tiff, struct fs_tiff_page *page)
{
    unsigned format = fs_tiff_short(tiff, TIFFTAG_SAMPLEFORMAT), bits = page->bits;
    struct fs_picture *picture = &page->picture;
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        fs_refuse("the TIFF's samples are complex numbers; save their magnitudes, or one part");
    picture->kind = format == SAMPLEFORMAT_IEEEFP ? 'f' : format == SAMPLEFORMAT_INT ? 'i' : 'u';
    picture->item_bytes = bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
    bool whole_items = bits == 8 * picture->item_bytes;
    if (picture->kind == 'f' ? !whole_items || bits == 8 : !whole_items && (!bits || bits > 32))
        fs_refuse("the TIFF's samples are %s of %u bits; save them with 32 or 64",
                  picture->kind == 'f' ? "floats" : "integers", bits);
    if (!whole_items)
        picture->full_scale = ((uint64_t)1 << (bits - (picture->kind == 'i'))) - 1;
}

/* ImageJ's palettes only colour the display, and a ramp of greys changes nothing. */
static void check_palette(const struct fs_tiff *tiff, unsigned bits)
{
    const uint16_t *red, *green, *blue;
    bool ramp = bits <= 16 && LIBTIFF(TIFFGetField)(tiff->handle, TIFFTAG_COLORMAP, &red, &green, &blue);
    for (unsigned i = 0; ramp && i < 1U << bits; i++)
        ramp = red[i] == green[i] && red[i] == blue[i] && (unsigned)red[i] >> (16 - bits) == i;
    if (!ramp && !fs_tiff_is_from_imagej(tiff))
        fs_refuse(
            "the TIFF has a palette, and either its colours or its indices could be meant; for the colours, "
            "run tiff2rgba FILE OUT, and for the indices, tiffset -s 262 1 on a copy");
}

/* A DNG's pattern starts at the corner of its active area. Larger patterns are measured as one plane. */
static const char *find_bayer(const struct fs_tiff *tiff)
{
    static const char *const patterns[] = {"rggb", "bggr", "grbg", "gbrg"};
    const uint16_t *sides;
    const uint8_t *colours;
    const uint32_t *area;
    if (fs_tiff_list(tiff, TIFFTAG_CFAREPEATPATTERNDIM, &sides) != 2 || sides[0] != 2 || sides[1] != 2 ||
        fs_tiff_list(tiff, TIFFTAG_CFAPATTERN, &colours) != 4)
        return NULL;
    unsigned phase = fs_tiff_list(tiff, TIFFTAG_ACTIVEAREA, &area) == 4 ? area[0] % 2 * 2 + area[1] % 2 : 0;
    char name[5] = "";
    for (unsigned i = 0; i < 4; i++)
        name[i ^ phase] = "rgb?"[FS_MIN(colours[i], 3)];
    for (size_t i = 0; i < FS_COUNT(patterns); i++)
        if (strcmp(name, patterns[i]) == 0)
            return patterns[i];
    return NULL;
}

/* With a table to linearise them, the white level is not one of the stored values. */
static void apply_white_level(const struct fs_tiff *tiff, struct fs_picture *picture)
{
    const uint32_t *levels;
    const uint16_t *table;
    if (picture->kind != 'f' && fs_tiff_list(tiff, TIFFTAG_WHITELEVEL, &levels) && levels[0] &&
        !fs_tiff_list(tiff, TIFFTAG_LINEARIZATIONTABLE, &table))
        picture->full_scale = levels[0];
}

static unsigned count_colours(const struct fs_tiff *tiff, const struct fs_tiff_page *page,
                              unsigned photometric)
{
    switch (photometric) {
    case PHOTOMETRIC_PALETTE:
        check_palette(tiff, page->bits);
        return 1;
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_CFA:
        return 1;
    case PHOTOMETRIC_RGB:
        return 3;
    case PHOTOMETRIC_LINEAR_RAW:
        return page->stored_channels < 3 ? 1 : 3;
    case PHOTOMETRIC_YCBCR:
        if (fs_tiff_short(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_JPEG || page->planar)
            fs_refuse("the TIFF's colours are YCbCr; tiff2rgba FILE OUT converts them to RGB");
        fs_tiff_check(LIBTIFF(TIFFSetField)(tiff->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB));
        return 3;
    default:
        fs_refuse("the TIFF's colours are %s (photometric interpretation %u); save it as grey or RGB",
                  photometric == PHOTOMETRIC_SEPARATED                                     ? "CMYK"
                  : photometric >= PHOTOMETRIC_CIELAB && photometric <= PHOTOMETRIC_ITULAB ? "Lab"
                                                                                           : "of a rare kind",
                  photometric);
    }
}

/* Alpha is ignored, as is a fourth sample after RGB. Any other would be data that is lost. */
static void check_channels(const struct fs_tiff *tiff, const struct fs_tiff_page *page)
{
    const uint16_t *extra;
    bool alpha = fs_tiff_list(tiff, TIFFTAG_EXTRASAMPLES, &extra) == 1 && *extra != EXTRASAMPLE_UNSPECIFIED;
    unsigned colours = page->picture.channels;
    if (page->stored_channels != colours &&
        (page->stored_channels != colours + 1 || (colours == 1 && !alpha)))
        fs_refuse(
            "the TIFF has %u channels that are not grey or RGB with alpha; save each as a page of its own",
            page->stored_channels);
}

struct fs_tiff_page fs_tiff_describe(const struct fs_tiff *tiff)
{
    struct fs_tiff_page page = {.picture = {.width = fs_tiff_long(tiff, TIFFTAG_IMAGEWIDTH),
                                            .height = fs_tiff_long(tiff, TIFFTAG_IMAGELENGTH)},
                                .bits = fs_tiff_short(tiff, TIFFTAG_BITSPERSAMPLE),
                                .stored_channels = fs_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL),
                                .planar = fs_tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
    unsigned photometric = fs_tiff_short(tiff, TIFFTAG_PHOTOMETRIC);
    bool camera_raw = photometric == PHOTOMETRIC_CFA || photometric == PHOTOMETRIC_LINEAR_RAW;
    check_compression(tiff, camera_raw);
    if (fs_tiff_long(tiff, TIFFTAG_IMAGEDEPTH) > 1)
        fs_refuse("the TIFF's page is a volume; save each slice as a page of its own");
    describe_samples(tiff, &page);
    page.picture.channels = count_colours(tiff, &page, photometric);
    check_channels(tiff, &page);
    if (photometric == PHOTOMETRIC_CFA)
        page.picture.bayer = find_bayer(tiff);
    if (camera_raw)
        apply_white_level(tiff, &page.picture);
    return page;
}
