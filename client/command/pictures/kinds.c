#include "client/command/pictures/kinds.h"

#include "protocol/containers/npy.h"

#include <string.h>

enum { SHORT_MAGIC = 4 };

#define MAGIC(text) text, sizeof(text) - 1

static const struct fs_picture_kind kinds[] = {
    {MAGIC("\x89PNG\r\n\x1A\n"), fs_read_png, NULL},
    {MAGIC("II*\0"), fs_read_tiff, fs_tiff_library},
    {MAGIC("MM\0*"), fs_read_tiff, fs_tiff_library},
    {MAGIC("II+\0\x08\0\0\0"), fs_read_tiff, fs_tiff_library},
    {MAGIC("MM\0+\0\x08\0\0"), fs_read_tiff, fs_tiff_library},
    {MAGIC("SIMPLE  ="), fs_read_fits, fs_fits_library},
    {MAGIC(FS_NPY_MAGIC), fs_read_array, NULL},
};

static const struct fs_picture_kind *first_agreeing(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < FS_COUNT(kinds); i++)
        if (memcmp(bytes, kinds[i].magic, FS_MIN(size, kinds[i].magic_bytes)) == 0)
            return &kinds[i];
    return NULL;
}

bool fs_picture_kind_undecided(const uint8_t *bytes, size_t size)
{
    const struct fs_picture_kind *kind = first_agreeing(bytes, size);
    return kind && size < kind->magic_bytes;
}

const struct fs_picture_kind *fs_picture_kind_find(const uint8_t *bytes, size_t size, const char *raw_name)
{
    const struct fs_picture_kind *kind = first_agreeing(bytes, size);
    if (!kind || size < kind->magic_bytes)
        return NULL;
    return raw_name && kind->magic_bytes <= SHORT_MAGIC && !fs_has_picture_ending(raw_name) ? NULL : kind;
}

const struct fs_picture_kind *fs_picture_kind_read(struct fs_source *source, const char *raw_name)
{
    size_t waiting = fs_source_waiting(source);
    while (fs_picture_kind_undecided(fs_source_peek(source), waiting) &&
           fs_source_fill(source, waiting + 1) > waiting)
        waiting = fs_source_waiting(source);
    return fs_picture_kind_find(fs_source_peek(source), waiting, raw_name);
}

bool fs_has_picture_ending(const char *name)
{
    static const char *const endings[] = {".png", ".tif", ".tiff", ".dng", ".fits",
                                          ".fit", ".fts", ".fz",   ".npy", NULL};
    const char *dot = strrchr(name, '.');
    return dot && fs_is_one_of(dot, endings);
}
