#include "client/command/frames/array.h"

#include "client/command/frames/raw.h"
#include "protocol/containers/npy.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COLOURS = 4 };

struct fs_array_file {
    struct fs_npy plane; /* the header, as if the file had one, in C order */
    uint64_t planes, taken;
    const char *format;         /* or NULL, and the items are converted */
    bool fortran_order;         /* the planes are interleaved, so the whole file is read first */
    const uint8_t *interleaved; /* its items, in the source's buffer */
};

/* The format in which the items can go as they are. */
static const char *matching_format(const struct fs_npy *npy)
{
    for (size_t i = 0; i < FS_SAMPLE_TYPES && !npy->big_endian; i++) {
        const struct fs_sample_type *type = &fs_samples[i];
        if (type->bytes == npy->item_bytes && npy->kind == (type->is_float    ? 'f'
                                                            : type->is_signed ? 'i'
                                                                              : 'u'))
            return type->image_format;
    }
    return NULL;
}

static const char *shape_fault(const struct fs_npy *npy)
{
    if (npy->dimensions != 2 && npy->dimensions != 3)
        return "the array must have the shape (height, width) or (frames, height, width)";
    const uint64_t *sides = npy->shape + npy->dimensions - 2;
    if (!npy->data_bytes || sides[0] > FS_MAX_SIDE || sides[1] > FS_MAX_SIDE)
        return "the array is empty, or has a side of over 65,535";
    if (npy->dimensions == 3 && sides[1] <= MOST_COLOURS)
        return "the array's last axis looks like colours; save one plane, such as array[..., 0]";
    return NULL;
}

struct fs_array_file *fs_array_open(struct fs_source *source)
{
    /* A byte at a time, so that a pipe of tiny frames isn't waited for. */
    for (size_t i = 0; i < strlen(FS_NPY_MAGIC); i++)
        if (fs_source_fill(source, i + 1) <= i || fs_source_peek(source)[i] != (uint8_t)FS_NPY_MAGIC[i])
            return NULL;
    size_t waiting = fs_source_fill(source, FS_NPY_MAX_HEADER);
    struct fs_npy npy;
    struct fs_error error;
    const char *fault =
        fs_npy_read_header(&npy, fs_source_peek(source), waiting, &error) ? shape_fault(&npy) : error.message;
    if (fault)
        fs_die(FS_EXIT_FAILED, "%s: %s", source->name, fault);
    fs_source_take(source, npy.data_offset);

    struct fs_array_file *array = fs_need(malloc(sizeof *array));
    *array = (struct fs_array_file){.plane = npy,
                                    .planes = npy.dimensions == 3 ? npy.shape[0] : 1,
                                    .format = matching_format(&npy),
                                    .fortran_order = npy.fortran_order};
    memcpy(array->plane.shape, npy.shape + npy.dimensions - 2, 2 * sizeof *npy.shape);
    array->plane.dimensions = 2;
    array->plane.fortran_order = false;
    array->plane.data_bytes /= array->planes;
    return array;
}

void fs_array_close(struct fs_array_file *array)
{
    free(array);
}

static void write_frame(const struct fs_npy *plane, const char *format, const void *samples, size_t bytes,
                        FILE *out)
{
    struct fs_raw raw = {.size = {plane->shape[1], plane->shape[0]}, .format = format};
    char header[FS_HEADER_BYTES];
    fs_raw_header(&raw, "", header);
    fputs(header, out);
    fwrite(samples, 1, bytes, out);
}

static void write_floats(const struct fs_npy *plane, const uint8_t *items, FILE *out)
{
    uint64_t count = plane->shape[0] * plane->shape[1];
    float *values = fs_need(reallocarray(NULL, count, sizeof *values));
    fs_npy_read_items(plane, items, 0, count, values);
    write_frame(plane, fs_samples[FS_F32].image_format, values, count * sizeof *values, out);
    free(values);
}

/* A recording may mix formats, so each plane is signed or not as its own values need. */
static void write_integers(const struct fs_npy *plane, const uint8_t *items, const char *name, FILE *out)
{
    uint64_t count = plane->shape[0] * plane->shape[1];
    uint32_t *values = fs_need(reallocarray(NULL, count, sizeof *values));
    bool fit_unsigned = true, fit_signed = plane->kind == 'i';
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = fs_npy_item_bits(plane, items + i * plane->item_bytes);
        fit_unsigned &= bits <= UINT32_MAX;
        fit_signed &= (int64_t)bits >= INT32_MIN && (int64_t)bits <= INT32_MAX;
        values[i] = (uint32_t)bits;
    }
    if (!fit_unsigned && !fit_signed)
        fs_die(FS_EXIT_FAILED,
               "%s: a frame's integers fit neither int32 nor uint32; save floats to have them rounded", name);
    write_frame(plane, fit_signed ? "gray32s" : "gray32", values, count * sizeof *values, out);
    free(values);
}

/* The next plane of a file in Fortran order, as rows. Release it with free(). */
static uint8_t *gather_plane(struct fs_array_file *array, struct fs_source *source)
{
    const struct fs_npy *plane = &array->plane;
    if (!array->taken)
        array->interleaved = fs_source_take_whole(source, array->planes * plane->data_bytes);
    uint64_t height = plane->shape[0], width = plane->shape[1];
    uint8_t *rows = fs_need(malloc(plane->data_bytes)), *at = rows;
    for (uint64_t y = 0; y < height; y++) {
        for (uint64_t x = 0; x < width; x++) {
            uint64_t item = (x * height + y) * array->planes + array->taken;
            at = mempcpy(at, array->interleaved + item * plane->item_bytes, plane->item_bytes);
        }
    }
    return rows;
}

bool fs_array_next(struct fs_array_file *array, struct fs_source *source, FILE *out)
{
    if (array->taken == array->planes) {
        if (fs_source_fill(source, 1))
            fs_die(FS_EXIT_FAILED, "%s: more bytes follow the array; give each .npy as a file of its own",
                   source->name);
        return false;
    }
    const struct fs_npy *plane = &array->plane;
    uint8_t *gathered = array->fortran_order ? gather_plane(array, source) : NULL;
    const uint8_t *items = gathered ? gathered : fs_source_take_whole(source, plane->data_bytes);
    if (array->format)
        write_frame(plane, array->format, items, plane->data_bytes, out);
    else if (plane->kind == 'i' || plane->kind == 'u')
        write_integers(plane, items, source->name, out);
    else
        write_floats(plane, items, out);
    free(gathered);
    array->taken++;
    return true;
}
