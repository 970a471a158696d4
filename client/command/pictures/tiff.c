/* Finds the frames of a TIFF: its pages of full size, a DNG's mosaic, and stacks that have one directory. */
#include "client/command/pictures/tiff_samples.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TIFFTAG_METAMORPH_PLANES = 33629, MAGIC_BYTES = 4, MOST_PADDING = 64 };

struct reader {
    struct fs_tiff tiff;
    struct fs_source *source;
    struct fs_picture_output *output;
    uint64_t frames;
};

static bool is_thumbnail_or_mask(const struct fs_tiff *tiff)
{
    return fs_tiff_long(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static uint64_t frames_by_tifffile(const struct fs_tiff *tiff)
{
    cJSON *description = cJSON_Parse(fs_tiff_description(tiff));
    double frames = cJSON_IsTrue(fs_member(description, "truncated"));
    const cJSON *side;
    cJSON_ArrayForEach (side, fs_member(description, "shape"))
        frames *= side->valuedouble;
    cJSON_Delete(description);
    frames /= (double)fs_tiff_long(tiff, TIFFTAG_IMAGEWIDTH) * fs_tiff_long(tiff, TIFFTAG_IMAGELENGTH) *
              fs_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL);
    return frames >= 1 && frames <= UINT32_MAX ? (uint64_t)frames : 0;
}

/* ImageJ above 4 GiB, MetaMorph and tifffile write one directory and say there how many frames follow. */
static uint64_t announced_frames(const struct fs_tiff *tiff)
{
    const char *images = strstr(fs_tiff_description(tiff), "\nimages=");
    if (images && fs_tiff_is_from_imagej(tiff))
        return strtoull(images + strlen("\nimages="), NULL, 10);
    const void *planes;
    uint32_t count = fs_tiff_list(tiff, TIFFTAG_METAMORPH_PLANES, &planes);
    return count ? count : frames_by_tifffile(tiff);
}

/* The bytes of a frame in such a stack. */
static uint64_t frame_distance(const struct fs_tiff *tiff)
{
    TIFF *handle = tiff->handle;
    bool plain =
        !LIBTIFF(TIFFIsTiled)(handle) && fs_tiff_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    uint64_t first = LIBTIFF(TIFFGetStrileOffset)(handle, 0), end = first;
    for (uint32_t i = 0, strips = LIBTIFF(TIFFNumberOfStrips)(handle); plain && i < strips; i++) {
        plain = LIBTIFF(TIFFGetStrileOffset)(handle, i) == end;
        end += LIBTIFF(TIFFGetStrileByteCount)(handle, i);
    }
    uint64_t planes = fs_tiff_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE
                          ? fs_tiff_short(tiff, TIFFTAG_SAMPLESPERPIXEL)
                          : 1;
    /* A page that was taken out of a stack may have kept its description. Its directory follows its samples.
     */
    bool room = LIBTIFF(TIFFCurrentDirOffset)(handle) < first ||
                LIBTIFF(TIFFCurrentDirOffset)(handle) >= end + (end - first);
    return plain && room
               ? LIBTIFF(TIFFScanlineSize64)(handle) * fs_tiff_long(tiff, TIFFTAG_IMAGELENGTH) * planes
               : 0;
}

static void read_page(struct reader *reader)
{
    struct fs_tiff_page page = fs_tiff_describe(&reader->tiff);
    struct fs_picture picture = fs_tiff_read_samples(&reader->tiff, &page);
    reader->source->offset = reader->tiff.start + reader->tiff.furthest;
    fs_picture_write(reader->output, picture);
    reader->frames++;
}

/* A camera's raw file has a thumbnail for its page, and the picture in a directory below that. */
static void read_below_thumbnail(struct reader *reader)
{
    struct fs_tiff *tiff = &reader->tiff;
    const uint64_t *listed;
    uint32_t count = fs_tiff_list(tiff, TIFFTAG_SUBIFD, &listed);
    if (!count)
        return;
    uint64_t *offsets = memcpy(fs_need(calloc(count, sizeof *offsets)), listed, count * sizeof *offsets);
    uint64_t thumbnail = LIBTIFF(TIFFCurrentDirOffset)(tiff->handle);
    for (uint32_t i = 0; i < count; i++) {
        fs_tiff_check(LIBTIFF(TIFFSetSubDirectory)(tiff->handle, offsets[i]));
        if (!fs_tiff_long(tiff, TIFFTAG_SUBFILETYPE)) /* a DNG's other types are depth maps and the like */
            read_page(reader);
    }
    fs_tiff_check(LIBTIFF(TIFFSetSubDirectory)(tiff->handle, thumbnail));
    free(offsets);
}

/* A TIFF doesn't say where it ends. So that no frame is lost in silence, look for another one behind it. */
static void check_rest(struct reader *reader, const uint8_t *magic, uint64_t reach)
{
    struct fs_source *source = reader->source;
    source->offset = reader->tiff.start + reader->tiff.furthest;
    struct fs_mapping rest = fs_source_map(source, 0);
    if (memmem(rest.bytes, FS_MIN(rest.size, reach), magic, MAGIC_BYTES))
        fs_refuse("another TIFF follows it; name each file, or join them with tiffcp");
    source->offset += rest.size;
    fs_mapping_close(&rest);
}

void fs_read_tiff(struct fs_source *source, struct fs_picture_output *output)
{
    uint8_t magic[MAGIC_BYTES];
    memcpy(magic, fs_source_peek(source), sizeof magic);
    struct reader reader = {.source = source, .output = output};
    struct fs_tiff *tiff = &reader.tiff;
    int given = source->fd;
    fs_tiff_open(tiff, source);
    bool piped = source->fd != given;

    uint64_t announced = announced_frames(tiff);
    uint64_t distance = announced > 1 && LIBTIFF(TIFFLastDirectory)(tiff->handle) ? frame_distance(tiff) : 0;
    for (; distance && reader.frames < announced; tiff->shift += distance)
        read_page(&reader);
    for (bool more = !distance; more;) {
        if (!is_thumbnail_or_mask(tiff))
            read_page(&reader);
        else
            read_below_thumbnail(&reader);
        if ((more = !LIBTIFF(TIFFLastDirectory)(tiff->handle)))
            fs_tiff_check(LIBTIFF(TIFFReadDirectory)(tiff->handle));
    }
    if (tiff->lacks_link)
        fs_refuse("the TIFF is cut short inside a directory, so further pages may be missing");
    if (!reader.frames)
        fs_refuse(
            "the TIFF has only thumbnails, reduced images or masks; tiffset -s 254 0 makes its first a page");
    if (reader.frames < announced)
        fs_refuse("the TIFF says that it is a stack of %" PRIu64 " frames, and the others can't be found",
                  announced);
    fs_tiff_close(tiff);
    check_rest(&reader, magic, piped ? UINT64_MAX : MOST_PADDING);
}
