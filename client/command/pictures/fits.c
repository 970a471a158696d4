/* The planes of a FITS file's images, in their stored row order. cfitsio gets the file as memory and never
 * sees its name, in which it would find filters, outputs and URLs. */
#include "client/command/pictures/library.h"
#include "client/command/pictures/readers.h"

#include <fitsio.h>
#include <math.h>
#include <string.h>

#define LIBRARY_NAME(version) "libcfitsio.so." FS_SPELLED(version)
#define CFITSIO(function) FS_LOADED(fs_fits_library, function)

const char fs_fits_library[] = LIBRARY_NAME(CFITSIO_SONAME);

enum { BLOCK_BYTES = 2880, MOST_AXES = 6, MOST_MAPPED = 4 << 20 };

struct file {
    fitsfile *fits;
    struct fs_mapping mapping;
    struct fs_source *source;
    uint64_t start; /* in the source */
    struct fs_picture_output *output;
    unsigned images;
    uint64_t mapped;       /* about so many bytes of the mapping are in memory */
    char name[FLEN_VALUE]; /* of the latest */
};

struct image {
    int bitpix, axes;
    long sides[MOST_AXES];
    LONGLONG data_start, data_end;
    bool compressed;
};

/* What cfitsio is asked to give. */
struct type {
    int bitpix;
    double zero;
    int code;
    char kind;
    unsigned bytes;
};

static void check(int status)
{
    if (!status)
        return;
    char summary[FLEN_STATUS], detail[FLEN_ERRMSG] = "";
    CFITSIO(fits_get_errstatus)(status, summary);
    CFITSIO(fits_read_errmsg)(detail);
    if (status == END_OF_FILE)
        fs_refuse("the FITS file is cut short");
    fs_refuse("the FITS file is damaged, or of a kind that cfitsio can't read: %s%s%s", summary,
              *detail ? ": " : "", detail);
}

/* False if the header has no such value. */
static bool read_key(fitsfile *fits, const char *key, int type, void *value)
{
    int status = 0;
    CFITSIO(fits_read_key)(fits, type, key, value, NULL, &status);
    if (status && status != KEY_NO_EXIST && status != VALUE_UNDEFINED)
        fs_refuse("the FITS header's %s is damaged", key);
    CFITSIO(fits_clear_errmsg)();
    return !status;
}

static bool has_blanks(fitsfile *fits, const struct image *image)
{
    char value[FLEN_VALUE];
    int column, status = 0;
    if (image->compressed)
        CFITSIO(fits_get_colnum)(fits, CASEINSEN, "ZBLANK", &column, &status);
    return (image->compressed && !status) || read_key(fits, "ZBLANK", TSTRING, value) ||
           read_key(fits, "BLANK", TSTRING, value);
}

/* Integers stay integers, unless they are scaled to fractions or BLANK needs NaN. */
static struct type choose_type(fitsfile *fits, const struct image *image)
{
    static const struct type doubles = {.code = TDOUBLE, 'f', 8}, words = {.code = TINT, 'i', 4};
    static const struct type unscaled[] = {
        {8, 0, TBYTE, 'u', 1},      {8, -0x1p7, TSBYTE, 'i', 1},
        {16, 0, TSHORT, 'i', 2},    {16, 0x1p15, TUSHORT, 'u', 2},
        {32, 0, TINT, 'i', 4},      {32, 0x1p31, TUINT, 'u', 4},
        {64, 0, TLONGLONG, 'i', 8}, {64, 0x1p63, TULONGLONG, 'u', 8},
        {-32, 0, TFLOAT, 'f', 4},
    };
    double scale = 1, zero = 0;
    read_key(fits, "BSCALE", TDOUBLE, &scale);
    read_key(fits, "BZERO", TDOUBLE, &zero);
    if (image->bitpix > 0 && has_blanks(fits, image))
        return doubles;
    for (size_t i = 0; i < FS_COUNT(unscaled); i++)
        if (scale == 1 && image->bitpix == unscaled[i].bitpix && zero == unscaled[i].zero)
            return unscaled[i];
    bool whole = image->bitpix > 0 && scale == floor(scale) && zero == floor(zero);
    return whole && ldexp(fabs(scale), image->bitpix) + fabs(zero) <= INT32_MAX ? words : doubles;
}

/* An instrument's extensions are its data, errors and flags, or its several chips. */
static void read_name(struct file *file)
{
    char name[FLEN_VALUE] = "";
    read_key(file->fits, "EXTNAME", TSTRING, name);
    for (char *at = name; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            *at = '?';
    if (strcmp(name, "COMPRESSED_IMAGE") == 0) /* given to one that had none */
        *name = '\0';
    if (file->images++ && file->output->options.for_reference && strcmp(name, file->name) != 0)
        fs_refuse(
            "its images \"%s\" and \"%s\" would be merged into one reference; take one out with cfitsio's "
            "imcopy 'FILE[NAME]' one.fits",
            file->name, name);
    memcpy(file->name, name, sizeof name);
}

static void read_plane(fitsfile *fits, const struct image *image, struct type type, long *first,
                       void *samples)
{
    /* With a value for undefined samples, cfitsio also changes infinities and tiny floats. */
    float blank_float = NAN;
    double blank_double = NAN;
    void *blank = type.kind != 'f' || (image->bitpix < 0 && !image->compressed) ? NULL
                  : type.code == TFLOAT                                         ? (void *)&blank_float
                                                                                : &blank_double;
    long last[MOST_AXES], steps[MOST_AXES];
    for (int axis = 0; axis < MOST_AXES; axis++) {
        last[axis] = axis < 2 ? image->sides[axis] : first[axis];
        steps[axis] = 1;
    }
    int any_blank, status = 0;
    if (image->compressed)
        CFITSIO(fits_read_subset)(fits, type.code, first, last, steps, blank, samples, &any_blank, &status);
    else
        CFITSIO(fits_read_pix)
    (fits, type.code, first, last[0] * last[1], blank, samples, &any_blank, &status);
    check(status);
}

/* Counts up the axes beyond the second. False after the last plane. */
static bool next_plane(const struct image *image, long *first)
{
    for (int axis = 2; axis < image->axes; first[axis++] = 1)
        if (++first[axis] <= image->sides[axis])
            return true;
    return false;
}

static void read_image(struct file *file, const struct image *image)
{
    read_name(file);
    struct type type = choose_type(file->fits, image);
    struct fs_picture picture = {.width = image->sides[0],
                                 .height = image->sides[1],
                                 .channels = 1,
                                 .kind = type.kind,
                                 .item_bytes = type.bytes,
                                 .name = *file->name ? file->name : NULL};
    long first[MOST_AXES] = {1, 1, 1, 1, 1, 1};
    uint64_t end = image->compressed ? image->data_end : image->data_start;
    do {
        fs_picture_allocate(&picture);
        end += image->compressed ? 0 : picture.width * picture.height * abs(image->bitpix) / 8;
        if (end > file->mapping.size)
            check(END_OF_FILE);
        read_plane(file->fits, image, type, first, picture.samples);
        if ((file->mapped += fs_picture_bytes(&picture)) > MOST_MAPPED) {
            fs_mapping_forget(&file->mapping);
            file->mapped = 0;
        }
        file->source->offset = file->start + end;
        fs_picture_write(file->output, picture);
    } while (next_plane(image, first));
    /* Whoever leaves out the padding leaves out all of it. With a part, further images may be missing. */
    if (end < file->mapping.size && file->mapping.size < (uint64_t)image->data_end)
        check(END_OF_FILE);
}

/* Tables, lists and empty images hold no frame. Returns where the next part of the file starts. */
static uint64_t read_part(struct file *file)
{
    struct image image = {0};
    LONGLONG header_start;
    int type, status = 0;
    CFITSIO(fits_get_hduaddrll)(file->fits, &header_start, &image.data_start, &image.data_end, &status);
    CFITSIO(fits_get_hdu_type)(file->fits, &type, &status);
    if (!status && type == IMAGE_HDU)
        CFITSIO(fits_get_img_param)(file->fits, MOST_AXES, &image.bitpix, &image.axes, image.sides, &status);
    image.compressed = CFITSIO(fits_is_compressed_image)(file->fits, &status);
    check(status);
    if (image.axes > MOST_AXES)
        fs_refuse("a FITS image has over %d axes", MOST_AXES);
    bool has_frames = image.axes >= 2;
    for (int axis = 0; axis < image.axes; axis++)
        has_frames &= image.sides[axis] > 0;
    if (has_frames)
        read_image(file, &image);
    if (image.data_end < image.data_start || (uint64_t)image.data_end >= file->mapping.size + BLOCK_BYTES)
        check(END_OF_FILE);
    return FS_MIN((uint64_t)image.data_end, file->mapping.size);
}

void fs_read_fits(struct fs_source *source, struct fs_picture_output *output)
{
    /* Some programs leave out the last block's padding, which cfitsio reads. */
    struct file file = {.mapping = fs_source_map(source, BLOCK_BYTES), .source = source, .output = output};
    file.start = source->offset;
    void *bytes = file.mapping.bytes;
    size_t size = (file.mapping.size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
    int status = 0;
    if (file.mapping.size < BLOCK_BYTES)
        check(END_OF_FILE);
    check(CFITSIO(fits_open_memfile)(&file.fits, "input", READONLY, &bytes, &size, 0, NULL, &status));
    uint64_t end;
    while (memcmp(file.mapping.bytes + (end = read_part(&file)), "XTENSION", strlen("XTENSION")) == 0)
        check(CFITSIO(fits_movrel_hdu)(file.fits, 1, NULL, &status));
    if (!file.images)
        fs_refuse("the FITS file has no image of two or more axes, only headers, lists or tables");
    CFITSIO(fits_close_file)(file.fits, &status);
    fs_mapping_close(&file.mapping);
    source->offset = file.start + end;
}
