#include "client/command/pictures/tiff_file.h"

#include <string.h>
#include <unistd.h>

#if TIFFLIB_VERSION >= 20221213 /* 4.5.0 */
const char fs_tiff_library[] = "libtiff.so.6";
#else
const char fs_tiff_library[] = "libtiff.so.5";
#endif

/* libtiff's handlers are the process's own, and have no context. */
static char complaint[512];
static bool is_strict, cut_short;

static void on_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    vsnprintf(complaint, sizeof complaint, format, arguments);
    fs_tiff_check(!is_strict);
}

static void on_warning(const char *module, const char *format, va_list arguments)
{
    static const char *const harmless[] = {"Old-style LZW", "progressive", "JPEG strip size exceeds"};
    for (size_t i = 0; i < FS_COUNT(harmless); i++)
        if (strstr(format, harmless[i]))
            return;
    on_error(module, format, arguments);
}

void fs_tiff_check(bool succeeded)
{
    if (!succeeded)
        fs_refuse("the TIFF is %s: %s", cut_short ? "cut short or damaged" : "damaged",
                  *complaint ? complaint : "libtiff gives no reason");
}

void fs_tiff_set_strict(bool strict)
{
    is_strict = strict;
    *complaint = '\0';
}

static tmsize_t read_bytes(thandle_t context, void *bytes, tmsize_t size)
{
    struct fs_tiff *tiff = context;
    uint64_t at = tiff->position + tiff->shift;
    ssize_t got = at < tiff->size ? pread(tiff->fd, bytes, size, (off_t)(tiff->start + at)) : 0;
    bool lacking = got >= 0 && got < size;
    cut_short |= lacking;
    tiff->lacks_link |= lacking && (size == sizeof(uint32_t) || size == sizeof(uint64_t));
    if (got > 0) {
        tiff->position += got;
        tiff->furthest = FS_MAX(tiff->furthest, at + got);
    }
    return got;
}

static toff_t seek(thandle_t context, toff_t offset, int whence)
{
    struct fs_tiff *tiff = context;
    return tiff->position = offset + (whence == SEEK_CUR   ? tiff->position
                                      : whence == SEEK_END ? tiff->size
                                                           : 0);
}

static toff_t size_of(thandle_t context)
{
    return ((struct fs_tiff *)context)->size;
}

static int leave_open(thandle_t context)
{
    (void)context;
    return 0;
}

void fs_tiff_open(struct fs_tiff *tiff, struct fs_source *source)
{
    uint64_t size = fs_source_make_seekable(source);
    *tiff = (struct fs_tiff){.fd = source->fd, .start = source->offset, .size = size};
    LIBTIFF(TIFFSetErrorHandler)(on_error);
    LIBTIFF(TIFFSetWarningHandler)(on_warning);
    tiff->handle = LIBTIFF(TIFFClientOpen)("TIFF", "rm", tiff, read_bytes, read_bytes, seek, leave_open,
                                           size_of, NULL, NULL);
    fs_tiff_check(tiff->handle);
}

void fs_tiff_close(struct fs_tiff *tiff)
{
    LIBTIFF(TIFFClose)(tiff->handle);
}

uint16_t fs_tiff_short(const struct fs_tiff *tiff, uint32_t tag)
{
    uint16_t value = 0;
    LIBTIFF(TIFFGetFieldDefaulted)(tiff->handle, tag, &value);
    return value;
}

uint32_t fs_tiff_long(const struct fs_tiff *tiff, uint32_t tag)
{
    uint32_t value = 0;
    LIBTIFF(TIFFGetFieldDefaulted)(tiff->handle, tag, &value);
    return value;
}

/* How the count is passed differs from tag to tag, and between libtiff's versions. */
uint32_t fs_tiff_list(const struct fs_tiff *tiff, uint32_t tag, void *values)
{
    const TIFFField *field = LIBTIFF(TIFFFindField)(tiff->handle, tag, TIFF_ANY);
    if (!field)
        return 0;
    int fixed_count = LIBTIFF(TIFFFieldReadCount)(field);
    uint32_t long_count = 0;
    uint16_t short_count = 0;
    if (!LIBTIFF(TIFFFieldPassCount)(field))
        return LIBTIFF(TIFFGetField)(tiff->handle, tag, values) ? fixed_count : 0;
    LIBTIFF(TIFFGetField)
    (tiff->handle, tag, fixed_count == TIFF_VARIABLE2 ? (void *)&long_count : &short_count, values);
    return long_count + short_count;
}
